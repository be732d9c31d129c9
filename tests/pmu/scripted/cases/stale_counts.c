/* From about Linux 6.14, a PEBS sample's own count is a period old. The lab's kernels are older. */
#include "old_events.h"
#include "scripted.h"

#define EVERY 10000

#define STALE_CASE(name) CASE_WITH(name, .env = "PFMCOMPAT_MAP=RETIRED_INSTRUCTIONS=mem-loads")

/* Gives the number of samples. The library looks after each quarter of a period. */
static uint64_t sample_with_stale_counts(pfarg_pmd_t pmd)
{
    uint64_t events = 0;
    uint64_t total = 0;

    scripted_use(&SCRIPTED_SKYLAKE)->stale_precise_counts = true;

    const struct sampler sampler = new_sampler(0, 200, 0);
    write_pmc(sampler.fd, 0, 0, INSTRUCTIONS);
    write_pmd(sampler.fd, pmd);
    load_and_start(sampler.fd, gettid());
    /* The run ends at a sample: before a late one, its overflow would rightly count as lost. */
    for (bool has_sampled = false; events < 100 * EVERY || !has_sampled; events += EVERY / 4) {
        const unsigned before = scripted_samples();

        SCRIPTED_RUN(.steps = EVERY / 4);
        samples_in(&sampler);
        has_sampled = scripted_samples() > before;
    }
    assert_ok(pfm_stop(sampler.fd));

    const uint64_t samples = samples_in(&sampler);
    for (uint64_t i = 0; i < samples; i++)
        total -= entry_at(sampler.header, i, 0)->last_reset_val;
    pmd = read_pmd(sampler.fd, 0, 0);
    assert_int_equal(total + pmd.reg_value - pmd.reg_last_reset_val, events);
    assert_int_equal(sampler.header->hdr_lost, 0);
    assert_int_equal(samples, scripted_samples());
    close_sampler(&sampler);
    return samples;
}

STALE_CASE(a_stale_count_costs_no_sample)
{
    assert_int_equal(sample_with_stale_counts(sampling_pmd(0, EVERY)), 100);
}

STALE_CASE(a_stale_count_costs_no_sample_of_a_random_period)
{
    pfarg_pmd_t pmd = sampling_pmd(0, EVERY);

    pmd.reg_flags |= PFM_REGFL_RANDOM;
    pmd.reg_random_mask = 0xfff;
    assert_in_range(sample_with_stale_counts(pmd), 60, 99);
}
