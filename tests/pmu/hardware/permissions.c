/* What an ordinary user may count at each level of kernel.perf_event_paranoid. */
#include "real_pmu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define PARANOID      "/proc/sys/kernel/perf_event_paranoid"
#define REMEDY        "perf_event_paranoid="
#define DEFAULT_LEVEL 2
#define HIGHEST_LEVEL 3 /* Debian's own, which forbids everything */

struct attempt {
    uint32_t flags;
    uint64_t select;
    int error;
    long remedy; /* the level that the refusal names */
};

static void count_as_nobody(void *argument)
{
    struct attempt *attempt = argument;

    become_unprivileged();

    const int fd = new_context(attempt->flags);
    attempt->error = try_write_pmc(fd, 0, attempt->select) == 0 ? 0 : errno;
    if (attempt->error == 0) {
        write_pmd(fd, (pfarg_pmd_t){.reg_num = 0});
        attempt->error = error_of_load_and_start(fd, attempt->flags != 0 ? 0 : gettid());
    }
    if (attempt->error == 0) {
        run_instructions(WORK);
        assert_in_range(pmd_value(fd, 0), WORK, WORK + WORK / 10);
    } else {
        assert_last_error_has(REMEDY);
        attempt->remedy = strtol(strstr(pfmc_last_error(), REMEDY) + strlen(REMEDY), NULL, 10);
    }
}

/* The library probes the machine once, so each attempt has a process that has not used it yet. */
static int error_at_level(struct attempt *attempt, int level)
{
    int status = 0;

    change_setting(PARANOID, level);
    waitpid(child_start(count_as_nobody, attempt), &status, 0);
    change_setting(PARANOID, DEFAULT_LEVEL);
    assert_int_equal(status, 0);
    return attempt->error;
}

static void assert_permitted_up_to(int highest, uint32_t flags, uint64_t select)
{
    struct attempt *attempt =
        mmap(NULL, sizeof(*attempt), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    need_lab();
    *attempt = (struct attempt){.flags = flags, .select = select};
    for (int level = -1; level <= HIGHEST_LEVEL; level++) {
        assert_int_equal(error_at_level(attempt, level), level <= highest ? 0 : EPERM);
        if (level > highest)
            assert_int_equal(attempt->remedy, highest);
    }
    munmap(attempt, sizeof(*attempt));
}

HARDWARE_CASE(user_mode_needs_level_2_and_a_refusal_says_so)
{
    assert_permitted_up_to(2, 0, INSTRUCTIONS);
}

HARDWARE_CASE(kernel_mode_needs_level_1_and_a_refusal_says_so)
{
    assert_permitted_up_to(1, 0, INSTRUCTIONS | PMC_KERNEL);
}

HARDWARE_CASE(a_whole_cpu_needs_level_0_and_a_refusal_says_so)
{
    assert_permitted_up_to(0, PFM_FL_SYSTEM_WIDE, INSTRUCTIONS);
}

HARDWARE_CASE_WITH(user_only_drops_kernel_mode_with_a_notice, "PFMCOMPAT_USER_ONLY=1")
{
    need_lab();
    become_unprivileged();

    const int fd = count_myself(INSTRUCTIONS | PMC_KERNEL);
    run_instructions(WORK);
    assert_about(pmd_value(fd, 0), WORK);
    assert_logged("user mode");
    close(fd);
}
