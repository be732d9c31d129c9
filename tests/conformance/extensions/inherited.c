/* A context in the hands of a process that did not create it. */
#include "samples.h"

#include <fcntl.h>
#include <perfmon/pfmlib.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

static uint64_t dispatched(const char *event)
{
    static pfmlib_input_param_t in = {.pfp_event_count = 1, .pfp_dfl_plm = PFM_PLM3};
    static pfmlib_output_param_t out;

    assert_int_equal(pfm_initialize(), PFMLIB_SUCCESS);
    assert_int_equal(pfm_find_full_event(event, &in.pfp_events[0]), PFMLIB_SUCCESS);
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), PFMLIB_SUCCESS);
    return out.pfp_pmcs[0].reg_value;
}

/* The child's first token is its second event's, so the two processes number them differently. */
static void count_host_events(void *argument)
{
    const int fd = *(int *)argument;
    const uint64_t event_b = dispatched("mem:0x70000040:w");

    write_pmc(fd, 0, 0, dispatched("mem:0x70000000:w"));
    write_pmc(fd, 0, 1, event_b);
    write_pmd(fd, (pfarg_pmd_t){.reg_num = 0});
    write_pmd(fd, (pfarg_pmd_t){.reg_num = 1});
    load_and_start(fd, gettid());
    cause(EVENT_A, 3);
    cause(EVENT_B, 5);
    assert_int_equal(pmd_value(fd, 0), 3);
    assert_int_equal(pmd_value(fd, 1), 5);
}

CASE(a_forked_child_counts_host_events_that_it_dispatched_itself)
{
    int fd = new_context(0);

    need_breakpoints();
    dispatched("page-faults");
    assert_child_succeeds(child_start(count_host_events, &fd));
    close(fd);
}

enum ending {
    BY_EXIT,
    BY_EXIT_AFTER_A_SPAWN,
    BY_EXIT_AFTER_A_SPAWN_WITH_SIGNALS,
    BY_EXEC,
};

/* Each `cat` stands for a program without the library, and runs until `hold` is closed. */
static _Noreturn void create_and_end(enum ending ending, int hold, int verdict)
{
    char *const cat[] = {"cat", NULL};
    const int fd = new_context(0);
    pid_t helper;

    if (assert_ok(fork()) == 0) {
        struct pollfd waited = {.fd = fd, .events = POLLIN};
        pfarg_msg_t message;

        assert_int_equal(poll(&waited, 1, PATIENCE_SECONDS * 1000), 1);
        assert_int_equal(read(fd, &message, sizeof(message)), 0);
        assert_errno(pfm_stop(fd), EBADF);
        assert_logged("creator exits or calls exec");
        _exit(write(verdict, "y", 1) != 1);
    }
    close(verdict);
    assert_ok(dup2(hold, STDIN_FILENO));
    if (ending == BY_EXIT_AFTER_A_SPAWN_WITH_SIGNALS)
        assert_ok(fcntl(fd, F_SETFL, O_ASYNC));
    if (ending == BY_EXIT_AFTER_A_SPAWN || ending == BY_EXIT_AFTER_A_SPAWN_WITH_SIGNALS)
        assert_int_equal(posix_spawnp(&helper, cat[0], NULL, NULL, cat, environ), 0);
    if (ending == BY_EXEC)
        execvp(cat[0], cat);
    _exit(ending == BY_EXEC);
}

CASE(a_holder_is_woken_and_told_when_the_creator_exits_or_calls_exec)
{
    for (enum ending ending = BY_EXIT; ending <= BY_EXEC; ending++) {
        int hold[2];
        int verdict[2];
        char byte;

        assert_ok(pipe2(hold, O_CLOEXEC));
        assert_ok(pipe2(verdict, O_CLOEXEC));

        const pid_t creator = (pid_t)assert_ok(fork());
        if (creator == 0) {
            close(hold[1]);
            create_and_end(ending, hold[0], verdict[1]);
        }
        close(verdict[1]);
        assert_int_equal(read(verdict[0], &byte, 1), 1);
        close(verdict[0]);
        close(hold[0]);
        close(hold[1]);
        assert_child_succeeds(creator);
    }
}

static void ask_for_signals_and_exec(void *by_ioctl)
{
    const int fd = new_context(0);

    assert_ok(fcntl(fd, F_SETOWN, getpid()));
    assert_ok(by_ioctl != NULL ? ioctl(fd, FIOASYNC, &(int){1}) : fcntl(fd, F_SETFL, O_ASYNC));
    assert_ok(execlp("true", "true", NULL));
}

CASE(the_end_of_a_context_at_exec_raises_no_signal_in_the_new_program)
{
    assert_child_succeeds(child_start(ask_for_signals_and_exec, NULL));
    assert_child_succeeds(child_start(ask_for_signals_and_exec, &(int){0}));
}
