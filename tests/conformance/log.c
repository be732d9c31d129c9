/* The trace and the warnings. */
#include "support.h"

#define NEVER_STARTED "never started"
#define SILENT_MASK   "PFM_REGFL_OVFL_NOTIFY"

CASE_WITH(the_trace_has_one_decoded_line_for_each_call, .env = "PFMCOMPAT_LOG=trace")
{
    static const char *const CALLS[] = {
        "pfm_create_context", "pfm_create_evtsets", "pfm_write_pmcs",      "pfm_write_pmds",
        "pfm_load_context",   "pfm_start",          "pfm_read_pmds",       "pfm_restart",
        "pfm_stop",           "pfm_unload_context", "pfm_getinfo_evtsets", "pfm_delete_evtsets",
    };
    const int fd = new_context(0);

    create_set(fd, 1, 0, 0);
    program(fd, EVENT_A, (pfarg_pmd_t){.reg_value = 1000});
    load_and_start(fd, gettid());
    cause(EVENT_A, 234);
    assert_int_equal(pmd_value(fd, 0), 1234);
    assert_errno(pfm_restart(fd), EBUSY);
    assert_ok(pfm_stop(fd));
    assert_ok(pfm_unload_context(fd));
    set_info(fd, 1);
    assert_ok(pfm_delete_evtsets(fd, &(pfarg_setdesc_t){.set_id = 1}, 1));

    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        if (logged_lines(CALLS[i]) != 1)
            fail_msg("%u lines name %s", logged_lines(CALLS[i]), CALLS[i]);
    assert_logged("RETIRED_BRANCH_INSTRUCTIONS");
    assert_logged("1234");
    assert_logged("EBUSY");
    close(fd);
}

static void end_loaded_but_never_started(void)
{
    const int fd = new_context(0);

    program_counter(fd, 0, EVENT_A);
    assert_ok(try_load(fd, gettid()));
    close(fd);
}

static void mask_silently(void)
{
    const int fd = counting_context(gettid());

    write_pmd(fd, (pfarg_pmd_t){.reg_value = PERIOD(3)});
    cause(EVENT_A, 5);
    assert_int_equal(pmd_value(fd, 0), 0);
    close(fd);
}

CASE(a_context_that_ends_loaded_but_never_started_warns_once)
{
    end_loaded_but_never_started();
    end_loaded_but_never_started();
    WAIT_UNTIL(logged_lines(NEVER_STARTED) > 0);
    assert_int_equal(logged_lines(NEVER_STARTED), 1);
}

CASE(an_overflow_that_masks_silently_warns_once)
{
    mask_silently();
    mask_silently();
    assert_int_equal(logged_lines(SILENT_MASK), 1);
}

CASE(a_correct_program_gets_no_warning)
{
    const int fd = masked_context();
    const unsigned notices_of_the_map = logged_lines("PFMCOMPAT_MAP");

    assert_ok(pfm_restart(fd));
    assert_errno(pfm_restart(fd), EBUSY);
    assert_ok(pfm_stop(fd));
    close(fd);
    close(new_context(0));
    assert_int_equal(logged_lines(""), notices_of_the_map);
}

CASE_WITH(quiet_prints_nothing, .env = "PFMCOMPAT_LOG=quiet")
{
    end_loaded_but_never_started();
    mask_silently();
    assert_errno(pfm_create_context(&(pfarg_ctx_t){0}, "pebs", NULL, 0), EINVAL);
    assert_not_logged("");
}
