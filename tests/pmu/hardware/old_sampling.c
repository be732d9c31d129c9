/* IBS, PEBS and branch records through the old registers, on a lab that has them (--precise). */
#include "real_pmu.h"

#include <fcntl.h>
#include <perfmon/perfmon_pebs_smpl.h>
#include <sys/mman.h>
#include <unistd.h>

#define pfm_pebs_core_smpl_entry_t core_entry_again
#include <perfmon/perfmon_pebs_core_smpl.h>
#undef pfm_pebs_core_smpl_entry_t

#define DEVICES "/sys/bus/event_source/devices/"
#define CORE    "PFMCOMPAT_PMU=core"
#define NEHALEM "PFMCOMPAT_PMU=nehalem"

#define ROUNDS      100000 /* of 50 instructions, in loads() */
#define LAB_LATENCY 77
#define BUFFER_SIZE 65536

#define IBS_PERIOD    100016 /* no multiple of a round, so that the addresses differ */
#define FETCH_PERIOD  77008  /* or each fetch might fall in the interrupt of an op */
#define OP_CONTROL    (BIT(17) | BIT(19) | IBS_PERIOD >> 4)
#define OP_VALID      BIT(18)
#define FETCH         (BIT(48) | FETCH_PERIOD >> 4)
#define FETCH_VALID   BIT(49)
#define MISSED_LOAD   (BIT(0) | BIT(7) | BIT(17) | BIT(18) | (uint64_t)LAB_LATENCY << 32)
#define OLD_BRANCHES  SELECT(0x04c4)
#define LOAD_LATENCY  SELECT(0x100b)
#define LBR_PMDS      (UINT64_MAX << 31)
#define BRANCH_PERIOD 48001
#define NOT_KERNEL    0x1
#define ALL_KINDS     0x1fc

static long cell;

/* EAX counts the rounds down, and EDI is the address of the load in each. */
static __attribute__((noinline)) void loads(void *unused)
{
    unsigned long rounds = ROUNDS;

    (void)unused;
    __asm__ volatile("1: mov (%1), %%edx\n .rept 47\n nop\n .endr\n dec %0\n jnz 1b"
                     : "+a"(rounds)
                     : "D"(&cell)
                     : "edx", "cc", "memory");
}

static bool is_in_loads(uint64_t address)
{
    return address - (uintptr_t)loads < INSTRUCTIONS_CODE_SIZE;
}

static void stop_and_load(void *unused)
{
    raise(SIGSTOP);
    loads(unused);
}

static pid_t stopped_child(void)
{
    const pid_t child = child_start(stop_and_load, NULL);

    WAIT_UNTIL(thread_state(child) == 'T');
    return child;
}

static void run_worker(int fd, void (*work)(void *))
{
    struct worker child = worker_process();

    load_and_start(fd, child.tid);
    worker_call(&child, work, NULL);
    assert_ok(pfm_stop(fd));
    worker_end(&child);
}

static uint32_t next_type(int fd, pfarg_msg_t *message)
{
    assert_int_equal(read(fd, message, sizeof(*message)), sizeof(*message));
    return message->type;
}

static bool has_ibs(void)
{
    return setting(DEVICES "ibs_op/type") > 0;
}

static bool has_pebs(void)
{
    return !has_ibs() && (setting(DEVICES "cpu/caps/max_precise") > 0 ||
                          setting(DEVICES "cpu_core/caps/max_precise") > 0);
}

static bool has_branch_records(void)
{
    return setting(DEVICES "cpu/caps/branches") > 0 ||
           setting(DEVICES "cpu_core/caps/branches") > 0;
}

static void need(bool is_present, const char *reason)
{
    need_lab();
    if (!is_present)
        skip_because(reason);
}

#define NEED_IBS()  need(has_ibs(), "this lab has no IBS")
#define NEED_PEBS() need(has_pebs(), "this lab has no PEBS")
/* Without --precise the kernel announces branch records, and the model keeps none. */
#define NEED_LBR() need(has_pebs() && has_branch_records(), "this lab has no branch records")

static void program_ibs(int fd, unsigned pmc, uint64_t control, unsigned pmd, unsigned values)
{
    write_pmc(fd, 0, pmc, control);
    write_pmd(fd, (pfarg_pmd_t){.reg_num = (uint16_t)pmd,
                                .reg_flags = PFM_REGFL_OVFL_NOTIFY,
                                .reg_smpl_pmds = {(BIT(values) - 1) << pmd}});
}

struct tally {
    uint64_t samples;
    uint64_t in_loop;
};

/*
 * IBS samples kernel mode too, so the instructions of both modes, on PMD0, are the upper bound. The
 * kernel starts and stops the two PMUs in turn, which may add up to a period.
 */
static void assert_tally(int fd, struct tally tally, uint64_t period)
{
    const uint64_t due = (uint64_t)ROUNDS * INSTRUCTIONS_PER_ROUND / period;

    assert_in_range(tally.samples, due, pmd_value(fd, 0) / period + 1);
    assert_in_range(tally.in_loop, due * 3 / 4, tally.samples);
}

static int with_instructions(int fd)
{
    count_on(fd, 0, INSTRUCTIONS | PMC_KERNEL);
    return fd;
}

static void assert_op(const uint64_t *values, uint64_t ip)
{
    assert_int_equal(values[0], OP_CONTROL | OP_VALID);
    assert_int_equal(values[1], ip);
    assert_int_equal(values[3], 3); /* memory */
    assert_int_equal(values[4], MISSED_LOAD);
    assert_int_equal(values[5], (uintptr_t)&cell);
    assert_int_equal(values[6] % 4096, (uintptr_t)&cell % 4096);
}

static void assert_fetch(const uint64_t *values, uint64_t ip)
{
    assert_int_equal(values[0] & (FETCH_VALID | BIT(48) | 0xffff), FETCH | FETCH_VALID);
    assert_int_equal(values[0] >> 32 & 0xffff, LAB_LATENCY);
    assert_int_equal(values[1], ip);
    assert_int_equal(values[2] % 4096, ip % 4096);
}

static void sample_both_units(unsigned fetch_pmc, unsigned fetch_pmd)
{
    const unsigned op_pmd = fetch_pmd + 3;
    const int fd = with_instructions(new_sampling_context(0, BUFFER_SIZE));
    const volatile pfm_dfl_smpl_hdr_t *header = map_buffer(fd, BUFFER_SIZE);
    const pfm_dfl_smpl_entry_t *entry = entry_at(header, 0, 0);
    struct tally tallies[2] = {{0}};

    program_ibs(fd, fetch_pmc, FETCH, fetch_pmd, 3);
    program_ibs(fd, fetch_pmc + 1, OP_CONTROL, op_pmd, 7);
    run_worker(fd, loads);
    for (uint64_t i = 0; i < header->hdr_count; i++) {
        const bool is_op = entry->ovfl_pmd == op_pmd;

        assert_int_equal(entry->ovfl_pmd, is_op ? op_pmd : fetch_pmd);
        if (is_in_loads(entry->ip)) {
            (is_op ? assert_op : assert_fetch)(values_of(entry), entry->ip);
            tallies[is_op].in_loop++;
        }
        tallies[is_op].samples++;
        entry = (const void *)(values_of(entry) + (is_op ? 7 : 3));
    }
    assert_tally(fd, tallies[false], FETCH_PERIOD);
    assert_tally(fd, tallies[true], IBS_PERIOD);
    assert_int_equal(header->hdr_lost, 0);
    unmap_buffer(header);
    close(fd);
}

HARDWARE_CASE(ibs_fills_a_buffer_under_the_numbers_of_family_10h)
{
    NEED_IBS();
    sample_both_units(4, 4);
}

HARDWARE_CASE(ibs_fills_a_buffer_under_the_numbers_of_libpfm_3_10)
{
    NEED_IBS();
    sample_both_units(6, 6);
}

static struct tally ops;

static void take_op(int fd, const pfarg_msg_t *message)
{
    pfarg_pmd_t pmds[7];
    uint64_t values[7];

    for (unsigned i = 0; i < 7; i++)
        pmds[i] = (pfarg_pmd_t){.reg_num = (uint16_t)(7 + i)};
    assert_ok(pfm_read_pmds(fd, pmds, 7));
    for (unsigned i = 0; i < 7; i++)
        values[i] = pmds[i].reg_value;
    assert_int_equal(message->pfm_ovfl_msg.msg_ovfl_pmds[0], BIT(7));
    if (is_in_loads(message->pfm_ovfl_msg.msg_ovfl_ip)) {
        assert_op(values, message->pfm_ovfl_msg.msg_ovfl_ip);
        ops.in_loop++;
    }
    ops.samples++;
    assert_ok(pfm_restart(fd));
}

static void on_op(int signal, siginfo_t *info, void *state)
{
    pfarg_msg_t message;

    (void)signal, (void)state;
    assert_int_equal(next_type(info->si_fd, &message), PFM_MSG_OVFL);
    take_op(info->si_fd, &message);
}

HARDWARE_CASE(a_handler_reads_each_ibs_sample_from_the_pmds)
{
    NEED_IBS();

    const int fd = with_instructions(new_context(0));
    program_ibs(fd, 5, OP_CONTROL, 7, 7);
    handle_signal(SIGIO, on_op);
    request_signal(fd, gettid(), SIGIO);
    load_and_start(fd, gettid());
    loads(NULL);
    assert_ok(pfm_stop(fd));
    assert_tally(fd, ops, IBS_PERIOD);
    close(fd);
}

HARDWARE_CASE(each_late_ibs_overflow_keeps_its_own_registers)
{
    NEED_IBS();

    const pid_t child = stopped_child();
    const int fd = with_instructions(new_context(PFM_FL_NOTIFY_BLOCK));
    pfarg_msg_t message;

    program_ibs(fd, 5, OP_CONTROL, 7, 7);
    load_and_start(fd, child);
    assert_ok(kill(child, SIGCONT));
    while (next_type(fd, &message) == PFM_MSG_OVFL)
        take_op(fd, &message);
    assert_tally(fd, ops, IBS_PERIOD);
    assert_child_succeeds(child);
    close(fd);
}

HARDWARE_CASE(a_counter_counts_on_beside_ibs)
{
    NEED_IBS();

    const int fd = new_sampling_context(0, BUFFER_SIZE);
    count_on(fd, 0, BRANCHES);
    program_ibs(fd, 5, OP_CONTROL, 7, 7);
    run_worker(fd, loads);
    assert_in_range(pmd_value(fd, 0), ROUNDS, ROUNDS + 200);
    close(fd);
}

HARDWARE_CASE(ibs_that_cannot_sample_as_written_is_refused)
{
    NEED_IBS();

    const int fd = new_sampling_context(0, HEADER_SIZE + min_buffer_space());
    pfarg_pmd_t control = {.reg_num = 7, .reg_smpl_pmds = {0x7f << 7}};

    assert_errno(try_write_pmc(fd, 5, BIT(17)), EINVAL);
    assert_errno(pfm_write_pmds(fd, &control, 1), EINVAL); /* no entry would fit */
    write_pmc(fd, 0, 5, OP_CONTROL);
    write_pmd(fd, (pfarg_pmd_t){.reg_num = 8});
    assert_errno(try_load(fd, gettid()), EINVAL); /* PMD7 is not written */
    program_ibs(fd, 5, OP_CONTROL, 7, 1);
    program_ibs(fd, 7, OP_CONTROL, 9, 1);
    assert_errno(try_load(fd, gettid()), EINVAL); /* both numberings */
    write_pmc(fd, 0, 7, 0);
    assert_ok(try_load(fd, gettid()));
    close(fd);
}

static const void *map_pebs(int fd)
{
    const void *header = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, fd, 0);

    assert_true(header != MAP_FAILED);
    return header;
}

static void program_pebs(int fd, unsigned pmd, uint64_t select, uint64_t period, uint64_t enable)
{
    pfarg_pmc_t pmc = {
        .reg_num = (uint16_t)pmd, .reg_flags = PFM_REGFL_NO_EMUL64, .reg_value = select};
    pfarg_pmd_t counter = sampling_pmd(pmd, period);

    assert_ok(pfm_write_pmcs(fd, &pmc, 1));
    write_pmc(fd, 0, 17, enable);
    counter.reg_short_reset = 0; /* the buffer's argument has the period */
    write_pmd(fd, counter);
}

HARDWARE_CASE_WITH(pebs_core_notifies_at_its_threshold_and_loses_no_record, CORE)
{
    NEED_PEBS();

    const uint64_t period = 100000;
    pfm_pebs_core_smpl_arg_t argument = {
        .cnt_reset = PERIOD(period) & (BIT(40) - 1), .buf_size = BUFFER_SIZE, .intr_thres = 8};
    const pid_t child = stopped_child();
    const int fd =
        (int)assert_ok(pfm_create_context(&(pfarg_ctx_t){.ctx_flags = PFM_FL_NOTIFY_BLOCK},
                                          "pebs_core", &argument, sizeof(argument)));
    const pfm_pebs_core_smpl_hdr_t *header = map_pebs(fd);
    const pfm_pebs_core_smpl_entry_t *entries =
        (const void *)((const char *)(header + 1) + header->start_offs);
    uint64_t records = 0;
    uint64_t rounds_left = ROUNDS;

    assert_int_equal(header->version, PFM_PEBS_CORE_SMPL_VERSION);
    assert_int_equal(header->buf_size, BUFFER_SIZE);
    program_pebs(fd, 0, INSTRUCTIONS, period, 1);
    load_and_start(fd, child);
    assert_ok(kill(child, SIGCONT));
    for (bool is_full = true; is_full;) {
        is_full = next_type(fd, &(pfarg_msg_t){0}) == PFM_MSG_OVFL;

        const uint64_t count =
            (header->ds.pebs_index - header->ds.pebs_buf_base) / sizeof(*entries);
        assert_int_equal(count, is_full ? 8 : 2);
        for (const pfm_pebs_core_smpl_entry_t *entry = entries; entry < entries + count; entry++) {
            assert_true(is_in_loads(entry->ip));
            assert_int_equal(entry->edi, (uintptr_t)&cell);
            assert_int_equal(entry->eflags & 0x22a, 0x202);
            if (records++ > 0)
                assert_int_equal(rounds_left - entry->eax, period / INSTRUCTIONS_PER_ROUND);
            rounds_left = entry->eax;
        }
        if (is_full)
            assert_ok(pfm_restart(fd));
    }
    assert_int_equal(header->overflows, 6);
    assert_child_succeeds(child);
    munmap((void *)header, BUFFER_SIZE);
    close(fd);
}

static int new_pebs_context(unsigned pmd, uint64_t period)
{
    pfm_pebs_smpl_arg_t argument = {.buf_size = BUFFER_SIZE};

    argument.cnt_reset[pmd] = PERIOD(period);
    return pfm_create_context(&(pfarg_ctx_t){0}, "pebs", &argument, sizeof(argument));
}

HARDWARE_CASE_WITH(pebs_has_the_short_entries_on_core_2, CORE)
{
    NEED_PEBS();

    const int fd = (int)assert_ok(new_pebs_context(0, 500000));
    const pfm_pebs_smpl_hdr_t *header = map_pebs(fd);
    const pfm_pebs_core_smpl_entry_t *entries = (const void *)(header + 1);

    program_pebs(fd, 0, INSTRUCTIONS, 500000, 1);
    run_worker(fd, loads);
    assert_int_equal(header->entry_size, sizeof(*entries));
    assert_int_equal(header->count, 10);
    assert_int_equal(entries[0].eax - entries[9].eax, 9 * 500000 / INSTRUCTIONS_PER_ROUND);
    munmap((void *)header, BUFFER_SIZE);
    close(fd);
}

HARDWARE_CASE_WITH(pebs_gives_a_loads_address_source_and_latency, NEHALEM)
{
    NEED_PEBS();

    /* The lab counts mem-loads, event 0xcd with mask 1, at this rate. */
    const uint64_t events = (uint64_t)ROUNDS * INSTRUCTIONS_PER_ROUND * 0xcd01 / 65536;
    const int fd = (int)assert_ok(new_pebs_context(2, 100000));
    const pfm_pebs_smpl_hdr_t *header = map_pebs(fd);
    const pfm_pebs_nhm_smpl_entry_t *entries = (const void *)(header + 1);

    program_pebs(fd, 2, LOAD_LATENCY, 100000, BIT(2) | BIT(34));
    assert_errno(try_load(fd, gettid()), EINVAL); /* no threshold */
    write_pmc(fd, 0, 18, 40);
    run_worker(fd, loads);
    assert_int_equal(header->entry_size, sizeof(*entries));
    assert_int_equal(header->count, events / 100000);
    for (const pfm_pebs_nhm_smpl_entry_t *entry = entries; entry < entries + header->count;
         entry++) {
        assert_true(is_in_loads(entry->ip));
        assert_int_equal(entry->ia32_perf_global_status, BIT(2));
        assert_int_equal(entry->daddr, (uintptr_t)&cell);
        assert_int_equal(entry->dsrc_enc, 4); /* L3, with no snoop */
        assert_int_equal(entry->latency, LAB_LATENCY);
    }
    munmap((void *)header, BUFFER_SIZE);
    close(fd);
}

HARDWARE_CASE_WITH(a_pebs_buffer_refuses_samples_that_are_not_precise, NEHALEM)
{
    NEED_PEBS();

    const int fd = (int)assert_ok(new_pebs_context(0, 100000));
    program_pebs(fd, 0, INSTRUCTIONS, 100000, 0);
    assert_errno(try_load(fd, gettid()), EINVAL);
    write_pmc(fd, 0, 17, 1);
    assert_ok(try_load(fd, gettid()));
    close(fd);
}

/* Each round takes a call, a return, a jump, an indirect jump and a conditional branch. */
extern const char at_call[], after_call[], callee[], at_jump[], at_indirect[], at_loop[];

static __attribute__((noinline, used)) void branches(void *unused)
{
    unsigned long rounds = ROUNDS;

    (void)unused;
    __asm__ volatile("jmp at_call\n callee: ret\n"
                     "at_call: call callee\n after_call: nop\n at_jump: jmp at_indirect\n nop\n"
                     "at_indirect: jmp *%1\n nop\n at_loop: dec %0\n jnz at_call"
                     : "+a"(rounds)
                     : "D"(at_loop)
                     : "cc", "memory");
}

static void program_lbr(int fd, uint64_t filter)
{
    pfarg_pmd_t counter = sampling_pmd(0, BRANCH_PERIOD);

    counter.reg_smpl_pmds[0] = LBR_PMDS;
    counter.reg_reset_pmds[0] = LBR_PMDS << 1;
    write_pmc(fd, 0, 0, OLD_BRANCHES);
    write_pmc(fd, 0, 30, filter);
    write_pmd(fd, counter);
}

/* Checks the records from the oldest on against the round's, and returns their number. */
static unsigned check_stack(const uint64_t *values, uint64_t kinds)
{
    const struct {
        uint64_t kind, from, to;
    } round[] = {
        {0x08, (uintptr_t)at_call, (uintptr_t)callee},
        {0x20, (uintptr_t)callee, (uintptr_t)after_call},
        {0x80, (uintptr_t)at_jump, (uintptr_t)at_indirect},
        {0x40, (uintptr_t)at_indirect | BIT(63), (uintptr_t)at_loop}, /* mispredicted */
        {0x04, (uintptr_t)at_loop + (sizeof(long) == 8 ? 3 : 1), (uintptr_t)at_call},
    };
    unsigned records = 0;
    size_t step = 0;

    for (uint64_t age = 1; age <= 16; age++) {
        const uint64_t *record = values + 1 + 2 * ((values[0] + age) % 16);

        if (record[0] == 0 && records == 0)
            continue;
        while (records == 0 && step < COUNT_OF(round) && round[step].from != record[0])
            step++;
        while ((round[step % COUNT_OF(round)].kind & kinds) == 0)
            step++;
        assert_int_equal(record[0], round[step % COUNT_OF(round)].from);
        assert_int_equal(record[1], round[step++ % COUNT_OF(round)].to);
        records++;
    }
    return records;
}

static void sample_branches(uint64_t kinds, unsigned least_records)
{
    const int fd = new_sampling_context(0, BUFFER_SIZE);
    const volatile pfm_dfl_smpl_hdr_t *header = map_buffer(fd, BUFFER_SIZE);

    program_lbr(fd, NOT_KERNEL | (ALL_KINDS & ~kinds));
    run_worker(fd, branches);
    assert_int_equal(header->hdr_count, 5 * ROUNDS / BRANCH_PERIOD);
    for (uint64_t i = 0; i < header->hdr_count; i++)
        assert_in_range(check_stack(values_of(entry_at(header, i, 33)), kinds), least_records, 16);
    unmap_buffer(header);
    close(fd);
}

HARDWARE_CASE_WITH(each_entry_has_the_latest_sixteen_branches_in_order, NEHALEM)
{
    NEED_LBR();
    sample_branches(ALL_KINDS, 16);
}

HARDWARE_CASE_WITH(branches_are_filtered_by_kind, NEHALEM)
{
    NEED_LBR();
    sample_branches(0x08 | 0x20, 16);
    sample_branches(0x04 | 0x40, 16);
    sample_branches(0x80, 32 / 5); /* no kernel has this filter, so the rest take up room */
}

HARDWARE_CASE_WITH(branch_records_are_read_after_an_overflow, NEHALEM)
{
    NEED_LBR();

    const int fd = new_context(0);
    uint64_t values[33];
    struct worker child = worker_process();

    write_pmd(fd, (pfarg_pmd_t){.reg_num = 31});
    assert_errno(try_read_pmd(fd, 31), EINVAL); /* nothing overflows */
    program_lbr(fd, NOT_KERNEL);
    load_and_start(fd, child.tid);
    worker_call(&child, branches, NULL);
    next_message(fd, PFM_MSG_OVFL);
    for (unsigned i = 0; i < 33; i++)
        values[i] = pmd_value(fd, 31 + i);
    assert_int_equal(check_stack(values, ALL_KINDS), 16);
    close(fd);
    worker_end(&child);
}

CASE(a_host_without_ibs_refuses_its_registers)
{
    if (has_ibs())
        skip_because("this machine has IBS");

    const int fd = new_context(0);
    assert_errno(try_write_pmc(fd, 5, OP_CONTROL), EINVAL);
    assert_errno(pfm_write_pmds(fd, &(pfarg_pmd_t){.reg_num = 9}, 1), EINVAL);
    assert_logged("(IBS), which this machine lacks");
    close(fd);
}

CASE_WITH(a_host_without_pebs_refuses_its_formats, .env = NEHALEM)
{
    if (has_pebs())
        skip_because("this machine has PEBS");
    assert_errno(new_pebs_context(0, 100000), EINVAL);
    assert_logged("this machine lacks PEBS");
}

CASE_WITH(a_host_without_branch_records_refuses_their_pmds, .env = NEHALEM)
{
    if (has_branch_records())
        skip_because("this machine has branch records");

    const int fd = new_context(0);
    assert_errno(pfm_write_pmds(fd, &(pfarg_pmd_t){.reg_smpl_pmds = {LBR_PMDS}}, 1), EINVAL);
    assert_logged("(LBR), which this machine lacks");
    close(fd);
}
