/*
 * A program gets no more from us than the kernel would give it, though the engine that serves it
 * may run in a process with more rights. These use the version 2 calls alone, to run at each
 * frontend.
 */
#include "stress.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

static void need_rights_to_lose(void)
{
    if (geteuid() != 0 || paranoid_level() < 2)
        skip_because("only root at perf_event_paranoid 2 or more has these rights to give up");
    need_kernel_mode();
    need_system_wide();
}

static int ask_for_kernel_mode(int fd)
{
    pfarg_pmc_t pmc = {.reg_value = EVENT_FAULTS | PMC_USER | PMC_KERNEL | PMC_ENABLE};

    return pfm_write_pmcs(fd, &pmc, 1);
}

static void (*give_up_rights)(void);

struct contexts {
    int counting;
    int system_wide;
};

static void try_with_fewer_rights(void *argument)
{
    const struct contexts *contexts = argument;

    give_up_rights();
    assert_errno(ask_for_kernel_mode(contexts->counting), EPERM);
    assert_errno(try_load(contexts->system_wide, sched_getcpu()), EPERM);
}

static void assert_nothing_is_lent(void (*give_up)(void), bool in_child)
{
    need_rights_to_lose();

    struct contexts contexts = {new_context(0), new_context(PFM_FL_SYSTEM_WIDE)};
    program_counter(contexts.counting, 0, EVENT_FAULTS);
    program_counter(contexts.system_wide, 0, EVENT_FAULTS);
    load_and_start(contexts.counting, gettid());
    give_up_rights = give_up;
    if (in_child)
        assert_child_succeeds(child_start(try_with_fewer_rights, &contexts));
    else
        try_with_fewer_rights(&contexts);
    close(contexts.counting);
    close(contexts.system_wide);
}

CASE(a_program_that_changes_user_loses_its_rights)
{
    assert_nothing_is_lent(become_unprivileged, false);
}

CASE(a_program_that_drops_its_capabilities_loses_its_rights)
{
    assert_nothing_is_lent(drop_capabilities, false);
}

CASE(a_child_that_changes_user_borrows_no_rights)
{
    assert_nothing_is_lent(become_unprivileged, true);
}

CASE(a_child_that_drops_its_capabilities_borrows_no_rights)
{
    assert_nothing_is_lent(drop_capabilities, true);
}

static void probe_user_namespace(void *unused)
{
    (void)unused;
    _exit(unshare(CLONE_NEWUSER) != 0);
}

/* The process has every capability there, and none that counts outside. */
static void enter_user_namespace(void)
{
    assert_ok(unshare(CLONE_NEWUSER));
}

static void try_every_call(void *argument)
{
    const struct contexts *contexts = argument;
    const int fd = contexts->counting;
    pfarg_pmd_t sampler = sampling_pmd(0, 10);
    pfarg_pmd_t another = {.reg_num = 1};

    give_up_rights();
    assert_errno(ask_for_kernel_mode(fd), EPERM);
    assert_errno(pfm_write_pmds(fd, &sampler, 1), EPERM);
    assert_errno(pfm_write_pmds(fd, &another, 1), EPERM);
    assert_errno(try_load(contexts->system_wide, sched_getcpu()), EPERM);

    /* What has been chosen for it, the child may use. */
    write_pmd(fd, (pfarg_pmd_t){0});
    pmd_value(fd, 0);
    assert_ok(pfm_stop(fd));
    assert_ok(pfm_start(fd, NULL));
    assert_ok(pfm_unload_context(fd));
    assert_errno(pfm_create_evtsets(fd, &(pfarg_setdesc_t){.set_id = 1}, 1), EPERM);
    assert_errno(pfm_delete_evtsets(fd, &(pfarg_setdesc_t){0}, 1), EPERM);
    assert_errno(try_load(fd, getppid()), EPERM);
    assert_errno(try_load(fd, gettid()), EPERM);
}

static void assert_no_call_lends_rights(void (*give_up)(void))
{
    need_rights_to_lose();

    struct contexts contexts = {new_context(0), new_context(PFM_FL_SYSTEM_WIDE)};
    assert_ok(ask_for_kernel_mode(contexts.counting));
    write_pmc(contexts.counting, 0, 1, EVENT_CLOCK | PMC_KERNEL | PMC_USER | PMC_ENABLE);
    write_pmd(contexts.counting, (pfarg_pmd_t){0});
    load_and_start(contexts.counting, gettid());
    give_up_rights = give_up;
    assert_child_succeeds(child_start(try_every_call, &contexts));
    close(contexts.counting);
    close(contexts.system_wide);
}

CASE(no_call_that_chooses_events_serves_a_child_with_fewer_rights)
{
    assert_no_call_lends_rights(become_unprivileged);
    assert_no_call_lends_rights(drop_capabilities);
}

CASE(capabilities_in_a_new_user_namespace_are_no_rights)
{
    int status = 0;

    assert_ok(waitpid(child_start(probe_user_namespace, NULL), &status, 0));
    if (status != 0)
        skip_because("this user may not make a user namespace");
    assert_no_call_lends_rights(enter_user_namespace);
}

static void open_by_way_of_the_tree(void *secret)
{
    char path[256];

    become_unprivileged();
    assert_ok(close((int)assert_ok(open("/sys/kernel/perfmon/version", O_RDONLY))));
    for (int ups = 1; ups <= 16; ups++) {
        snprintf(path, sizeof(path), "/sys/kernel/perfmon%.*s%s", 3 * ups,
                 "/../../../../../../../../../../../../../../../..", (const char *)secret);
        assert_int_equal(open(path, O_RDONLY), -1);
    }
}

CASE(a_path_cannot_climb_out_of_the_perfmon_tree)
{
    char secret[] = "/tmp/pfm-stress-XXXXXX";

    if (geteuid() != 0)
        skip_because("only root can become another user");
    close((int)assert_ok(mkstemp(secret)));

    const pid_t child = child_start(open_by_way_of_the_tree, secret);
    WAIT_UNTIL(thread_state(child) == 'Z');
    unlink(secret);
    assert_child_succeeds(child);
}

CASE(no_mapping_lets_the_program_write_to_the_buffer)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 10);
    const size_t size = sampler.header->hdr_buf_size;
    void *shared = mmap(NULL, size, PROT_READ, MAP_SHARED, sampler.fd, 0);
    pfm_dfl_smpl_hdr_t *copy = mmap(NULL, size, PROT_READ, MAP_PRIVATE, sampler.fd, 0);

    assert_ok(shared);
    assert_ok(copy);
    assert_true(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, sampler.fd, 0) == MAP_FAILED);
    assert_errno(mprotect(shared, size, PROT_READ | PROT_WRITE), EACCES);
    assert_int_equal(madvise(shared, size, MADV_REMOVE), -1);
    assert_ok(mprotect(copy, size, PROT_READ | PROT_WRITE));
    copy->hdr_cur_offs = copy->hdr_count = UINT64_MAX / 2;

    cause(EVENT_A, UINT64_C(3) * SCENE_PERIOD);
    assert_int_equal(samples_in(&sampler), 3);
    munmap(shared, size);
    munmap(copy, size);
    close_sampler(&sampler);
}
