/* The original's defects, as mended. 7 is with the sets, 9 with blocking, and 10 is rule 62. */
#include "support.h"

#define NO_SUCH_REGISTER 40

CASE(defect_01_a_bad_element_after_good_ones_is_einval)
{
    pfarg_pmc_t pmcs[] = {{.reg_value = pmc_counting(EVENT_B)}, {.reg_num = NO_SUCH_REGISTER}};
    pfarg_pmd_t pmds[] = {{.reg_value = 50, .reg_smpl_pmds = {BIT(1)}},
                          {.reg_num = NO_SUCH_REGISTER}};
    const int fd = counting_context(gettid());

    assert_errno(pfm_write_pmcs(fd, pmcs, 2), EINVAL);
    assert_errno(pfm_write_pmds(fd, pmds, 2), EINVAL);
    cause(EVENT_B, 3);
    assert_int_equal(pmd_value(fd, 0), 53);
    close(fd);
}

CASE(defect_02_querying_a_set_above_the_highest_is_einval)
{
    const int fd = new_context(0);

    assert_errno(pfm_getinfo_evtsets(fd, &(pfarg_setinfo_t){.set_id = 1}, 1), EINVAL);
    close(fd);
}

CASE(defect_03_deleting_reads_64_bytes_for_each_set)
{
    pfarg_setdesc_t *sets = memory_ending_after(64 * sizeof(*sets));
    const int fd = new_context(0);

    for (uint16_t i = 0; i < 64; i++)
        sets[i].set_id = i + 1;
    assert_ok(pfm_create_evtsets(fd, sets, 64));
    assert_errno(pfm_delete_evtsets(fd, sets, 65), E2BIG);
    assert_ok(pfm_delete_evtsets(fd, sets, 64));
    assert_errno(pfm_getinfo_evtsets(fd, &(pfarg_setinfo_t){.set_id = 64}, 1), EINVAL);
    close(fd);
}

CASE(defect_04_a_failed_load_leaves_the_thread_free)
{
    const int fd = new_context(0);

    assert_errno(pfm_load_context(fd, &(pfarg_load_t){.load_pid = gettid(), .load_set = 9}),
                 EINVAL);
    close(counting_context(gettid()));
    assert_ok(try_load(fd, gettid()));
    close(fd);
}

CASE(defect_05_a_thread_cannot_block_itself)
{
    const int fd = new_context(PFM_FL_NOTIFY_BLOCK);

    assert_errno(try_load(fd, gettid()), EINVAL);
    close(fd);
}

CASE(defect_06_a_rejected_set_is_not_created)
{
    pfarg_setdesc_t sets[] = {{.set_id = 1}, {.set_id = 2, .set_flags = PFM_SETFL_TIME_SWITCH}};
    const int fd = new_context(0);

    create_set(fd, 3, 0, 0);
    assert_errno(pfm_create_evtsets(fd, sets, 2), EINVAL);
    assert_int_equal(set_info(fd, 1).set_id, 1);
    assert_errno(pfm_getinfo_evtsets(fd, &(pfarg_setinfo_t){.set_id = 2}, 1), EINVAL);
    close(fd);
}

static void assert_duration_stays(int fd)
{
    const uint64_t before = set_info(fd, 0).set_act_duration;

    cause(EVENT_CLOCK, 2 * MILLISECOND);
    sleep_ms(1);
    assert_int_equal(set_info(fd, 0).set_act_duration, before);
}

CASE(defect_08_the_duration_is_started_and_unmasked_time_counted_once)
{
    const int fd = new_context(0);

    program_sampler(fd, 0, EVENT_A, SCENE_PERIOD);
    program_counter(fd, 1, EVENT_CLOCK);
    assert_ok(try_load(fd, gettid()));
    assert_duration_stays(fd);

    assert_ok(pfm_start(fd, NULL));
    cause(EVENT_CLOCK, 10 * MILLISECOND);
    cause(EVENT_A, SCENE_PERIOD);
    assert_duration_stays(fd);
    assert_ok(pfm_restart(fd));
    cause(EVENT_CLOCK, 10 * MILLISECOND);
    assert_ok(pfm_stop(fd));
    assert_duration_stays(fd);

    const uint64_t duration = set_info(fd, 0).set_act_duration;
    /* The kernel reads its clock separately for the two. Any stretch above is 2 ms or more. */
    assert_in_range(duration, pmd_value(fd, 1) - MILLISECOND / 4,
                    pmd_value(fd, 1) + MILLISECOND / 4);
    assert_ok(pfm_stop(fd));
    assert_ok(pfm_unload_context(fd));
    assert_int_equal(set_info(fd, 0).set_act_duration, duration);
    close(fd);
}
