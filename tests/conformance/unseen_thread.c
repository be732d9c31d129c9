/* The engine's service thread exists only when it is needed, and is in nobody's way. */
#include "frontends.h"
#include "support.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

CASE(a_program_that_only_counts_stays_single_threaded)
{
    const unsigned threads = resources_now().threads;
    const int fd = counting_context(gettid());

    cause(EVENT_A, 3);
    assert_ok(pfm_stop(fd));
    assert_ok(pfm_unload_context(fd));
    load_and_start(fd, gettid());
    assert_int_equal(pmd_value(fd, 0), 3);
    assert_int_equal(resources_now().threads, threads);
    close(fd);
}

/* The sample must arrive with no call, which takes the service thread. */
static void assert_samples_arrive(const struct sampler *sampler)
{
    const uint64_t before = sampler->header->hdr_count;

    cause(EVENT_A, SCENE_PERIOD);
    WAIT_UNTIL(sampler->header->hdr_count == before + 1);
}

static void probe_unshare(void *flags)
{
    _exit(unshare(*(int *)flags) != 0);
}

static void unshare_while_sampling(void *flags)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 10);

    assert_samples_arrive(&sampler);
    assert_ok(unshare(*(int *)flags));
    assert_samples_arrive(&sampler);
    sleep_ms(10); /* the ring turns quiet */
    assert_samples_arrive(&sampler);
}

static void assert_unshare_works(int flags)
{
    int status = 0;

    need_breakpoints();
    assert_ok(waitpid(child_start(probe_unshare, &flags), &status, 0));
    if (status != 0)
        skip_because("this user may not make a user namespace");
    assert_child_succeeds(child_start(unshare_while_sampling, &flags));
}

CASE(a_sampling_program_can_make_a_user_namespace)
{
    assert_unshare_works(CLONE_NEWUSER);
}

CASE(a_sampling_program_can_make_user_and_pid_namespaces_at_once)
{
    assert_unshare_works(CLONE_NEWUSER | CLONE_NEWPID);
}

CASE(a_sampling_program_can_join_a_mount_namespace)
{
    const int namespace = (int)assert_ok(open("/proc/self/ns/mnt", O_RDONLY));

    if (setns(namespace, CLONE_NEWNS) < 0)
        skip_because("only root can join a mount namespace");

    const struct sampler sampler = running_sampler(gettid(), 0, 10);
    assert_ok(setns(namespace, CLONE_NEWNS));
    assert_samples_arrive(&sampler);
    close_sampler(&sampler);
    close(namespace);
}

static void sample_once(void *unused)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 10);

    (void)unused;
    assert_samples_arrive(&sampler);
    close_sampler(&sampler);
}

static void lock_memory_and_sample(void *unused)
{
    const rlim_t room = resources_now().mapped_bytes + (2 << 20);

    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){room, room});
    if (frontend()->inside && paranoid_level() <= 2)
        become_unprivileged();
    assert_ok(mlockall(MCL_FUTURE));
    sample_once(unused);
}

CASE(a_program_that_locks_its_memory_can_sample)
{
    need_breakpoints();
    assert_child_succeeds(child_start(lock_memory_and_sample, NULL));
}

/* Every thread of the test program has this, the engine's too, in the stack that it is given. */
static _Thread_local volatile char thread_data[512 << 10];

static void sample_with_thread_data(void *unused)
{
    thread_data[sizeof(thread_data) - 1] = 1;
    sample_once(unused);
}

/* libc reads the limit at start-up, as the default size of a thread's stack. */
CASE(a_huge_stack_limit_and_large_thread_local_data_do_not_keep_a_program_from_sampling)
{
    pthread_attr_t huge;

    pthread_attr_init(&huge);
    assert_int_equal(pthread_attr_setstacksize(&huge, SIZE_MAX / 4 * 3 & ~(size_t)0xffff), 0);
    assert_int_equal(pthread_setattr_default_np(&huge), 0);
    pthread_attr_destroy(&huge);
    sample_with_thread_data(NULL);
}

static void leave_by_raw_exit(void *unused)
{
    (void)unused;
    running_sampler(gettid(), 0, 10);
    syscall(SYS_exit, 7);
}

static void assert_child_exits_with(pid_t child, int code)
{
    int status = -1;

    WAIT_UNTIL(waitpid(child, &status, WNOHANG) == child);
    assert_int_equal(status, W_EXITCODE(code, 0));
}

CASE(a_process_ends_with_its_status_when_its_last_thread_makes_a_raw_exit)
{
    need_breakpoints();
    assert_child_exits_with(child_start(leave_by_raw_exit, NULL), 7);
}

static void *sample_after_main(void *main_thread)
{
    WAIT_UNTIL(thread_state(getpid()) == 'Z');
    running_sampler(gettid(), 0, 10);
    return main_thread;
}

static void leave_to_another_thread(void *unused)
{
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, sample_after_main, unused), 0);
    pthread_exit(NULL);
}

CASE_WITH(a_process_ends_when_the_first_call_came_after_its_main_threads_exit,
          .env = "ASAN_OPTIONS=detect_leaks=0")
{
    need_breakpoints();
    assert_child_exits_with(child_start(leave_to_another_thread, NULL), 0);
}

/* How often the threads of the engine's process that belong to the engine have gone to sleep. */
static uint64_t service_wakeups(void)
{
    const pid_t engine = frontend()->inside ? getpid() : getppid();
    char text[300];
    uint64_t sum = 0;

    snprintf(text, sizeof(text), "/proc/%d/task", engine);
    DIR *threads = opendir(text);
    assert_non_null(threads);
    for (const struct dirent *entry; (entry = readdir(threads)) != NULL;) {
        snprintf(text, sizeof(text), "/proc/%d/task/%s/status", engine, entry->d_name);
        FILE *status = fopen(text, "re");
        bool is_service = false;

        while (status != NULL && fgets(text, sizeof(text), status) != NULL) {
            is_service |= strcmp(text, "Name:\tpfmcompat\n") == 0;
            if (is_service && strncmp(text, "voluntary_ctxt_switches:", 24) == 0)
                sum += strtoull(text + 24, NULL, 10);
        }
        if (status != NULL)
            fclose(status);
    }
    closedir(threads);
    return sum;
}

/* The thread still looks, four times a second, whether it is the last of its process. */
static bool is_quiet_for_a_while(void)
{
    const uint64_t before = service_wakeups();

    sleep_ms(100);
    return before > 0 && service_wakeups() == before;
}

CASE(contexts_on_sleeping_threads_cause_no_wakeups)
{
    struct worker sampled = worker_process();
    struct worker multiplexed = worker_process();
    const struct sampler sampler = running_sampler(sampled.tid, 0, 10);
    const int fd = new_context(0);

    for (uint16_t set = 0; set < 2; set++) {
        create_set(fd, set, PFM_SETFL_TIME_SWITCH, 1);
        program(fd, EVENT_FAULTS, (pfarg_pmd_t){.reg_set = set});
    }
    load_and_start(fd, multiplexed.tid);
    WAIT_UNTIL(is_quiet_for_a_while());

    worker_cause(&sampled, EVENT_A, SCENE_PERIOD);
    WAIT_UNTIL(sampler.header->hdr_count == 1);
    worker_cause(&multiplexed, EVENT_CLOCK, 100 * MILLISECOND);
    assert_true(set_info(fd, 1).set_runs > 1);
    close(fd);
    close_sampler(&sampler);
    worker_end(&multiplexed);
    worker_end(&sampled);
}
