/* Each limit holds at its edge, and what lies past it is refused without taking memory. */
#include "scratch.h"
#include "stress.h"

#include <fcntl.h>
#include <limits.h>
#include <perfmon/pfmcompat.h>
#include <perfmon/pfmlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define MEBIBYTE (UINT64_C(1) << 20)
#define GIBIBYTE (UINT64_C(1) << 30)

static uint64_t slowest_ns;

#define assert_refused(call, error, reason)                                                        \
    do {                                                                                           \
        const uint64_t bytes = resident_bytes();                                                   \
        const uint64_t start = thread_cpu_ns();                                                    \
        assert_errno(call, error);                                                                 \
        note_time(thread_cpu_ns() - start);                                                        \
        assert_non_null(strstr(pfmc_last_error(), reason));                                        \
        assert_true(resident_bytes() < bytes + 2 * MEBIBYTE);                                      \
    } while (false)

static void note_time(uint64_t ns)
{
    slowest_ns = ns > slowest_ns ? ns : slowest_ns;
}

static int capped_context(uint32_t flags)
{
    const int fd = new_context(flags);

    cap_memory(32 * MEBIBYTE);
    return fd;
}

static void finish(int fd)
{
    figure("the slowest refusal took %lu us of CPU", slowest_ns / 1000);
    close(fd);
}

static int create_with_buffer(uint64_t size)
{
    pfm_dfl_smpl_arg_t format = {.buf_size = size};

    return pfm_create_context(&(pfarg_ctx_t){0}, PFM_DFL_SMPL_NAME, &format, sizeof(format));
}

CASE(a_buffer_past_the_limit_or_the_cap_is_refused)
{
    const uint64_t sizes[] = {GIBIBYTE + 1, UINT64_C(1) << 40, INT64_MAX, UINT64_MAX};
    const int fd = capped_context(0);

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const pfm_dfl_smpl_arg_t format = {.buf_size = sizes[i]};
        assert_refused(create_with_buffer(sizes[i]), ENOMEM, "1 GiB");
        assert_refused(pfmc_set_buffer(fd, "mem", &format, sizeof(format)), ENOMEM, "1 GiB");
    }
    if (!IS_SANITIZED)
        assert_refused(create_with_buffer(GIBIBYTE), ENOMEM, "ulimit -v");
    close((int)assert_ok(create_with_buffer(MEBIBYTE)));
    finish(fd);
}

CASE(the_largest_buffer_costs_only_what_is_used)
{
    close(new_context(0));

    const uint64_t bytes = resident_bytes();
    const int fd = (int)assert_ok(create_with_buffer(GIBIBYTE));
    const struct sampler sampler = {fd, map_buffer(fd, GIBIBYTE)};
    program_sampler(fd, 0, EVENT_A, 1);
    load_and_start(fd, gettid());
    cause(EVENT_A, 100);
    assert_int_equal(samples_in(&sampler), 100);
    assert_true(resident_bytes() < bytes + 16 * MEBIBYTE); /* the ring has 8 */
    close_sampler(&sampler);
}

CASE(a_set_past_the_limit_is_refused)
{
    const int fd = capped_context(0);

    for (unsigned set = 1; set < 4096; set++)
        create_set(fd, set * 16, 0, 0);
    assert_refused(pfm_create_evtsets(fd, &(pfarg_setdesc_t){.set_id = 1}, 1), ENOSPC, "4096");
    create_set(fd, 16, 0, 0);
    assert_ok(pfm_delete_evtsets(fd, &(pfarg_setdesc_t){.set_id = 16}, 1));
    create_set(fd, 1, 0, 0);
    finish(fd);
}

CASE(a_vector_past_the_limit_is_refused_unread)
{
    pfarg_pmd_t *unreadable = memory_ending_after(0);
    const int strict = new_context(0);
    const int relaxed = capped_context(PFMC_FL_RELAXED);

    assert_refused(pfm_write_pmds(strict, unreadable, 4096 / sizeof(*unreadable) + 1), E2BIG,
                   "4096");
    assert_refused(pfm_read_pmds(strict, unreadable, 65536), E2BIG, "4096");
    assert_refused(pfm_write_pmds(relaxed, unreadable, 65537), E2BIG, "65536");
    assert_refused(pfm_read_pmds(relaxed, unreadable, 10000000), E2BIG, "65536");
    assert_refused(pfm_read_pmds(relaxed, unreadable, INT_MAX), EINVAL, "elements");
    close(strict);
    finish(relaxed);
}

CASE(an_event_name_past_the_limit_is_refused_uncopied)
{
    const size_t size = 16 * MEBIBYTE;
    char *name = memset(memory_ending_after(size), 'x', size - 1);
    pfmlib_event_t event;
    unsigned index = 0;

    assert_int_equal(pfm_initialize(), PFMLIB_SUCCESS);
    cap_memory(MEBIBYTE);
    assert_int_not_equal(pfm_find_event(name, &index), PFMLIB_SUCCESS);
    assert_int_not_equal(pfm_find_full_event(name, &event), PFMLIB_SUCCESS);
    assert_non_null(strstr(pfmc_last_error(), "4096"));
}

CASE(a_ctl_line_past_the_limit_is_refused_and_not_kept)
{
    static char piece[64 << 10];
    struct rusage usage;
    int status = 0;

    need_pfmfs();
    scratch_enter();
    cap_memory(GIBIBYTE); /* pfmfs inherits it, and reserves much for each thread */

    const pid_t daemon = pfmfs_start();
    assert_ok(mkdir(SCRATCH_MOUNT "/ctx/test", 0700));

    const int ctl = (int)assert_ok(open(SCRATCH_MOUNT "/ctx/test/ctl", O_WRONLY));
    memset(piece, ' ', sizeof(piece));
    assert_ok(write(ctl, piece, 4096));
    assert_errno(write(ctl, piece, 1), E2BIG);
    for (uint64_t sent = 0; sent < 64 * MEBIBYTE; sent += sizeof(piece))
        assert_errno(write(ctl, piece, sizeof(piece)), E2BIG);
    assert_errno(write(ctl, "\n", 1), E2BIG);
    assert_ok(write(ctl, "restart\n", 8));
    close(ctl);

    assert_ok(kill(daemon, SIGTERM));
    assert_ok(wait4(daemon, &status, 0, &usage));
    assert_int_equal(status, 0);
    assert_ok(rmdir(SCRATCH_MOUNT));
    scratch_leave();
    figure("pfmfs held at most %ld KiB while it refused a line of 64 MiB", usage.ru_maxrss);
    assert_true(IS_SANITIZED || usage.ru_maxrss < 32 << 10);
}

CASE(a_warning_past_the_file_size_limit_raises_no_signal)
{
    const int fd = new_context(0);
    struct rlimit limit;

    assert_ok(getrlimit(RLIMIT_FSIZE, &limit));
    assert_ok(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, limit.rlim_max}));
    const int result = pfm_write_pmcs(fd, &(pfarg_pmc_t){.reg_num = 200}, 1);
    assert_ok(setrlimit(RLIMIT_FSIZE, &limit));
    assert_int_equal(result, -1);
    assert_not_logged("PMC 200");
    close(fd);
}
