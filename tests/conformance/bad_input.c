/* Bad pointers, missing permissions and exhausted limits give the contract's errno and a remedy. */
#include "frontends.h"
#include "support.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define FEW_DESCRIPTORS 64

static void assert_vectors_fault(int fd, void *pointer, int count)
{
    assert_errno(pfm_write_pmcs(fd, pointer, count), EFAULT);
    assert_errno(pfm_write_pmds(fd, pointer, count), EFAULT);
    assert_errno(pfm_read_pmds(fd, pointer, count), EFAULT);
    assert_errno(pfm_create_evtsets(fd, pointer, count), EFAULT);
    assert_errno(pfm_getinfo_evtsets(fd, pointer, count), EFAULT);
    assert_errno(pfm_delete_evtsets(fd, pointer, count), EFAULT);
}

CASE(null_and_unreadable_pointers_are_efault_in_every_call)
{
    void *const pointers[] = {NULL, (void *)8, (void *)-8L, memory_ending_after(0),
                              memory_ending_after(8)};
    const int fd = counting_context(gettid());

    for (size_t i = 0; i < COUNT_OF(pointers); i++) {
        assert_vectors_fault(fd, pointers[i], 1);
        assert_errno(pfm_load_context(fd, pointers[i]), EFAULT);
        assert_errno(pfm_create_context(pointers[i], NULL, NULL, 0), EFAULT);
        assert_errno(pfm_create_context(&(pfarg_ctx_t){0}, PFM_DFL_SMPL_NAME, pointers[i], 64),
                     EFAULT);
        if (pointers[i] != NULL)
            assert_errno(pfm_start(fd, pointers[i]), EFAULT);
    }
    cause(EVENT_A, 3);
    assert_int_equal(pmd_value(fd, 0), 3);
    close(fd);
}

CASE(a_vector_that_runs_into_a_bad_page_changes_nothing)
{
    pfarg_pmd_t *pmds = memory_ending_after(sizeof(*pmds));
    const int fd = counting_context(gettid());

    assert_ok(pfm_read_pmds(fd, pmds, 1));
    pmds->reg_value = 99;
    assert_vectors_fault(fd, pmds, 4);
    assert_int_equal(pmd_value(fd, 0), 0);
    close(fd);
}

CASE(a_read_only_vector_can_be_written_but_not_read_into)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *zeros = memory_ending_after(page);
    const int fd = counting_context(gettid());

    assert_ok(mprotect(zeros, page, PROT_READ));
    assert_ok(pfm_write_pmds(fd, zeros, 1));
    assert_errno(pfm_read_pmds(fd, zeros, 1), EFAULT);
    assert_errno(pfm_getinfo_evtsets(fd, zeros, 1), EFAULT);
    close(fd);
}

CASE(a_format_name_may_end_at_a_bad_page_but_not_run_into_it)
{
    pfm_dfl_smpl_arg_t format = {.buf_size = 4096};
    char *name = memory_ending_after(sizeof(PFM_DFL_SMPL_NAME));

    memcpy(name, PFM_DFL_SMPL_NAME, sizeof(PFM_DFL_SMPL_NAME));
    close((int)assert_ok(pfm_create_context(&(pfarg_ctx_t){0}, name, &format, sizeof(format))));
    name[strlen(name)] = 'x';
    assert_errno(pfm_create_context(&(pfarg_ctx_t){0}, name, &format, sizeof(format)), EFAULT);
}

static void become_user_at_level_2(void)
{
    need_engine_inside("the engine has pfmrun's rights, not the program's");
    if (paranoid_level() != 2)
        skip_because("kernel.perf_event_paranoid is not 2; the scripted PMU has the other levels");
    become_unprivileged();
}

static int kernel_mode_context(void)
{
    const int fd = new_context(0);

    write_pmc(fd, 0, 0, pmc_counting(EVENT_A) | PMC_KERNEL);
    write_pmd(fd, (pfarg_pmd_t){0});
    return fd;
}

CASE(an_ordinary_user_counts_user_mode_but_is_refused_kernel_mode)
{
    become_user_at_level_2();
    const int fd = kernel_mode_context();

    assert_errno(try_load(fd, gettid()), EPERM);
    assert_errno(try_load(fd, gettid()), EPERM);
    assert_int_equal(logged_lines("perf_event_paranoid is 2"), 1);
    assert_logged("PFMCOMPAT_USER_ONLY=1");

    program_counter(fd, 0, EVENT_A);
    load_and_start(fd, gettid());
    cause(EVENT_A, 5);
    assert_int_equal(pmd_value(fd, 0), 5);
    close(fd);
}

CASE(kernel_mode_refused_on_a_counting_context_leaves_it_counting)
{
    become_user_at_level_2();
    pfarg_pmc_t pmc = {.reg_value = pmc_counting(EVENT_A) | PMC_KERNEL};
    const int fd = counting_context(gettid());

    cause(EVENT_A, 2);
    assert_errno(pfm_write_pmcs(fd, &pmc, 1), EPERM);
    cause(EVENT_A, 3);
    assert_int_equal(pmd_value(fd, 0), 5);
    close(fd);
}

CASE_WITH(user_only_drops_kernel_mode_and_says_so, .env = "PFMCOMPAT_USER_ONLY=1")
{
    become_user_at_level_2();
    const int fd = kernel_mode_context();

    load_and_start(fd, gettid());
    cause(EVENT_A, 5);
    assert_int_equal(pmd_value(fd, 0), 5);
    assert_logged("user mode");
    close(fd);
}

CASE(an_ordinary_user_is_refused_a_whole_cpu)
{
    become_user_at_level_2();
    const int fd = new_context(PFM_FL_SYSTEM_WIDE);

    program_counter(fd, 0, EVENT_FAULTS);
    assert_errno(try_load(fd, pin_to_cpu(0)), EPERM);
    assert_logged("perf_event_paranoid=0");
    close(fd);
}

static void forbid_call(unsigned number, unsigned error)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {COUNT_OF(filter), filter};

    assert_ok(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L));
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0, "there is no seccomp");
}

static void assert_the_filter_is_named(unsigned error)
{
    need_engine_inside("the program's own filter does not bind the engine");
    pfarg_pmc_t pmc = {.reg_value = pmc_counting(EVENT_FAULTS)};

    forbid_call(SYS_perf_event_open, error);
    const int fd = new_context(0);
    write_pmd(fd, (pfarg_pmd_t){0});
    assert_errno(pfm_write_pmcs(fd, &pmc, 1) == 0 ? try_load(fd, gettid()) : -1, EPERM);
    assert_logged("seccomp filter");
    assert_not_logged("perf_event_paranoid");
    close(fd);
}

CASE(a_containers_filter_that_gives_eperm_is_named)
{
    assert_the_filter_is_named(EPERM);
}

CASE(a_containers_filter_that_gives_enosys_is_named)
{
    assert_the_filter_is_named(ENOSYS);
}

CASE(pointers_are_still_checked_where_a_filter_forbids_process_vm_readv)
{
    static pfarg_pmd_t pmd;

    forbid_call(SYS_process_vm_readv, EPERM);
    forbid_call(SYS_process_vm_writev, EPERM);
    const int fd = counting_context(gettid());
    cause(EVENT_A, 3);
    assert_ok(pfm_read_pmds(fd, &pmd, 1));
    assert_int_equal(pmd.reg_value, 3);
    assert_vectors_fault(fd, memory_ending_after(0), 1);
    close(fd);
}

static void set_limit(int resource, rlim_t value)
{
    struct rlimit limit;

    assert_ok(getrlimit(resource, &limit));
    limit.rlim_cur = value;
    assert_ok(setrlimit(resource, &limit));
}

/* False if a call ran out of descriptors. */
static bool sample_if_possible(pid_t target)
{
    pfm_dfl_smpl_arg_t format = {.buf_size = 4096};
    const int fd = pfm_create_context(&(pfarg_ctx_t){0}, PFM_DFL_SMPL_NAME, &format, 64);

    if (fd < 0) {
        assert_errno(fd, EMFILE);
        return false;
    }
    program_sampler(fd, 0, EVENT_A, 10);
    const int loaded = try_load(fd, target);
    if (loaded < 0)
        assert_errno(loaded, EMFILE);
    close(fd);
    return loaded == 0;
}

/* Frees one descriptor after another, so that each step of a creation and a load fails in turn. */
CASE(running_out_of_descriptors_is_emfile_at_any_step)
{
    int held[FEW_DESCRIPTORS] = {0};
    size_t count = 0;

    need_breakpoints();
    struct worker worker = worker_process();
    set_limit(RLIMIT_NOFILE, FEW_DESCRIPTORS);
    while ((held[count] = dup(STDERR_FILENO)) >= 0)
        count++;
    while (!sample_if_possible(worker.tid)) {
        assert_int_not_equal(count, 0);
        close(held[--count]);
    }
    assert_logged("ulimit -n");
    while (count > 0)
        close(held[--count]);
    worker_end(&worker);
}

/* Counts nothing: the point is the slot that it takes. */
static int take_breakpoint(void)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT,
                                   .size = sizeof(attr),
                                   .bp_type = HW_BREAKPOINT_W,
                                   .bp_addr = WATCHED_ADDRESS + 0x100,
                                   .bp_len = 4,
                                   .exclude_kernel = 1};

    return (int)syscall(SYS_perf_event_open, &attr, 0L, -1L, -1L, 0L);
}

CASE(running_out_of_breakpoints_is_ebusy_until_one_is_free)
{
    int held[32];
    size_t count = 0;
    const int fd = new_context(0);

    program_counter(fd, 0, EVENT_A);
    while (count < COUNT_OF(held) && (held[count] = take_breakpoint()) >= 0)
        count++;
    assert_errno(try_load(fd, gettid()), EBUSY);
    assert_logged("no breakpoint is free");
    while (count > 0)
        close(held[--count]);
    load_and_start(fd, gettid());
    cause(EVENT_A, 5);
    assert_int_equal(pmd_value(fd, 0), 5);
    close(fd);
}

CASE(a_large_buffer_samples_with_no_locked_memory_to_spare)
{
    need_engine_inside("the engine has pfmrun's limits, not the program's");
    /* The kernel's allowance for rings is per user, so the case needs an id of its own. */
    become_user(60000 + (uid_t)getpid() % 5000);
    set_limit(RLIMIT_MEMLOCK, 0);
    const struct sampler sampler = running_sampler(gettid(), 0, 100000);

    cause(EVENT_A, 20 * SCENE_PERIOD);
    assert_int_equal(samples_in(&sampler), 20);
    close_sampler(&sampler);
}

CASE(a_buffer_above_the_file_size_limit_is_enomem_and_no_sigxfsz)
{
    need_engine_inside("the engine has pfmrun's limits, not the program's");
    pfm_dfl_smpl_arg_t format = {.buf_size = 1 << 24};

    set_limit(RLIMIT_FSIZE, 1 << 20);
    assert_errno(pfm_create_context(&(pfarg_ctx_t){0}, PFM_DFL_SMPL_NAME, &format, 64), ENOMEM);
    assert_logged("ulimit -f");
}

CASE(running_out_of_threads_is_refused_until_one_is_allowed)
{
    need_engine_inside("the engine has pfmrun's limits, not the program's");
    struct rlimit before;

    become_unprivileged();
    assert_ok(getrlimit(RLIMIT_NPROC, &before));
    set_limit(RLIMIT_NPROC, 0);
    const int fd = counting_context(gettid());
    pfarg_pmd_t sampler = sampling_pmd(0, SCENE_PERIOD);

    assert_errno(pfm_write_pmds(fd, &sampler, 1), ENOMEM);
    assert_logged("thread");
    cause(EVENT_A, 3);
    assert_int_equal(pmd_value(fd, 0), 3);
    set_limit(RLIMIT_NPROC, before.rlim_cur);
    assert_ok(pfm_write_pmds(fd, &sampler, 1));
    close(fd);
}

CASE(the_sysfs_files_can_be_read_where_no_file_may_grow)
{
    struct rlimit usual;
    char version[8] = "";

    assert_ok(getrlimit(RLIMIT_FSIZE, &usual));
    assert_ok(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, usual.rlim_max}));
    FILE *file = fopen("/sys/kernel/perfmon/version", "r");
    assert_ok(setrlimit(RLIMIT_FSIZE, &usual));
    assert_non_null(file);
    assert_int_equal(fread(version, 1, sizeof(version) - 1, file), 5);
    assert_string_equal(version, "2.82\n");
    fclose(file);
}
