/* Rules 10 to 28: vectors and registers. */
#include "support.h"

#include <string.h>
#include <sys/socket.h>

#define NO_SUCH_REGISTER 40
#define NO_SUCH_SET      9
#define AMD64_RESERVED   UINT64_C(0xfffffcf000300000)

static void assert_vector_calls_give(int fd, int count, int error)
{
    assert_errno(pfm_write_pmcs(fd, &(pfarg_pmc_t){0}, count), error);
    assert_errno(pfm_write_pmds(fd, &(pfarg_pmd_t){0}, count), error);
    assert_errno(pfm_read_pmds(fd, &(pfarg_pmd_t){0}, count), error);
    assert_errno(pfm_create_evtsets(fd, &(pfarg_setdesc_t){0}, count), error);
    assert_errno(pfm_getinfo_evtsets(fd, &(pfarg_setinfo_t){0}, count), error);
    assert_errno(pfm_delete_evtsets(fd, &(pfarg_setdesc_t){0}, count), error);
}

static void assert_is_no_context(int fd)
{
    assert_vector_calls_give(fd, 1, EBADF);
    assert_errno(try_load(fd, gettid()), EBADF);
    assert_errno(pfm_start(fd, NULL), EBADF);
    assert_errno(pfm_stop(fd), EBADF);
    assert_errno(pfm_restart(fd), EBADF);
    assert_errno(pfm_unload_context(fd), EBADF);
}

CASE(rule_010_a_closed_or_foreign_descriptor_is_ebadf)
{
    const int closed = counting_context(gettid());
    int sockets[2];

    assert_int_equal(pmd_value(closed, 0), 0);
    close(closed);
    assert_is_no_context(closed);
    assert_is_no_context(-1);
    assert_is_no_context(INT32_MAX);
    assert_is_no_context(STDERR_FILENO);

    /* The same kind of file as a context, under the number that one had. */
    assert_ok(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
    assert_int_equal(sockets[0], closed);
    assert_is_no_context(sockets[0]);
    assert_false(has_message(sockets[1]));
    close(sockets[0]);
    close(sockets[1]);
}

CASE(rule_011_the_count_is_checked_before_the_descriptor)
{
    assert_vector_calls_give(-1, -1, EINVAL);
    assert_vector_calls_give(-1, INT32_MAX, EINVAL);
    assert_vector_calls_give(-1, 1000, EBADF);
}

CASE(rule_012_an_empty_vector_succeeds)
{
    const int fd = new_context(0);

    assert_int_equal(pfm_write_pmcs(fd, &(pfarg_pmc_t){0}, 0), 0);
    assert_int_equal(pfm_write_pmds(fd, &(pfarg_pmd_t){0}, 0), 0);
    assert_int_equal(pfm_read_pmds(fd, &(pfarg_pmd_t){0}, 0), 0);
    assert_int_equal(pfm_create_evtsets(fd, &(pfarg_setdesc_t){0}, 0), 0);
    assert_int_equal(pfm_getinfo_evtsets(fd, &(pfarg_setinfo_t){0}, 0), 0);
    assert_int_equal(pfm_delete_evtsets(fd, &(pfarg_setdesc_t){0}, 0), 0);
    close(fd);
}

CASE(rule_013_a_vector_above_4096_bytes_is_e2big)
{
    static pfarg_pmd_t pmds[24];
    static pfarg_pmc_t pmcs[86];
    static pfarg_setdesc_t sets[65];
    static pfarg_setinfo_t infos[21];
    const int fd = new_context(0);

    assert_errno(pfm_write_pmds(fd, pmds, 24), E2BIG);
    assert_ok(pfm_write_pmds(fd, pmds, 23));
    assert_errno(pfm_read_pmds(fd, pmds, 24), E2BIG);
    assert_ok(pfm_read_pmds(fd, pmds, 23));
    assert_errno(pfm_write_pmcs(fd, pmcs, 86), E2BIG);
    assert_ok(pfm_write_pmcs(fd, pmcs, 85));
    assert_errno(pfm_create_evtsets(fd, sets, 65), E2BIG);
    assert_ok(pfm_create_evtsets(fd, sets, 64));
    assert_errno(pfm_getinfo_evtsets(fd, infos, 21), E2BIG);
    assert_ok(pfm_getinfo_evtsets(fd, infos, 20));
    close(fd);
}

CASE(rule_014_an_unavailable_register_is_einval_with_no_return_flag)
{
    static const uint16_t NUMBERS[] = {31, 32, NO_SUCH_REGISTER, 64, PFM_MAX_PMDS, UINT16_MAX};
    const int fd = new_context(0);

    write_pmd(fd, (pfarg_pmd_t){0});
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        pfarg_pmc_t pmc = {.reg_num = NUMBERS[i]};
        pfarg_pmd_t pmd = {.reg_num = NUMBERS[i]};

        assert_errno(pfm_write_pmcs(fd, &pmc, 1), EINVAL);
        assert_errno(pfm_write_pmds(fd, &pmd, 1), EINVAL);
        assert_errno(pfm_read_pmds(fd, &pmd, 1), EINVAL);
        assert_int_equal(pmc.reg_flags | pmd.reg_flags, 0);
    }
    close(fd);
}

CASE(rule_015_a_flag_of_the_other_kind_of_register_is_einval)
{
    const int fd = new_context(0);

    assert_errno(pfm_write_pmcs(fd, &(pfarg_pmc_t){.reg_flags = PFM_REGFL_OVFL_NOTIFY}, 1), EINVAL);
    assert_errno(pfm_write_pmds(fd, &(pfarg_pmd_t){.reg_flags = PFM_REGFL_NO_EMUL64}, 1), EINVAL);
    assert_ok(pfm_write_pmcs(fd, &(pfarg_pmc_t){.reg_flags = PFM_REGFL_NO_EMUL64}, 1));
    close(fd);
}

CASE(rule_016_a_register_of_a_missing_set_is_einval)
{
    const int fd = new_context(0);

    write_pmd(fd, (pfarg_pmd_t){0});
    assert_errno(pfm_write_pmcs(fd, &(pfarg_pmc_t){.reg_set = NO_SUCH_SET}, 1), EINVAL);
    assert_errno(pfm_write_pmds(fd, &(pfarg_pmd_t){.reg_set = NO_SUCH_SET}, 1), EINVAL);
    assert_errno(pfm_read_pmds(fd, &(pfarg_pmd_t){.reg_set = NO_SUCH_SET}, 1), EINVAL);
    close(fd);
}

CASE(rule_017_reserved_pmc_bits_are_no_error_and_change_nothing)
{
    const int fd = counting_context(gettid());

    write_pmc(fd, 0, 0, pmc_counting(EVENT_A) | AMD64_RESERVED);
    cause(EVENT_A, 7);
    assert_int_equal(pmd_value(fd, 0), 7);
    close(fd);
}

CASE(rule_020_a_write_ends_at_the_first_bad_element)
{
    pfarg_pmd_t pmds[] = {{.reg_num = 0, .reg_value = 11},
                          {.reg_num = NO_SUCH_REGISTER},
                          {.reg_num = 1, .reg_value = 22}};
    const int fd = new_context(0);

    write_pmd(fd, (pfarg_pmd_t){.reg_num = 1, .reg_value = 5});
    assert_errno(pfm_write_pmds(fd, pmds, 3), EINVAL);
    assert_int_equal(pmd_value(fd, 0), 11);
    assert_int_equal(pmd_value(fd, 1), 5);
    close(fd);
}

CASE(rule_021_an_unavailable_pmd_in_either_vector_is_einval)
{
    const int fd = new_context(0);

    for (size_t word = 0; word < PFM_PMD_BV; word++) {
        pfarg_pmd_t sampled = {0};
        pfarg_pmd_t reset = {0};

        sampled.reg_smpl_pmds[word] = BIT(NO_SUCH_REGISTER);
        reset.reg_reset_pmds[word] = BIT(NO_SUCH_REGISTER);
        assert_errno(pfm_write_pmds(fd, &sampled, 1), EINVAL);
        assert_errno(pfm_write_pmds(fd, &reset, 1), EINVAL);
    }
    assert_errno(pfm_read_pmds(fd, &(pfarg_pmd_t){0}, 1), EINVAL);
    close(fd);
}

CASE(rule_022_a_pmd_that_was_never_written_cannot_be_read)
{
    const int fd = new_context(0);

    write_pmc(fd, 0, 0, pmc_counting(EVENT_A));
    assert_errno(pfm_read_pmds(fd, &(pfarg_pmd_t){0}, 1), EINVAL);
    load_and_start(fd, gettid());
    assert_errno(pfm_read_pmds(fd, &(pfarg_pmd_t){0}, 1), EINVAL);
    close(fd);
}

CASE(rule_023_a_pmd_named_in_a_vector_starts_at_zero)
{
    const int fd = new_context(0);

    write_pmd(fd,
              (pfarg_pmd_t){.reg_value = 9, .reg_smpl_pmds = {BIT(1)}, .reg_reset_pmds = {BIT(2)}});
    assert_int_equal(pmd_value(fd, 1), 0);
    assert_int_equal(pmd_value(fd, 2), 0);
    close(fd);
}

CASE(rule_024_any_64_bit_value_reads_back)
{
    static const uint64_t VALUES[] = {0,       1,           BIT(31), BIT(32),     BIT(47),
                                      BIT(48), BIT(63) - 1, BIT(63), BIT(63) + 1, UINT64_MAX};
    const int unloaded = new_context(0);
    const int counting = counting_context(gettid());

    for (size_t i = 0; i < 2 * COUNT_OF(VALUES); i++) {
        const int fd = i % 2 ? counting : unloaded;

        write_pmd(fd, (pfarg_pmd_t){.reg_value = VALUES[i / 2], .reg_last_reset_val = 77});
        assert_int_equal(read_pmd(fd, 0, 0).reg_value, VALUES[i / 2]);
        assert_int_equal(read_pmd(fd, 0, 0).reg_last_reset_val, VALUES[i / 2]);
    }
    close(unloaded);
    close(counting);
}

static void assert_three_fields_are_filled(int fd, uint64_t value)
{
    pfarg_pmd_t pmd;

    memset(&pmd, 0xa5, sizeof(pmd));
    pmd.reg_num = 0;
    pmd.reg_set = 0;
    pfarg_pmd_t expected = pmd;
    expected.reg_value = value;
    expected.reg_last_reset_val = 100;
    expected.reg_ovfl_switch_cnt = 4;
    assert_ok(pfm_read_pmds(fd, &pmd, 1));
    assert_memory_equal(&pmd, &expected, sizeof(pmd));
}

CASE(rule_025_a_read_fills_exactly_three_fields)
{
    const int fd = new_context(0);

    program(fd, EVENT_A,
            (pfarg_pmd_t){.reg_value = 100, .reg_long_reset = 1, .reg_ovfl_switch_cnt = 4});
    assert_three_fields_are_filled(fd, 100);
    load_and_start(fd, gettid());
    cause(EVENT_A, 3);
    assert_three_fields_are_filled(fd, 103);
    close(fd);
}

CASE(rule_026_a_failed_read_fills_the_elements_before_the_bad_one)
{
    pfarg_pmd_t pmds[] = {{.reg_num = 0}, {.reg_num = NO_SUCH_REGISTER}, {.reg_num = 0}};
    const int fd = counting_context(gettid());

    cause(EVENT_A, 6);
    assert_errno(pfm_read_pmds(fd, pmds, 3), EINVAL);
    assert_int_equal(pmds[0].reg_value, 6);
    assert_int_equal(pmds[2].reg_value, 0);
    close(fd);
}

CASE(rule_027_a_counter_passes_every_hardware_width_unnoticed)
{
    static const unsigned WIDTHS[] = {31, 32, 47, 48, 63};
    const int fd = counting_context(gettid());

    for (size_t i = 0; i < COUNT_OF(WIDTHS); i++) {
        write_pmd(fd, (pfarg_pmd_t){.reg_flags = PFM_REGFL_OVFL_NOTIFY,
                                    .reg_value = BIT(WIDTHS[i]) - 10});
        cause(EVENT_A, 100);
        assert_int_equal(pmd_value(fd, 0), BIT(WIDTHS[i]) + 90);
    }
    assert_no_message(fd);
    close(fd);
}

CASE(rule_028_a_pmc_without_its_enable_or_privilege_bit_counts_nothing)
{
    const int fd = notifying_context(gettid(), 0);

    write_pmc(fd, 0, 0, pmc_counting(EVENT_A) & ~PMC_ENABLE);
    write_pmc(fd, 0, 1, pmc_counting(EVENT_B) & ~PMC_USER);
    assert_ok(pfm_start(fd, NULL));
    cause(EVENT_A, 5);
    cause(EVENT_B, 5);
    assert_int_equal(pmd_value(fd, 0), PERIOD(SCENE_PERIOD));
    assert_int_equal(pmd_value(fd, 1), 0);
    close(fd);
}

CASE(a_pmc_written_while_counting_acts_at_once_and_its_pmd_keeps_its_value)
{
    const int fd = counting_context(gettid());

    cause(EVENT_A, 5);
    write_pmc(fd, 0, 0, pmc_counting(EVENT_B));
    cause(EVENT_A, 100);
    cause(EVENT_B, 3);
    assert_int_equal(pmd_value(fd, 0), 8);
    close(fd);
}

CASE(a_pmd_may_be_written_before_its_pmc_and_after_the_start)
{
    const int fd = counting_context(gettid());

    cause(EVENT_A, 2);
    write_pmd(fd, (pfarg_pmd_t){.reg_num = 1, .reg_value = 50});
    cause(EVENT_B, 1);
    write_pmc(fd, 0, 1, pmc_counting(EVENT_B));
    cause(EVENT_A, 2);
    cause(EVENT_B, 3);
    assert_int_equal(pmd_value(fd, 0), 4);
    assert_int_equal(pmd_value(fd, 1), 53);
    close(fd);
}

CASE(no_emul64_differs_in_leaving_the_overflow_on)
{
    const int fd = new_context(0);
    pfarg_pmc_t pmc = {.reg_flags = PFM_REGFL_NO_EMUL64, .reg_value = pmc_counting(EVENT_A)};

    assert_ok(pfm_write_pmcs(fd, &pmc, 1));
    write_pmd(fd, sampling_pmd(0, 10));
    load_and_start(fd, gettid());
    cause(EVENT_A, 10);
    next_message(fd, PFM_MSG_OVFL);
    close(fd);
}
