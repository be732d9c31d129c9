/* PEBS and IBS, as they are set up for the "mem" format. */
#include "old_events.h"
#include "scripted.h"

#define EVERY         4096
#define BUFFER_SIZE   65536
#define MEM_LOADS     0x01cd
#define MEM_LOADS_AUX 0x8203
#define L2_LOAD_HIT   (PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L2))

#define MEMORY_CASE(name, event) CASE_WITH(name, .env = "PFMCOMPAT_MAP=RETIRED_INSTRUCTIONS=" event)

static void assert_pmc_refused(int fd, unsigned pmc, uint64_t value, const char *feature)
{
    assert_errno(try_write_pmc(fd, pmc, value), EINVAL);
    assert_last_error_has(feature);
    assert_logged(feature);
}

MODEL_CASE(the_pentium_4s_format_is_refused_even_where_there_is_pebs, "core")
{
    uint64_t argument[16] = {BUFFER_SIZE};

    scripted_use(&SCRIPTED_SKYLAKE);
    assert_errno(pfm_create_context(&(pfarg_ctx_t){0}, "pebs64_p4", argument, sizeof(argument)),
                 EINVAL);
    assert_last_error_has("Pentium 4");
}

static int new_memory_context(void)
{
    pfm_dfl_smpl_arg_t argument = {.buf_size = BUFFER_SIZE};

    return (int)assert_ok(
        pfm_create_context(&(pfarg_ctx_t){0}, PFMC_MEM_SMPL_NAME, &argument, sizeof(argument)));
}

/* Takes a sample on each of `cpus` CPUs, and leaves the events open. */
static int sample_memory(uint64_t select, int cpus)
{
    const int fd = new_memory_context();

    sample_on(fd, 0, select, EVERY);
    load_and_start(fd, gettid());
    for (int cpu = 0; cpu < cpus; cpu++)
        SCRIPTED_RUN(.steps = EVERY, .cpu = cpu, .ip = 0x401000, .address = 0x7000 + cpu,
                     .weight = 42, .data_source = L2_LOAD_HIT);
    assert_ok(pfm_stop(fd));

    pfmc_iter_t entries = pfmc_iter_buffer(pfmc_buffer(fd));
    for (int cpu = 0; cpu < cpus; cpu++) {
        const pfmc_mem_entry_t *sample = (const void *)pfmc_iter_next(&entries);

        assert_non_null(sample);
        assert_int_equal(sample->entry.ip, 0x401000);
        assert_int_equal(sample->address, 0x7000 + cpu);
        assert_int_equal(sample->latency, 42);
        assert_int_equal(sample->operation, PFMC_MEM_OP_LOAD);
        assert_int_equal(sample->level, PFMC_MEM_LEVEL_L2);
        assert_int_equal(sample->flags, PFMC_MEM_HIT);
    }
    assert_null(pfmc_iter_next(&entries));
    return fd;
}

static void assert_opened(unsigned nth, uint32_t type, uint64_t config, unsigned precise_ip)
{
    const struct perf_event_attr *attr = scripted_hardware_event(nth);

    assert_non_null(attr);
    assert_int_equal(attr->type, type);
    assert_int_equal(attr->config, config);
    assert_int_equal(attr->precise_ip, precise_ip);
}

MEMORY_CASE(loads_are_sampled_by_pebs_at_the_highest_precision, "mem-loads")
{
    scripted_use(&SCRIPTED_SKYLAKE)->max_precise_ip = 2;

    const int fd = sample_memory(INSTRUCTIONS, 1);
    assert_opened(0, PERF_TYPE_RAW, MEM_LOADS, 2);
    assert_int_equal(scripted_hardware_event(0)->config1, 30);
    close(fd);
}

MEMORY_CASE(the_auxiliary_event_leads_where_sysfs_lists_it, "mem-loads")
{
    scripted_use(&SCRIPTED_SAPPHIRE_RAPIDS);

    const int fd = sample_memory(INSTRUCTIONS, 1);
    assert_opened(0, PERF_TYPE_RAW, MEM_LOADS_AUX, 0);
    assert_opened(1, PERF_TYPE_RAW, MEM_LOADS, 2);
    close(fd);
}

MEMORY_CASE(each_core_type_samples_with_its_own_code, "mem-stores")
{
    scripted_use(&SCRIPTED_ALDER_LAKE);

    const int fd = sample_memory(INSTRUCTIONS, 2);
    assert_opened(0, PERF_TYPE_RAW, 0x02cd, 2);
    assert_opened(1, SCRIPTED_ATOM_TYPE, 0x06d0, 2);
    close(fd);
}

MEMORY_CASE(loads_are_sampled_on_both_core_types, "mem-loads")
{
    scripted_use(&SCRIPTED_ALDER_LAKE);

    const int fd = sample_memory(INSTRUCTIONS, 2);
    assert_opened(0, PERF_TYPE_RAW, MEM_LOADS_AUX, 0);
    assert_opened(1, PERF_TYPE_RAW, MEM_LOADS, 2);
    assert_opened(2, SCRIPTED_ATOM_TYPE, 0xc0, 0);
    assert_opened(3, SCRIPTED_ATOM_TYPE, 0x05d0, 2);
    close(fd);
}

MEMORY_CASE(ibs_samples_both_modes_with_a_capability, "mem-loads")
{
    scripted_use(&SCRIPTED_ZEN)->capable = true;

    const int fd = sample_memory(INSTRUCTIONS | PMC_KERNEL, 1);
    assert_opened(0, SCRIPTED_IBS_TYPE, 0, 0);
    assert_logged("IBS");
    assert_errno(try_write_pmc(fd, 1, INSTRUCTIONS), EINVAL);
    assert_last_error_has("swfilt");
    close(fd);
}

MEMORY_CASE(ibs_samples_user_mode_through_the_software_filter, "mem-loads")
{
    scripted_use(&SCRIPTED_ZEN);
    scripted_set_file("ibs_op/format/swfilt", "config2:0");

    const int fd = sample_memory(INSTRUCTIONS, 1);
    assert_int_equal(scripted_hardware_event(0)->config2, 1);
    close(fd);
}

MEMORY_CASE(a_guest_without_pebs_refuses_memory_events, "mem-loads")
{
    scripted_use(&SCRIPTED_SKYLAKE)->max_precise_ip = 0;

    const int fd = new_memory_context();
    assert_pmc_refused(fd, 0, INSTRUCTIONS, "neither PEBS nor IBS");
    close(fd);
}
