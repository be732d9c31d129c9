/* The "mem" format on the kernel's own PEBS and IBS drivers. It needs the lab's --precise. */
#include "real_pmu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define PMUS        "/sys/bus/event_source/devices/"
#define BUFFER_SIZE 65536
#define LATENCY     77

/* No multiple of 16, to which IBS rounds a period down. */
#define EVERY 1000003

/* Mapped to mem-loads. IBS cannot leave out kernel mode on the lab's kernels. */
#define LOADS (SELECT(0xc2) | PMC_KERNEL)

#define MEMORY_CASE(name)                                                                          \
    HARDWARE_CASE_WITH(name, "PFMCOMPAT_MAP=RETIRED_BRANCH_INSTRUCTIONS=mem-loads")

static bool has_ibs(void)
{
    return setting(PMUS "ibs_op/type") > 0;
}

static void need_precise_events(void)
{
    if (!in_lab() || getenv("LAB_PRECISE") == NULL)
        skip_because("it needs the lab's PMU, with --precise");
}

static bool samples_whole_cpus_only(void)
{
    struct utsname system;

    assert_ok(uname(&system));
    return has_ibs() && strncmp(system.release, "6.1.", 4) == 0;
}

static int new_memory_context(uint32_t flags)
{
    pfm_dfl_smpl_arg_t argument = {.buf_size = BUFFER_SIZE};

    need_precise_events();
    return (int)assert_ok(pfm_create_context(&(pfarg_ctx_t){.ctx_flags = flags}, PFMC_MEM_SMPL_NAME,
                                             &argument, sizeof(argument)));
}

/* The event's count in the lab: IBS counts cycles, and Intel's latency event is 0xcd, mask 1. */
static uint64_t lab_events(uint64_t instructions)
{
    return has_ibs() ? instructions * lab_cycles_per_instruction() : instructions * 0xcd01 / 65536;
}

/* The kernel's own work adds a few periods, and their samples have other addresses. */
static void assert_every_period_has_its_sample(uint32_t flags, pid_t target)
{
    const int fd = new_memory_context(flags);
    uint64_t in_work = 0;

    sample_on(fd, 0, LOADS, EVERY);
    count_on(fd, 1, INSTRUCTIONS);
    count_on(fd, 2, INSTRUCTIONS | PMC_KERNEL);
    load_and_start(fd, target);
    run_instructions(WORK);
    assert_ok(pfm_stop(fd));

    const pfm_dfl_smpl_hdr_t *header = pfmc_buffer(fd);
    pfmc_iter_t entries = pfmc_iter_buffer(header);
    for (const pfmc_mem_entry_t *sample; (sample = (const void *)pfmc_iter_next(&entries));) {
        assert_in_range(-sample->entry.last_reset_val, has_ibs() ? EVERY - 30 : EVERY, EVERY);
        assert_int_equal(sample->operation, PFMC_MEM_OP_LOAD);
        assert_int_equal(sample->latency, LATENCY);
        in_work += (int64_t)sample->entry.ip > 0;
    }
    assert_int_equal(header->hdr_lost, 0);
    assert_in_range(header->hdr_count, lab_events(WORK) / EVERY,
                    lab_events(pmd_value(fd, 2)) / EVERY + 1);
    assert_true(in_work > header->hdr_count * 9 / 10);
    assert_in_range(pmd_value(fd, 1), WORK, WORK + WORK / 100);
    close(fd);
}

MEMORY_CASE(a_cpus_loads_are_sampled_beside_core_counters)
{
    assert_every_period_has_its_sample(PFM_FL_SYSTEM_WIDE, 0);
}

MEMORY_CASE(a_threads_loads_are_sampled_where_the_kernel_can)
{
    if (!samples_whole_cpus_only()) {
        assert_every_period_has_its_sample(0, gettid());
        return;
    }

    const int fd = new_memory_context(0);
    sample_on(fd, 0, LOADS, EVERY);
    assert_int_equal(error_of_load_and_start(fd, gettid()), EINVAL);
    assert_last_error_has("only for whole CPUs");
    close(fd);
}

MEMORY_CASE(loads_cannot_be_counted_without_a_period)
{
    const int fd = new_memory_context(PFM_FL_SYSTEM_WIDE);

    count_on(fd, 0, LOADS);
    assert_int_equal(error_of_load_and_start(fd, 0), EINVAL);
    assert_last_error_has("can only be sampled");
    close(fd);
}

/* It prints a line for each sample of its table, and fails where a thread cannot be sampled. */
HARDWARE_CASE(the_example_samples_its_loads)
{
    char line[200];
    unsigned samples = 0;

    need_precise_events();

    FILE *output = popen("exec \"$TEST_MEM_EXAMPLE\" mem-loads", "re"); // NOLINT(cert-env33-c)
    assert_non_null(output);
    while (fgets(line, sizeof(line), output) != NULL)
        samples += strstr(line, "latency 77") != NULL;
    assert_int_equal(pclose(output) == 0, !samples_whole_cpus_only());
    assert_int_equal(samples > 100, !samples_whole_cpus_only());
}
