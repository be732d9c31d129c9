/* A pointer or a descriptor that was good in an earlier call is judged anew in each call. */
#include "support.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static void *new_page(void)
{
    return mmap(NULL, (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                -1, 0);
}

static void protect(void *page, int protection)
{
    assert_ok(mprotect(page, (size_t)getpagesize(), protection));
}

CASE(an_argument_that_was_good_is_efault_once_it_cannot_be_read)
{
    void *zeros = new_page();
    pfarg_load_t *load = new_page();
    const int fd = new_context(0);

    load->load_pid = (uint32_t)gettid();
    close((int)assert_ok(pfm_create_context(zeros, NULL, NULL, 0)));
    memset(zeros, 0, sizeof(pfarg_ctx_t));
    assert_ok(pfm_create_evtsets(fd, zeros, 1));
    assert_ok(pfm_write_pmcs(fd, zeros, 1));
    assert_ok(pfm_write_pmds(fd, zeros, 1));
    assert_ok(pfm_load_context(fd, load));
    assert_ok(pfm_start(fd, zeros));
    assert_ok(pfm_unload_context(fd));
    assert_ok(pfm_read_pmds(fd, zeros, 1));
    assert_ok(pfm_getinfo_evtsets(fd, zeros, 1));

    protect(zeros, PROT_NONE);
    assert_ok(munmap(load, (size_t)getpagesize()));
    assert_errno(pfm_load_context(fd, load), EFAULT);
    assert_errno(pfm_create_context(zeros, NULL, NULL, 0), EFAULT);
    assert_errno(pfm_create_evtsets(fd, zeros, 1), EFAULT);
    assert_errno(pfm_write_pmcs(fd, zeros, 1), EFAULT);
    assert_errno(pfm_write_pmds(fd, zeros, 1), EFAULT);
    assert_errno(pfm_start(fd, zeros), EFAULT);
    assert_errno(pfm_read_pmds(fd, zeros, 1), EFAULT);
    assert_errno(pfm_getinfo_evtsets(fd, zeros, 1), EFAULT);
    close(fd);
}

CASE(a_vector_that_was_filled_is_efault_once_it_is_read_only)
{
    struct worker worker = worker_process();
    pfarg_pmd_t *pmd = new_page();
    pfarg_setinfo_t *info = new_page();
    const int fd = counting_context(worker.tid);

    assert_ok(pfm_read_pmds(fd, pmd, 1));
    assert_ok(pfm_getinfo_evtsets(fd, info, 1));
    protect(pmd, PROT_READ);
    protect(info, PROT_READ);
    assert_errno(pfm_read_pmds(fd, pmd, 1), EFAULT);
    assert_errno(pfm_getinfo_evtsets(fd, info, 1), EFAULT);
    protect(pmd, PROT_READ | PROT_WRITE);
    assert_ok(pfm_read_pmds(fd, pmd, 1));
    close(fd);
    worker_end(&worker);
}

/* Makes every kind of call that a cache could answer. */
static void use(int fd)
{
    const uint64_t before = pmd_value(fd, 0);

    assert_ok(pfm_stop(fd));
    assert_ok(pfm_start(fd, NULL));
    cause(EVENT_A, 3);
    assert_int_equal(pmd_value(fd, 0), before + 3);
}

static void assert_is_no_context(int fd)
{
    assert_errno(pfm_read_pmds(fd, &(pfarg_pmd_t){0}, 1), EBADF);
    assert_errno(pfm_stop(fd), EBADF);
    assert_errno(pfm_start(fd, NULL), EBADF);
    assert_errno(pfm_write_pmds(fd, &(pfarg_pmd_t){0}, 1), EBADF);
    assert_errno(pfm_unload_context(fd), EBADF);
}

/* In each of these cases a second descriptor keeps the context alive. */

CASE(a_number_is_ebadf_after_fclose_and_after_freopen)
{
    for (int reopens = 0; reopens < 2; reopens++) {
        const int fd = counting_context(gettid());
        const int kept = dup(fd);
        use(fd);
        FILE *stream = fdopen(fd, "r");

        use(fd);
        if (reopens)
            assert_non_null(freopen("/dev/null", "r", stream));
        else
            assert_int_equal(fclose(stream), 0);
        assert_is_no_context(fd);
        use(kept);
        if (reopens)
            fclose(stream);
        close(kept);
    }
}

CASE(a_streams_number_is_ebadf_after_closedir_and_after_pclose)
{
    DIR *directory = opendir("/");
    FILE *pipe = popen("exit", "r"); // NOLINT(cert-env33-c): pclose is the subject
    const int numbers[] = {dirfd(directory), fileno(pipe)};
    const int kept = counting_context(gettid());

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        assert_ok(dup2(kept, numbers[i]));
        use(numbers[i]);
    }
    assert_ok(closedir(directory));
    assert_is_no_context(numbers[0]);
    assert_ok(pclose(pipe));
    assert_is_no_context(numbers[1]);
    use(kept);
    close(kept);
}

static void reopen_standard_input(void *unused)
{
    (void)unused;
    close(STDIN_FILENO);
    assert_int_equal(counting_context(gettid()), STDIN_FILENO);

    const int kept = dup(STDIN_FILENO);
    use(STDIN_FILENO);
    assert_non_null(freopen("/dev/null", "r", stdin));
    assert_is_no_context(STDIN_FILENO);
    use(kept);
}

CASE(a_context_at_number_0_is_ebadf_after_stdin_is_reopened)
{
    need_breakpoints();
    assert_child_succeeds(child_start(reopen_standard_input, NULL));
}

CASE(a_number_that_a_raw_system_call_closed_is_ebadf_or_its_new_context)
{
    const int fd = new_context(0);
    const int kept = dup(fd);
    const int other = new_context(0);

    write_pmd(fd, (pfarg_pmd_t){.reg_value = 1});
    write_pmd(other, (pfarg_pmd_t){.reg_value = 2});
    assert_ok(syscall(SYS_dup3, other, fd, 0));
    assert_int_equal(pmd_value(fd, 0), 2);
    assert_ok(syscall(SYS_close, fd));
    assert_int_equal(open("/dev/null", O_RDONLY), fd);
    assert_is_no_context(fd);
    assert_int_equal(pmd_value(kept, 0), 1);
    close(fd);
    close(kept);
    close(other);
}
