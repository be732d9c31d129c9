/* Observes the creation, query and deletion of event sets. */
#include "transcript.h"

#include <string.h>

#define LONG_TIMEOUT UINT64_C(5000000000)

static void first_query(int fd)
{
    pfarg_setinfo_t info;

    memset(&info, 0x5a, sizeof(info));
    info.set_id = 0;

    const pfarg_setinfo_t before = info;
    call_with(QUERY_SETS, fd, &info, 1);
    say("words that a query changes = %#x, set_reserved1 %#x",
        changed_words(&before, &info, sizeof(info)), info.set_reserved1);
    say("set 0: flags %#x runs %ju timeout %ju duration %ju pmcs %#jx pmds %#jx", info.set_flags,
        info.set_runs, info.set_timeout, info.set_act_duration, info.set_avail_pmcs[0],
        info.set_avail_pmds[0]);
}

static void creation(int fd)
{
    static const uint64_t TIMEOUTS[] = {0, 1, 999, 1000, 1234567, BIT(62), BIT(63), UINT64_MAX};
    pfarg_setdesc_t timed = {.set_id = 1, .set_flags = BY_TIME, .set_timeout = 1234567};

    say_result("create set 65535", create_set(fd, 65535, 0, 0));
    for (int bit = 2; bit < 32; bit += 7) {
        say("flag bit %d = %s", bit, outcome(create_set(fd, 1, 1U << bit, 0)));
        say("  read back %#x", info_of(fd, 1).set_flags);
    }
    for (size_t i = 0; i < COUNT_OF(TIMEOUTS); i++)
        say("timeout %ju = %s", TIMEOUTS[i], outcome(create_set(fd, 1, BY_TIME, TIMEOUTS[i])));
    call_with(CREATE_SETS, fd, &timed, 1);
    say("timeout in the argument %ju, queried %ju", timed.set_timeout, info_of(fd, 1).set_timeout);
    say_result("a timeout without the flag", create_set(fd, 2, 0, 5000));
    say("  read back %ju", info_of(fd, 2).set_timeout);
    say_result("both flags", create_set(fd, 3, BY_OVERFLOW | BY_TIME, 1000000));
    say_result("then query it", try_query(fd, 3));
    say_result("both flags on an existing set", create_set(fd, 1, BY_OVERFLOW | BY_TIME, 1000000));
    say("  read back %#x", info_of(fd, 1).set_flags);
}

static void deletion(int fd)
{
    pfarg_setdesc_t sets[16] = {{.set_id = 1}, {.set_id = 50}, {.set_id = 2}};

    say_result("query a gap", try_query(fd, 100));
    say_result("delete a gap", delete_set(fd, 100));
    say_result("delete 65535", delete_set(fd, 65535));
    say_result("delete above the highest", delete_set(fd, 100));
    say_result("query above the highest", try_query(fd, 100));
    say_result("delete {good, bad, good}", call_with(DELETE_SETS, fd, sets, 3));
    say("then set 1 %s, set 2 %s", outcome(write_pmc(fd, 1, 0, 0)),
        outcome(write_pmc(fd, 2, 0, 0)));
    write_pmd(fd, PMD(.reg_set = 2, .reg_value = 77, .reg_ovfl_switch_cnt = 4));
    create_set(fd, 2, BY_OVERFLOW, 0);
    say("PMD after redefining its set = %ju, swcnt %ju", value_of(fd, 2, 0),
        switch_count_of(fd, 2));
    delete_set(fd, 2);
    create_set(fd, 2, 0, 0);
    say_result("PMD after deleting and creating its set", try_read(fd, 2, 0));
    say_result("delete set 0", delete_set(fd, 0));
    say_result("query set 0", try_query(fd, 0));
    say_result("write a PMC of set 0", write_pmc(fd, 0, 0, INSTRUCTIONS));
    say_result("load set 2", load_set(fd, gettid(), 2));
    say_result("start set 0", start_set(fd, 0));
    say_result("start", call_on(START, fd));
}

static void runs(void)
{
    const int fd = create(0);

    create_set(fd, 1, 0, 0);
    add_counter(fd, 0, 0);
    add_counter(fd, 1, 0);
    load_set(fd, gettid(), 1);
    say_runs("loaded on set 1", fd);
    call_on(START, fd);
    say_runs("start NULL", fd);
    start_set(fd, 1);
    say_runs("start set 1", fd);
    start_set(fd, 0);
    say_runs("start set 0", fd);
    call_on(STOP, fd);
    start_set(fd, 1);
    say_runs("stop, start set 1", fd);
    call_on(UNLOAD, fd);
    load(fd, gettid());
    call_on(UNLOAD, fd);
    say_runs("loaded again on set 0", fd);
    create_set(fd, 1, 0, 0);
    say_set("redefined", fd, 1);

    const pid_t child = traced_worker();
    load(fd, child);
    start_set(fd, 1);
    say_runs("another thread, start set 1", fd);
    kill_and_reap(child);
    close(fd);
}

static bool has_used_time(int fd)
{
    const uint64_t left = info_of(fd, 0).set_timeout;

    return left > 0 && left < LONG_TIMEOUT;
}

static void time_left(void)
{
    int fd = create(0);

    create_set(fd, 0, BY_TIME, LONG_TIMEOUT);
    add_counter(fd, 0, 0);
    start_on_self(fd);
    work(2);
    say_whether("self, running: set_timeout is below the full one", has_used_time(fd));
    call_on(STOP, fd);
    say_whether("self, stopped: set_timeout is below the full one", has_used_time(fd));
    close(fd);

    fd = create(0);
    create_set(fd, 0, BY_TIME, LONG_TIMEOUT);

    const pid_t child = traced_worker();
    load(fd, child);
    say("another thread, loaded: set_timeout %ju", info_of(fd, 0).set_timeout);
    call_on(START, fd);
    say("another thread, started, not yet run: set_timeout %ju", info_of(fd, 0).set_timeout);
    kill_and_reap(child);
}

void observe_sets(void)
{
    const int fd = create(0);

    first_query(fd);
    creation(fd);
    deletion(fd);
    close(fd);
    runs();
    time_left();
}
