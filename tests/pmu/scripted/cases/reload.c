/* A thread that repeats a measurement, with one context or with a new one each time. */
#include "dice.h"
#include "old_events.h"
#include "scripted.h"

#include <pthread.h>

#define FIRST_VALUE 5000

static pfarg_pmc_t pmcs[] = {{.reg_value = INSTRUCTIONS}, {.reg_num = 1, .reg_value = CYCLES}};
static pfarg_pmd_t values[] = {{.reg_num = 0}, {.reg_num = 1, .reg_value = FIRST_VALUE}};

static void begin(int fd)
{
    assert_ok(pfm_write_pmcs(fd, pmcs, 2));
    assert_ok(pfm_write_pmds(fd, values, 2));
    load_and_start(fd, gettid());
}

static void end(int fd)
{
    assert_ok(pfm_stop(fd));
    assert_ok(pfm_unload_context(fd));
}

static void measure(int fd, uint64_t steps)
{
    begin(fd);
    SCRIPTED_RUN(.steps = steps);
    assert_int_equal(pmd_value(fd, 0), steps);
    end(fd);
    SCRIPTED_RUN(.steps = 33);
    assert_int_equal(pmd_value(fd, 1), FIRST_VALUE + steps * SCRIPTED_CYCLES_PER_STEP);
}

static int reloaded_context(void)
{
    const int fd = new_context(0);

    for (uint64_t steps = 1; steps <= 3; steps++)
        measure(fd, steps);
    return fd;
}

UNMAPPED_CASE(a_reload_only_enables_and_disables)
{
    scripted_use(&SCRIPTED_ZEN);
    scripted_serve_rdpmc(NULL);

    const int fd = reloaded_context();
    const unsigned reads = scripted_calls(SCRIPTED_READ);
    const unsigned ioctls = scripted_calls(SCRIPTED_IOCTL);
    for (uint64_t steps = 100; steps < 110; steps++)
        measure(fd, steps);
    assert_int_equal(scripted_calls(SCRIPTED_READ), reads);
    assert_int_equal(scripted_calls(SCRIPTED_IOCTL), ioctls + 2 * 10);
    assert_int_equal(set_info(fd, 0).set_runs, 13);
    assert_in_range(set_info(fd, 0).set_act_duration, 1051, 1051 + scripted_calls(SCRIPTED_READ));
    close(fd);
}

struct expected {
    int fd;
    bool loaded, started;
    uint64_t values[2];
    uint64_t loads, duration;
};

static void *check_values(void *argument)
{
    const struct expected *expected = argument;

    assert_int_equal(pmd_value(expected->fd, 0), expected->values[0]);
    assert_int_equal(pmd_value(expected->fd, 1), expected->values[1]);
    return NULL;
}

static void check_from_outside(struct expected *expected, unsigned way)
{
    pthread_t thread;

    if (way == 0) {
        assert_int_equal(pthread_create(&thread, NULL, check_values, expected), 0);
        pthread_join(thread, NULL);
    } else if (way == 1) {
        assert_int_equal(set_info(expected->fd, 0).set_runs, expected->loads);
        /* Each read through the kernel takes a nanosecond. */
        const uint64_t duration = set_info(expected->fd, 0).set_act_duration;
        assert_in_range(duration, expected->duration,
                        expected->duration + scripted_calls(SCRIPTED_READ));
    } else {
        const int rival = new_context(0);
        if (expected->loaded)
            assert_errno(try_load(rival, gettid()), EEXIST);
        else
            assert_ok(try_load(rival, gettid()));
        close(rival);
    }
}

static void write_values(struct expected *expected, struct dice *dice)
{
    const int count = roll(dice, 0, 9) == 0 ? 1 : 2;

    if (roll(dice, 0, 9) == 0)
        values[0].reg_value = roll(dice, 0, 1000);
    assert_ok(pfm_write_pmds(expected->fd, values, count));
    for (int pmd = 0; pmd < count; pmd++)
        expected->values[pmd] = values[pmd].reg_value;
}

static void make_call(struct expected *expected, unsigned call, struct dice *dice)
{
    const int fd = expected->fd;

    if (call == 0) {
        assert_ok(pfm_write_pmcs(fd, pmcs, 2));
    } else if (call == 1) {
        write_values(expected, dice);
    } else if (call == 2) {
        assert_int_equal(try_load(fd, gettid()) == 0, !expected->loaded);
        expected->loads += !expected->loaded;
        expected->loaded = true;
    } else if (call == 3 || call == 4) {
        assert_int_equal((call == 3 ? pfm_start(fd, NULL) : pfm_stop(fd)) == 0, expected->loaded);
        expected->started = call == 3 && expected->loaded;
    } else {
        assert_ok(pfm_unload_context(fd));
        expected->loaded = expected->started = false;
    }
}

/* The calls mostly come in the order of a measurement, so that the fast path takes most of them. */
static void make_random_calls(void)
{
    struct dice dice = dice_for(0);
    struct expected expected = {.fd = new_context(0), .values = {0, FIRST_VALUE}};

    assert_ok(pfm_write_pmcs(expected.fd, pmcs, 2));
    assert_ok(pfm_write_pmds(expected.fd, values, 2));
    for (unsigned turn = 0; turn < 3000; turn++) {
        const uint64_t steps = roll(&dice, 0, 1000);

        make_call(&expected, roll(&dice, 0, 19) == 0 ? roll(&dice, 0, 5) : turn % 6, &dice);
        SCRIPTED_RUN(.steps = steps);
        expected.values[0] += expected.started ? steps : 0;
        expected.values[1] += expected.started ? steps * SCRIPTED_CYCLES_PER_STEP : 0;
        expected.duration += expected.started ? steps : 0;
        if (roll(&dice, 0, 19) == 0)
            check_from_outside(&expected, roll(&dice, 0, 2));
        check_values(&expected);
    }
    close(expected.fd);
}

UNMAPPED_CASE(any_order_of_calls_counts_rightly_through_the_kernel)
{
    scripted_use(&SCRIPTED_ZEN);
    make_random_calls();
}

UNMAPPED_CASE(any_order_of_calls_counts_rightly_through_the_pages)
{
    scripted_use(&SCRIPTED_SKYLAKE);
    scripted_serve_rdpmc(NULL);
    make_random_calls();
}

static int interrupted_fd = -1;

/* As a signal handler's call would, this withdraws the snapshot in the middle of a fast call. */
static void call_now_and_then(void)
{
    static unsigned reads;

    if (interrupted_fd >= 0 && ++reads % 7 == 0)
        set_info(interrupted_fd, 0);
}

UNMAPPED_CASE(a_call_inside_a_reload_loses_nothing)
{
    scripted_use(&SCRIPTED_ZEN);
    scripted_serve_rdpmc(call_now_and_then);
    interrupted_fd = reloaded_context();
    for (uint64_t steps = 100; steps < 200; steps++)
        measure(interrupted_fd, steps);
    assert_int_equal(set_info(interrupted_fd, 0).set_runs, 103);
    close(interrupted_fd);
}

UNMAPPED_CASE(a_reload_is_refused_while_another_tool_has_the_counters)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);
    const int fd = reloaded_context();

    assert_ok(try_load(fd, gettid()));
    machine->taken = 5;
    assert_errno(pfm_start(fd, NULL), EBUSY);
    machine->taken = 0;
    assert_ok(pfm_unload_context(fd));
    measure(fd, 500);
    close(fd);
}

UNMAPPED_CASE(a_reload_refuses_bad_arguments_and_follows_a_new_event)
{
    scripted_use(&SCRIPTED_ZEN);

    const int fd = reloaded_context();
    pfarg_pmd_t *last = memory_ending_after(sizeof(*last));
    *last = values[0];
    assert_errno(pfm_write_pmds(fd, last, 2), EFAULT);
    measure(fd, 1);
    assert_errno(pfm_load_context(fd, NULL), EFAULT);
    measure(fd, 1);
    assert_errno(pfm_load_context(fd, &(pfarg_load_t){(uint32_t)gettid(), .load_set = 1}), EINVAL);
    measure(fd, 1);
    pmcs[0].reg_value = CYCLES;
    begin(fd);
    SCRIPTED_RUN(.steps = 100);
    assert_int_equal(pmd_value(fd, 0), 100 * SCRIPTED_CYCLES_PER_STEP);
    close(fd);
}

static struct scripted_machine *shared_machine;

static void *lose_the_counters_and_exit(void *fd)
{
    *(int *)fd = reloaded_context();
    begin(*(int *)fd);
    SCRIPTED_RUN(.steps = 100);
    shared_machine->taken = 5;
    SCRIPTED_RUN(.steps = 100);
    return (void *)(intptr_t)gettid();
}

UNMAPPED_CASE(counters_that_a_thread_lost_before_its_exit_are_not_read)
{
    pthread_t thread;
    void *tid;
    int fd;

    shared_machine = scripted_use(&SCRIPTED_ZEN);
    close(new_context(0));
    assert_int_equal(pthread_create(&thread, NULL, lose_the_counters_and_exit, &fd), 0);
    pthread_join(thread, &tid);
    scripted_end_thread((pid_t)(intptr_t)tid);
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    close(fd);
}

UNMAPPED_CASE(a_later_context_maps_its_pages_once_it_has_been_read_often)
{
    scripted_use(&SCRIPTED_ZEN);
    scripted_serve_rdpmc(NULL);
    close(count_myself(INSTRUCTIONS));

    const int fd = count_myself(INSTRUCTIONS);
    assert_int_equal(scripted_open_events(), 1);
    assert_int_equal(scripted_mapped_pages(), 0);

    const unsigned reads = scripted_calls(SCRIPTED_READ);
    for (uint64_t steps = 1; steps <= 200; steps++) {
        SCRIPTED_RUN(.steps = 1);
        assert_int_equal(pmd_value(fd, 0), steps);
    }
    assert_in_range(scripted_calls(SCRIPTED_READ) - reads, 1, 40);
    close(fd);
}
