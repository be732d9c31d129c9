/* PFMCOMPAT_INTERFACE gives a program that needs libpfm.so.3 the layouts of an older release. */
#include "support.h"

#include <perfmon/pfmcompat.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <string.h>

static void assert_generation(const char *version, size_t avail_pmcs_offset, size_t message_size)
{
    char text[8] = "";
    uint64_t info[sizeof(pfarg_setinfo_t) / 8] = {0};
    pfarg_msg_t message;
    const int fd = notifying_context(gettid(), 0);
    FILE *file = fopen("/sys/kernel/perfmon/version", "r");

    assert_non_null(fgets(text, sizeof(text), file));
    assert_string_equal(text, version);
    fclose(file);
    cause(EVENT_A, SCENE_PERIOD);
    assert_int_equal(read(fd, &message, sizeof(message)), message_size);
    assert_ok(pfm_getinfo_evtsets(fd, (pfarg_setinfo_t *)info, 1));
    assert_int_equal(info[avail_pmcs_offset / 8] & 0xf, 0xf);
    assert_int_equal(info[(72 + 80 - avail_pmcs_offset) / 8], 0);
    close(fd);
}

CASE_WITH(interface_2_3_has_the_old_layouts, .env = "PFMCOMPAT_INTERFACE=2.3")
{
    assert_generation("2.3\n", 80, 56);
}

CASE_WITH(interface_2_4_has_the_old_layouts, .env = "PFMCOMPAT_INTERFACE=2.4")
{
    assert_generation("2.4\n", 80, 56);
}

CASE_WITH(interface_2_7_has_todays_layouts, .env = "PFMCOMPAT_INTERFACE=2.7")
{
    assert_generation("2.7\n", 72, 64);
}

CASE_WITH(interface_2_8_has_todays_layouts, .env = "PFMCOMPAT_INTERFACE=2.8")
{
    assert_generation("2.8\n", 72, 64);
}

CASE_WITH(interface_2_3_dispatches_with_the_number_after_the_value,
          .env = "PFMCOMPAT_INTERFACE=2.3")
{
    static pfmlib_input_param_t in = {.pfp_event_count = 2, .pfp_dfl_plm = PFM_PLM3};
    static pfmlib_output_param_t out;
    uint64_t second[4];

    assert_int_equal(pfm_initialize(), PFMLIB_SUCCESS);
    assert_int_equal(pfm_get_cycle_event(&in.pfp_events[0]), PFMLIB_SUCCESS);
    assert_int_equal(pfm_get_inst_retired_event(&in.pfp_events[1]), PFMLIB_SUCCESS);
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), PFMLIB_SUCCESS);
    memcpy(second, &out.pfp_pmcs[1], sizeof(second));
    assert_int_equal(second[1], 1);
    assert_int_equal(second[2], 0xc0010001); /* the MSR of PERFEVTSEL1 */
}

CASE_WITH(an_unknown_interface_is_refused_with_the_known_ones, .env = "PFMCOMPAT_INTERFACE=2.5")
{
    assert_errno(pfm_create_context(&(pfarg_ctx_t){0}, NULL, NULL, 0), EINVAL);
    assert_logged("2.3 2.4 2.7 2.8");
}
