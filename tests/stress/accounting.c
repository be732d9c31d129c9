/* However late the ring is read, entries and hdr_lost add up to the overflows, and counts hold. */
#include "stress.h"

#include <perfmon/pfmcompat.h>
#include <sys/wait.h>

/* Rings are shrunk to what is left of this and of the user's allowance. */
#define LITTLE_LOCKED_MEMORY (64 << 10)

struct ledger {
    struct sampler sampler;
    unsigned period;
    uint64_t faults;
    uint64_t drained;
    uint64_t latest_count;
};

/* PMD 1 counts the faults that PMD 0 samples, so each entry says which overflow it is. */
static struct ledger open_ledger(pid_t target, unsigned period, unsigned entries)
{
    const struct ledger ledger = {new_sampler(0, entries, 1), .period = period};
    pfarg_pmd_t sampled = sampling_pmd(0, period);

    sampled.reg_smpl_pmds[0] = BIT(1);
    program(ledger.sampler.fd, EVENT_FAULTS, sampled);
    program_counter(ledger.sampler.fd, 1, EVENT_FAULTS);
    load_and_start(ledger.sampler.fd, target);
    return ledger;
}

static void drain(struct ledger *ledger)
{
    static uint64_t entries[1 << 17];
    const int fd = ledger->sampler.fd;

    for (long size; (size = assert_ok(pfmc_drain(fd, entries, sizeof(entries)))) > 0;) {
        pfmc_iter_t it = pfmc_iter_drained((const void *)ledger->sampler.header, entries, size);
        for (const pfm_dfl_smpl_entry_t *entry; (entry = pfmc_iter_next(&it)) != NULL;) {
            const uint64_t count = values_of(entry)[0];
            assert_true(count > ledger->latest_count);
            assert_int_equal(count % ledger->period, 0);
            assert_true(is_workload_address(entry->ip));
            ledger->latest_count = count;
            ledger->drained++;
        }
    }
}

/* Gives the samples lost. */
static uint64_t close_ledger(struct ledger *ledger)
{
    const int fd = ledger->sampler.fd;

    assert_int_equal(pmd_value(fd, 1), ledger->faults);
    assert_int_equal(pmd_value(fd, 0), PERIOD(ledger->period) + ledger->faults % ledger->period);
    drain(ledger);

    const uint64_t lost = ledger->sampler.header->hdr_lost;
    assert_int_equal(ledger->drained + lost, ledger->faults / ledger->period);
    close_sampler(&ledger->sampler);
    return lost;
}

/* Stops this whole process, the service thread with it, while the worker causes its faults. */
static void cause_unserved(const struct worker *worker, uint64_t faults)
{
    const pid_t monitor = getpid();
    const pid_t helper = (pid_t)assert_ok(fork());

    if (helper == 0) {
        assert_ok(kill(monitor, SIGSTOP));
        WAIT_UNTIL(thread_state(monitor) == 'T');
        worker_cause(worker, EVENT_FAULTS, faults);
        _exit(kill(monitor, SIGCONT));
    }
    assert_child_succeeds(helper);
}

enum ending {
    LEFT_RUNNING,
    STOPPED,
    UNLOADED,
    TARGET_KILLED,
};

/* The ring holds at most this many of our records, and the buffer more than any burst. */
static void overrun_rings(unsigned ring_records, unsigned rounds)
{
    struct dice dice = dice_for(ring_records);
    uint64_t overflows = 0;
    uint64_t lost = 0;

    for (unsigned round = 0; round < rounds; round++) {
        const enum ending ending = round % (TARGET_KILLED + 1);
        struct worker worker = worker_process();
        struct ledger ledger = open_ledger(worker.tid, roll(&dice, 1, 2), 4 * ring_records);

        for (unsigned bursts = roll(&dice, 1, 2); bursts > 0; bursts--) {
            const unsigned served = roll(&dice, 0, 100);
            const unsigned unserved = (ring_records + roll(&dice, 1, 999)) * ledger.period;
            drain(&ledger);
            worker_cause(&worker, EVENT_FAULTS, served);
            cause_unserved(&worker, unserved);
            ledger.faults += served + unserved;
        }
        if (ending == STOPPED)
            assert_ok(pfm_stop(ledger.sampler.fd));
        if (ending == UNLOADED)
            assert_ok(pfm_unload_context(ledger.sampler.fd));
        if (ending == TARGET_KILLED) {
            assert_ok(kill(worker.tid, SIGKILL));
            assert_ok(waitpid(worker.tid, NULL, 0));
        }

        const uint64_t lost_here = close_ledger(&ledger);
        assert_int_not_equal(lost_here, 0);
        lost += lost_here;
        overflows += ledger.faults / ledger.period;
        if (ending == TARGET_KILLED)
            close(worker.socket);
        else
            worker_end(&worker);
    }
    figure("%u runs, %lu overflows, of which %lu in hdr_lost", rounds, overflows, lost);
}

#define RECORD_SIZE 72 /* of a sample in the ring, where both PMDs share one event */

CASE_WITH(a_starved_service_thread_loses_no_count, .seconds = 120)
{
    overrun_rings((8 << 20) / RECORD_SIZE, stress_size(1, 24));
}

CASE_WITH(an_overrun_small_ring_loses_no_count, .seconds = 120)
{
    const unsigned allowance = (unsigned)sysconf(_SC_NPROCESSORS_ONLN) * (516 << 10);

    become_user_with_locked_memory(LITTLE_LOCKED_MEMORY);
    overrun_rings((allowance < 8 << 20 ? allowance : 8 << 20) / RECORD_SIZE, stress_size(4, 200));
}

/* The target never waits, so calls and stops of the monitor fall anywhere among its samples. */
CASE_WITH(draining_a_running_target_misses_and_repeats_nothing, .seconds = 120)
{
    struct dice dice = dice_for(0);
    uint64_t overflows = 0;
    unsigned drains = 0;

    for (unsigned left = stress_size(3, 100); left > 0; left--) {
        struct worker worker = worker_process();
        const unsigned faults = roll(&dice, 10000, 30000);
        struct ledger ledger = open_ledger(worker.tid, roll(&dice, 1, 7), faults + 1);

        ledger.faults = faults;
        worker_begin(&worker, EVENT_FAULTS, faults);
        for (; !worker_is_done(&worker); drains++) {
            if (roll(&dice, 0, 1) == 0)
                assert_in_range(pmd_value(ledger.sampler.fd, 1), ledger.latest_count, faults);
            drain(&ledger);
            sleep_us(roll(&dice, 0, 500));
        }
        worker_await(&worker);
        assert_int_equal(close_ledger(&ledger), 0);
        overflows += ledger.drained;
        worker_end(&worker);
    }
    figure("%lu overflows over %u drains, none lost", overflows, drains);
}
