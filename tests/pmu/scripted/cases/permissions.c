/* Ubuntu's level of kernel.perf_event_paranoid, and CAP_PERFMON. The lab has the other levels. */
#include "old_events.h"
#include "scripted.h"

#define PERMITTED NULL

/* `remedy` is a part of the explanation. */
static void try_counting(uint32_t flags, uint64_t select, uint64_t expected, const char *remedy)
{
    const int fd = new_context(flags);
    const pid_t target = (flags & PFM_FL_SYSTEM_WIDE) != 0 ? 0 : gettid();
    int error = try_write_pmc(fd, 0, select) == 0 ? 0 : errno;

    if (error == 0) {
        write_pmd(fd, (pfarg_pmd_t){.reg_num = 0});
        error = error_of_load_and_start(fd, target);
    }
    if (remedy == PERMITTED) {
        assert_int_equal(error, 0);
        SCRIPTED_RUN(.steps = 1000);
        SCRIPTED_RUN(.steps = 77, .in_kernel = true);
        assert_int_equal(pmd_value(fd, 0), expected);
    } else {
        assert_int_equal(error, EPERM);
        assert_last_error_has(remedy);
    }
    close(fd);
}

static void try_level(int level, bool capable, const char *user, const char *kernel,
                      const char *system_wide)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_SKYLAKE);

    machine->paranoid = level;
    machine->capable = capable;
    try_counting(0, INSTRUCTIONS, 1000, user);
    try_counting(0, INSTRUCTIONS | PMC_KERNEL, 1077, kernel);
    try_counting(PFM_FL_SYSTEM_WIDE, INSTRUCTIONS, 1000, system_wide);
}

UNMAPPED_CASE(paranoid_4_forbids_all)
{
    try_level(4, false, "perf_event_paranoid=2", "perf_event_paranoid is 4",
              "perf_event_paranoid is 4");
}

UNMAPPED_CASE(paranoid_3_does_not_offer_cap_perfmon_as_a_remedy)
{
    try_level(3, true, "CAP_SYS_ADMIN", "CAP_SYS_ADMIN", "CAP_SYS_ADMIN");
    assert_not_logged("CAP_PERFMON");
}

UNMAPPED_CASE(a_capability_overrides_the_level)
{
    try_level(2, true, PERMITTED, PERMITTED, PERMITTED);
}

CASE_WITH(user_only_keeps_kernel_mode_where_it_is_permitted,
          .env = "PFMCOMPAT_MAP= PFMCOMPAT_USER_ONLY=1")
{
    scripted_use(&SCRIPTED_SKYLAKE)->paranoid = 1;
    try_counting(0, INSTRUCTIONS | PMC_KERNEL, 1077, PERMITTED);
    assert_int_equal(logged_lines(""), 0);
}
