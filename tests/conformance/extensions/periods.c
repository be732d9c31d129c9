/* The relay changes a thread's own periods, and the service thread's tick must not get in its way.
 */
#include "support.h"

#include <perfmon/pfmcompat.h>

CASE_WITH(thousands_of_first_periods_on_self_lose_no_event, .seconds = 120)
{
    const struct sampler sampler = new_sampler(0, 100, 0);
    pfarg_pmd_t pmd = sampling_pmd(0, 10);

    pmd.reg_value = PERIOD(3);
    pmd.reg_flags = 0;
    program(sampler.fd, EVENT_A, pmd);
    load_and_start(sampler.fd, gettid());
    for (unsigned round = number_from_environment("TEST_SEQUENCES", 3000); round > 0; round--) {
        write_pmd(sampler.fd, pmd);
        cause(EVENT_A, 3 + 6);
        assert_int_equal(pmd_value(sampler.fd, 0), PERIOD(4));
        assert_ok(pfmc_reset(sampler.fd, PFMC_RESET_BUFFER));
    }
    close_sampler(&sampler);
}
