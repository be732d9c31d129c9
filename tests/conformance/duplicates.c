/* A context lives as long as any copy of its descriptor, in whichever process. */
#include "frontends.h"
#include "support.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>

static void assert_counts(int fd)
{
    const uint64_t before = pmd_value(fd, 0);

    cause(EVENT_A, 4);
    assert_int_equal(pmd_value(fd, 0), before + 4);
}

static bool this_thread_is_free(void)
{
    const int fd = new_context(0);
    const bool is_free = try_load(fd, gettid()) == 0;

    close(fd);
    return is_free;
}

CASE(every_kind_of_duplicate_is_the_same_context)
{
    int fd = counting_context(gettid());

    for (int kind = 0; kind < 4; kind++) {
        const int copy = kind == 0   ? dup(fd)
                         : kind == 1 ? dup2(fd, 40)
                         : kind == 2 ? dup3(fd, 41, O_CLOEXEC)
                                     : fcntl(fd, F_DUPFD, 42);

        assert_counts(copy);
        close(fd);
        assert_errno(pfm_stop(fd), EBADF);
        assert_counts(copy);
        fd = copy;
    }
    assert_int_equal(pmd_value(fd, 0), 32);
    assert_false(this_thread_is_free());
    close(fd);
    assert_true(this_thread_is_free());
}

CASE(dup2_over_a_context_closes_it)
{
    const int replaced = counting_context(gettid());
    const int other = new_context(0);

    assert_counts(replaced);
    assert_int_equal(dup2(replaced, replaced), replaced);
    assert_counts(replaced);
    write_pmd(other, (pfarg_pmd_t){.reg_value = 777});
    assert_ok(dup2(other, replaced));
    assert_int_equal(pmd_value(replaced, 0), 777);
    assert_true(this_thread_is_free());
    assert_ok(dup2(STDERR_FILENO, replaced));
    assert_errno(pfm_stop(replaced), EBADF);
    close(replaced);
    close(other);
}

CASE(a_close_inside_libc_is_noticed_too)
{
    const int fd = counting_context(gettid());

    assert_counts(fd);
    assert_int_equal(fclose(fdopen(fd, "r")), 0);
    const int next = new_context(0);
    assert_int_equal(next, fd);
    write_pmd(next, (pfarg_pmd_t){.reg_value = 777});
    assert_int_equal(pmd_value(next, 0), 777);
    assert_ok(try_load(next, gettid()));
    close(next);
}

static int highest_descriptor(void)
{
    struct rlimit limit;

    assert_ok(getrlimit(RLIMIT_NOFILE, &limit));
    return limit.rlim_cur < 32768 ? (int)limit.rlim_cur - 1 : 32767;
}

CASE(a_program_that_closes_every_unknown_descriptor_keeps_its_contexts)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 3);

    request_signal(sampler.fd, getpid(), SIGUSR1);
    for (int fd = highest_descriptor(); fd > sampler.fd; fd--)
        close(fd);
    cause(EVENT_A, SCENE_PERIOD);
    close_range((unsigned)sampler.fd + 1, ~0U, 0);
    cause(EVENT_A, SCENE_PERIOD);
    closefrom(sampler.fd + 1);

    record_signal(SIGUSR1);
    cause(EVENT_A, SCENE_PERIOD);
    next_message(sampler.fd, PFM_MSG_OVFL);
    assert_int_equal(sampler.header->hdr_count, 3);
    close_sampler(&sampler);
}

CASE(differs_our_own_descriptors_are_high_and_cannot_be_replaced)
{
    need_engine_inside("the engine's descriptors are in pfmrun");
    closefrom(STDERR_FILENO + 1); /* what the test's own caller left open */
    const int fd = counting_context(gettid());
    int own = highest_descriptor();

    for (int next = fd + 1; next < FD_SETSIZE / 4; next++)
        assert_errno(fcntl(next, F_GETFD), EBADF);
    while (syscall(SYS_fcntl, own, F_GETFD) < 0)
        own--;
    assert_int_not_equal(own, fd);
    assert_errno(dup2(STDERR_FILENO, own), EBUSY);
    assert_counts(fd);
    close(fd);
}

static void stop_and_rewrite(void *context)
{
    const int fd = *(int *)context;

    assert_ok(pfm_stop(fd));
    assert_int_equal(pmd_value(fd, 0), 4);
    write_pmd(fd, (pfarg_pmd_t){.reg_value = 1000});
    assert_errno(pfm_read_pmds(fd, &(pfarg_pmd_t){.reg_num = 1}, 1), EINVAL);
    assert_errno(pfm_read_pmds(fd, memory_ending_after(0), 1), EFAULT);
    assert_int_equal(set_info(fd, 0).set_runs, 1);
}

CASE(a_forked_childs_calls_act_on_the_parents_context)
{
    int fd = counting_context(gettid());

    assert_counts(fd);
    assert_child_succeeds(child_start(stop_and_rewrite, &fd));
    cause(EVENT_A, 100);
    assert_int_equal(pmd_value(fd, 0), 1000);
    close(fd);
}

static void load_on_self_and_work(void *fd)
{
    load_and_start(*(int *)fd, gettid());
    cause(EVENT_A, 9);
}

CASE(a_forked_child_loads_an_inherited_context_on_itself)
{
    int fd = new_context(0);

    program_counter(fd, 0, EVENT_A);
    assert_child_succeeds(child_start(load_on_self_and_work, &fd));
    assert_int_equal(pmd_value(fd, 0), 9);
    assert_no_message(fd);
    close(fd);
}

static void map_and_restart(void *inherited)
{
    const struct sampler *sampler = inherited;
    const volatile pfm_dfl_smpl_hdr_t *own = map_buffer(sampler->fd, sampler->header->hdr_buf_size);

    next_message(sampler->fd, PFM_MSG_OVFL);
    assert_int_equal(own->hdr_count, 3);
    assert_int_equal(sampler->header->hdr_count, 3);
    assert_ok(pfm_restart(sampler->fd));
    assert_int_equal(own->hdr_count, 0);
}

CASE(a_forked_child_maps_reads_and_restarts_an_inherited_context)
{
    struct sampler sampler = running_sampler(gettid(), 0, 3);
    const pid_t child = child_start(map_and_restart, &sampler);

    cause(EVENT_A, 3 * SCENE_PERIOD);
    assert_child_succeeds(child);
    cause(EVENT_A, SCENE_PERIOD);
    assert_int_equal(samples_in(&sampler), 1);
    close_sampler(&sampler);
}

static void use_a_context_of_its_own(void *inherited)
{
    const int fd = masked_context();

    assert_ok(pfm_restart(fd));
    assert_int_equal(pmd_value(*(int *)inherited, 0), 4);
    close(fd);
}

/* It runs no fork handler, and has no copy of the perf ring. */
CASE(a_child_of_a_bare_clone_acts_on_the_parents_context)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 10);

    cause(EVENT_A, SCENE_PERIOD);

    const pid_t child = (pid_t)assert_ok(syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L));
    if (child == 0)
        _exit(pfm_stop(sampler.fd) == 0 ? 0 : 1);
    assert_child_succeeds(child);
    cause(EVENT_A, SCENE_PERIOD);
    assert_int_equal(samples_in(&sampler), 1);
    close_sampler(&sampler);
}

CASE(a_forked_child_creates_a_context_of_its_own)
{
    int fd = counting_context(gettid());

    assert_counts(fd);
    assert_child_succeeds(child_start(use_a_context_of_its_own, &fd));
    assert_counts(fd);
    close(fd);
}

static void read_when_continued(void *fd)
{
    raise(SIGSTOP);
    assert_int_equal(pmd_value(*(int *)fd, 0), 6);
}

CASE(a_childs_copy_keeps_the_context_counting)
{
    int fd = counting_context(gettid());
    const pid_t child = child_start(read_when_continued, &fd);

    WAIT_UNTIL(thread_state(child) == 'T');
    close(fd);
    cause(EVENT_A, 6);
    assert_false(this_thread_is_free());
    assert_ok(kill(child, SIGCONT));
    assert_child_succeeds(child);
    assert_true(this_thread_is_free());
}

CASE(a_child_that_lives_on_holds_none_of_the_parents_counters)
{
    for (int round = 0; round < 2; round++) {
        const int fd = notifying_context(gettid(), 0);

        program_counter(fd, 2, EVENT_C);
        struct worker child = worker_process();
        close(fd);
        close(notifying_context(gettid(), 0));
        worker_end(&child);
    }
}

static void assert_locked_by_parent(void *file)
{
    struct flock lock = {.l_type = F_WRLCK};

    assert_ok(fcntl(*(int *)file, F_GETLK, &lock));
    assert_int_equal(lock.l_type, F_WRLCK);
}

/* Closing any copy of a file drops all the record locks that the process has on it. */
CASE(a_file_that_takes_a_contexts_old_number_keeps_its_locks)
{
    struct worker worker = worker_process();
    int number = counting_context(worker.tid);
    const int moved = (int)assert_ok(dup(number));
    FILE *file = tmpfile();

    assert_non_null(file);
    assert_ok(dup2(fileno(file), number));
    assert_ok(fcntl(number, F_SETLK, &(struct flock){.l_type = F_WRLCK}));
    worker_end(&worker);
    next_message(moved, PFM_MSG_END);
    assert_child_succeeds(child_start(assert_locked_by_parent, &number));
    close(moved);
    close(number);
    fclose(file);
}
