#include "samples.h"

void program_numbered_sampler(int fd, enum event event, uint64_t period)
{
    pfarg_pmd_t sampler = sampling_pmd(0, period);

    sampler.reg_smpl_pmds[0] = BIT(1);
    program_counter(fd, 1, event);
    program(fd, event, sampler);
}

struct sampled sampled_start(uint64_t period, unsigned entries)
{
    struct sampled sampled = {.worker = worker_process(), .period = period};

    sampled.fd =
        entries > 0 ? new_sampling_context(0, buffer_size_for(entries, 1)) : new_context(0);
    program_numbered_sampler(sampled.fd, EVENT_FAULTS, period);
    load_and_start(sampled.fd, sampled.worker.tid);
    return sampled;
}

void sampled_end(struct sampled *sampled)
{
    assert_ok(close(sampled->fd));
    worker_end(&sampled->worker);
}

uint64_t check_entries(struct sampled *sampled, pfmc_iter_t it)
{
    const uint64_t before = sampled->seen;

    for (const pfm_dfl_smpl_entry_t *entry; (entry = pfmc_iter_next(&it)) != NULL;) {
        const uint64_t due = ++sampled->seen * sampled->period;

        assert_int_equal(entry->pid, sampled->worker.tid);
        assert_int_equal(entry->last_reset_val, PERIOD(sampled->period));
        assert_int_equal(entry->num_pmds, 1);
        /* The kernel gives an event to the two counters in turn, and samples in between. */
        assert_in_range(pfmc_iter_pmds(&it, entry)[0], due - 1, due);
    }
    assert_int_equal(it.left, 0);
    return sampled->seen - before;
}

uint64_t drain_and_check(struct sampled *sampled)
{
    static uint64_t entries[1 << 16];
    const size_t size = (size_t)assert_ok(pfmc_drain(sampled->fd, entries, sizeof(entries)));

    return check_entries(sampled, pfmc_iter_drained(header_of(sampled->fd), entries, size));
}

const pfm_dfl_smpl_hdr_t *header_of(int fd)
{
    const pfm_dfl_smpl_hdr_t *header = pfmc_buffer(fd);

    assert_non_null(header);
    return header;
}

int try_set_buffer(int fd, const char *format, uint64_t size)
{
    const pfm_dfl_smpl_arg_t argument = {.buf_size = size};

    return pfmc_set_buffer(fd, format, &argument, sizeof(argument));
}
