/* pfm_read_pmds by rdpmc, which is trapped, and each case in which it must ask the kernel. */
#include "old_events.h"
#include "scripted.h"

#include "kernel/user_registers.h"

static struct scripted_machine *machine;

static void use_rdpmc_on(const struct scripted_machine *preset, void (*during)(void))
{
    machine = scripted_use(preset);
    scripted_serve_rdpmc(during);
}

static void check_read(int fd, uint64_t value, unsigned rdpmcs, unsigned kernel_reads)
{
    const unsigned rdpmcs_before = scripted_rdpmc_count();
    const unsigned reads_before = scripted_calls(SCRIPTED_READ);

    assert_int_equal(pmd_value(fd, 0), value);
    assert_int_equal(scripted_rdpmc_count() - rdpmcs_before, rdpmcs);
    assert_int_equal(scripted_calls(SCRIPTED_READ) - reads_before, kernel_reads);
}

#define assert_read_by_rdpmc(fd, value)  check_read(fd, value, 1, 0)
#define assert_read_by_kernel(fd, value) check_read(fd, value, 0, 1)

UNMAPPED_CASE(a_self_read_takes_one_rdpmc_for_each_counter)
{
    pfarg_pmd_t pmds[] = {{.reg_num = 2}, {.reg_num = 0}, {.reg_num = 1}};

    use_rdpmc_on(&SCRIPTED_SKYLAKE, NULL);

    const int fd = new_context(0);
    count_on(fd, 0, INSTRUCTIONS);
    count_on(fd, 1, CYCLES);
    write_pmc(fd, 0, 2, BRANCHES);
    write_pmd(fd, (pfarg_pmd_t){.reg_num = 2, .reg_value = BIT(50)});
    load_and_start(fd, gettid());
    SCRIPTED_RUN(.steps = 1000);

    const unsigned kernel_reads = scripted_calls(SCRIPTED_READ);
    assert_ok(pfm_read_pmds(fd, pmds, 3));
    assert_int_equal(pmds[0].reg_value, BIT(50) + 1000);
    assert_int_equal(pmds[0].reg_last_reset_val, BIT(50));
    assert_int_equal(pmds[1].reg_value, 1000);
    assert_int_equal(pmds[2].reg_value, 1000 * SCRIPTED_CYCLES_PER_STEP);
    assert_int_equal(scripted_rdpmc_count(), 3);
    assert_int_equal(scripted_calls(SCRIPTED_READ), kernel_reads);
    close(fd);
}

UNMAPPED_CASE(version_3_reads_stops_and_starts_without_the_kernel)
{
    pfarg_pmr_t pmds[] = {{.reg_num = 1}, {.reg_num = 0}, {.reg_value = 42}};

    use_rdpmc_on(&SCRIPTED_ZEN, NULL);

    const int fd = new_context(0);
    count_on(fd, 0, INSTRUCTIONS);
    count_on(fd, 1, CYCLES);
    load_and_start(fd, gettid());
    SCRIPTED_RUN(.steps = 1000);
    assert_ok(pfm_set_state(fd, 0, PFM_ST_STOP));
    SCRIPTED_RUN(.steps = 77);
    assert_ok(pfm_set_state(fd, 0, PFM_ST_START));
    SCRIPTED_RUN(.steps = 500);

    const unsigned kernel_reads = scripted_calls(SCRIPTED_READ);
    assert_ok(pfm_read(fd, 0, PFM_RW_PMD, pmds, 2 * sizeof(*pmds)));
    assert_int_equal(pmds[0].reg_value, 1500 * SCRIPTED_CYCLES_PER_STEP);
    assert_int_equal(pmds[1].reg_value, 1500);
    assert_int_equal(pmds[2].reg_value, 42);
    assert_int_equal(scripted_calls(SCRIPTED_READ), kernel_reads);
    assert_errno(pfm_read(fd, 0, PFM_RW_PMD, pmds, sizeof(*pmds) + 1), EINVAL);
    assert_errno(pfm_read(fd, 0, PFM_RW_PMD, pmds, 0), EINVAL);
    assert_errno(pfm_read(fd, 1, PFM_RW_PMD, pmds, sizeof(*pmds)), EINVAL);
    assert_errno(pfm_set_state(fd, 1, PFM_ST_STOP), EINVAL);
    close(fd);
}

UNMAPPED_CASE(a_longer_read_of_the_same_vector_is_checked_again)
{
    use_rdpmc_on(&SCRIPTED_ZEN, NULL);

    const int fd = count_myself(INSTRUCTIONS);
    pfarg_pmd_t *pmd = memory_ending_after(sizeof(*pmd));
    *pmd = (pfarg_pmd_t){0};
    assert_ok(pfm_read_pmds(fd, pmd, 1));
    assert_errno(pfm_read_pmds(fd, pmd, 2), EFAULT);
    close(fd);
}

static void move_to_another_counter(void)
{
    if (machine->taken == 0) {
        machine->taken = 2;
        SCRIPTED_RUN(.steps = 500);
    }
}

UNMAPPED_CASE(a_self_read_starts_again_when_its_event_moves)
{
    use_rdpmc_on(&SCRIPTED_ZEN, move_to_another_counter);

    const int fd = count_myself(INSTRUCTIONS);
    SCRIPTED_RUN(.steps = 1000);
    check_read(fd, 1500, 2, 0);
    close(fd);
}

UNMAPPED_CASE(differs_rdpmc_on_a_pmds_number_may_read_another_counter)
{
    uint64_t by_number = 0;

    use_rdpmc_on(&SCRIPTED_ZEN, NULL);

    const int fd = new_context(0);
    count_on(fd, 0, CYCLES);
    count_on(fd, 3, INSTRUCTIONS);
    load_and_start(fd, gettid());
    SCRIPTED_RUN(.steps = 1000);
    assert_true(user_register(3, &by_number));

    const uint64_t before = by_number;
    SCRIPTED_RUN(.steps = 500);
    assert_true(user_register(3, &by_number));
    assert_int_equal(by_number, before);
    assert_int_equal(pmd_value(fd, 3), 1500);
    assert_int_equal(scripted_rdpmc_count(), 3);
    close(fd);
}

static int interrupted_context = -1;

static void change_the_event(void)
{
    const int fd = interrupted_context;

    interrupted_context = -1;
    if (fd >= 0) {
        count_on(fd, 0, CYCLES);
        SCRIPTED_RUN(.steps = 10);
    }
}

UNMAPPED_CASE(a_handler_may_change_the_event_in_mid_read)
{
    use_rdpmc_on(&SCRIPTED_ZEN, change_the_event);

    const int fd = count_myself(INSTRUCTIONS);
    SCRIPTED_RUN(.steps = 1000);
    interrupted_context = fd;
    assert_int_equal(pmd_value(fd, 0), 10 * SCRIPTED_CYCLES_PER_STEP);
    assert_read_by_rdpmc(fd, 10 * SCRIPTED_CYCLES_PER_STEP);
    close(fd);
}

UNMAPPED_CASE(a_bad_self_read_fails_as_any_other)
{
    use_rdpmc_on(&SCRIPTED_ZEN, NULL);

    const int fd = count_myself(INSTRUCTIONS);
    assert_errno(try_read_pmd(fd, 1), EINVAL);
    assert_errno(try_read_pmd(fd, 32), EINVAL);
    assert_errno(try_read_pmd(fd, 64), EINVAL);
    assert_errno(pfm_read_pmds(fd, &(pfarg_pmd_t){.reg_set = 1}, 1), EINVAL);
    assert_errno(pfm_read_pmds(fd, &(pfarg_pmd_t){0}, -1), EINVAL);
    assert_errno(pfm_read_pmds(fd, NULL, 1), EFAULT);
    assert_errno(pfm_read_pmds(fd, memory_ending_after(sizeof(pfarg_pmd_t)), 2), EFAULT);
    close(fd);
    assert_errno(try_read_pmd(fd, 0), EBADF);
}

UNMAPPED_CASE(a_whole_cpu_is_read_by_the_kernel)
{
    use_rdpmc_on(&SCRIPTED_ZEN, NULL);
    machine->capable = true;

    const int fd = new_context(PFM_FL_SYSTEM_WIDE);
    count_on(fd, 0, INSTRUCTIONS);
    load_and_start(fd, 0);
    SCRIPTED_RUN(.steps = 1000);
    check_read(fd, 1000, 0, 2); /* the second read shows that the CPU is online */
    close(fd);
}

UNMAPPED_CASE(without_memory_for_the_page_the_kernel_reads)
{
    use_rdpmc_on(&SCRIPTED_ZEN, NULL);
    machine->lockable_pages = 1;

    const int fd = new_context(0);
    count_on(fd, 0, INSTRUCTIONS);
    count_on(fd, 1, CYCLES);
    load_and_start(fd, gettid());
    SCRIPTED_RUN(.steps = 1000);
    assert_read_by_kernel(fd, 1000);
    close(fd);
}

CASE_WITH(a_set_with_a_software_event_is_read_by_the_kernel,
          .env = "PFMCOMPAT_MAP=RETIRED_BRANCH_INSTRUCTIONS=page-faults")
{
    use_rdpmc_on(&SCRIPTED_ZEN, NULL);

    const int fd = new_context(0);
    count_on(fd, 0, INSTRUCTIONS);
    count_on(fd, 1, BRANCHES);
    load_and_start(fd, gettid());
    SCRIPTED_RUN(.steps = 1000, .software_events = 3);
    assert_read_by_kernel(fd, 1000);
    assert_int_equal(pmd_value(fd, 1), 3);
    close(fd);
}

UNMAPPED_CASE(a_hybrid_cpu_is_read_by_the_kernel_once_for_each_core_type)
{
    use_rdpmc_on(&SCRIPTED_ALDER_LAKE, NULL);

    const int fd = count_myself(INSTRUCTIONS);
    SCRIPTED_RUN(.steps = 1000, .cpu = 1);
    SCRIPTED_RUN(.steps = 500, .cpu = 0);
    check_read(fd, 1500, 0, 2);
    close(fd);
}
