/* How a linked program learns the reason for a refusal. */
#include "support.h"

#include <perfmon/pfmcompat.h>
#include <string.h>

CASE_WITH(quiet_prints_nothing_and_the_last_error_still_explains, .env = "PFMCOMPAT_LOG=quiet")
{
    assert_errno(pfm_create_context(&(pfarg_ctx_t){0}, "pebs", NULL, 0), EINVAL);
    assert_non_null(strstr(pfmc_last_error(), "pebs"));
    assert_not_logged("");
}

CASE(the_last_error_explains_a_refusal_of_kernel_mode_each_time)
{
    if (paranoid_level() != 2)
        skip_because("kernel.perf_event_paranoid is not 2; the scripted PMU has the other levels");
    become_unprivileged();
    const int fd = new_context(0);

    write_pmc(fd, 0, 0, pmc_counting(EVENT_A) | PMC_KERNEL);
    write_pmd(fd, (pfarg_pmd_t){0});
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_errno(try_load(fd, gettid()), EPERM);
        assert_non_null(strstr(pfmc_last_error(), "kernel mode"));
    }
    close(fd);
}

/* pfmrun refuses a bad setting before it starts the program, so only a linked program gets here. */
CASE_WITH(a_bad_setting_is_an_error_that_names_it, .env = "PFMCOMPAT_MODE=relax")
{
    assert_errno(pfm_create_context(&(pfarg_ctx_t){0}, NULL, NULL, 0), EINVAL);
    assert_logged("PFMCOMPAT_MODE=relax ");
}
