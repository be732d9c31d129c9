/* Known work for `pfminfo check`, and how often each generic event should happen in it. */
#include "pfminfo.h"

#include "common/known_work.h"
#include "common/message.h"
#include "support/sys.h"

#include <stdlib.h>
#include <sys/mman.h>

#ifdef KNOWN_WORK_LOOP

#define ROUNDS    UINT64_C(1000000)
#define PAGES     UINT64_C(8192) /* more than any TLB holds */
#define LINE_SIZE UINT64_C(64)

/* Runs the instructions ROUNDS times, with two more for the loop. %1 points at a word. */
#define REPEAT(instructions, ...)                                                                  \
    do {                                                                                           \
        unsigned long rounds = ROUNDS;                                                             \
        __asm__ volatile("1: " instructions "\n" LOOP_END                                          \
                         : "+r"(rounds)                                                            \
                         : "r"(&word)                                                              \
                         : "cc", "memory", __VA_ARGS__);                                           \
    } while (0)

#ifdef __aarch64__
#define LOOP_END  "subs %0, %0, #1\n b.ne 1b"
#define ACCESSES  "ldr x9, [%1]\n ldr x9, [%1]\n str x9, [%1]"
#define BRANCHING "bl 2f\n cbz %0, 3f\n b 3f\n 2: ret\n 3:"
#define SCRATCH   "x9", "x30"
#define RETURN    UINT32_C(0xd65f03c0)
#define FLUSH     "dc civac, %0\n ic ivau, %0\n dsb sy"
#else
#define LOOP_END "dec %0\n jnz 1b"
#define ACCESSES "mov (%1), %%eax\n mov (%1), %%eax\n mov %%eax, (%1)"
/* The call must not overwrite what the compiler keeps below the stack pointer. */
#define BRANCHING                                                                                  \
    "sub $128, " STACK "\n call 2f\n add $128, " STACK "\n jz 3f\n jmp 3f\n 2: ret\n 3:"
#define SCRATCH "eax"
#define RETURN  UINT32_C(0xc3)
#define FLUSH   "clflush (%0)\n mfence"
#ifdef __x86_64__
#define STACK "%%rsp"
#else
#define STACK "%%esp"
#endif
#endif

/* One cache line in each page, linked in random order. Each line also holds a return instruction.
 */
struct line {
    uint32_t code;
    struct line *next;
};

static uint64_t word;
static char *pages;
static struct line *lines[PAGES];

static void run_accesses(void)
{
    REPEAT(ACCESSES, SCRATCH);
}

static void run_branches(void)
{
    REPEAT(BRANCHING, SCRATCH);
}

static void run_random_branches(void)
{
    uint64_t state = 1;

    for (uint64_t round = 0; round < ROUNDS; round++) {
        state = state * 6364136223846793005U + 1442695040888963407U; /* Knuth's generator */
        if (state >> 63 != 0)
            __asm__ volatile("nop");
    }
}

static void make_lines(void)
{
    const size_t page = sys_page_size();

    pages = must_have(sys_map_memory(PAGES * page));
    madvise(pages, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++) {
        const size_t other = (size_t)random() % (i + 1);

        lines[i] = lines[other];
        lines[other] = (struct line *)(pages + i * page + (size_t)random() * LINE_SIZE % page);
    }
    for (size_t i = 0; i < PAGES; i++)
        *lines[i] = (struct line){RETURN, i + 1 < PAGES ? lines[i + 1] : NULL};
}

static bool flush_lines(int protection)
{
    if (pages == NULL)
        make_lines();
    if (mprotect(pages, PAGES * sys_page_size(), protection) != 0)
        return false;
    for (size_t i = 0; i < PAGES; i++)
        __asm__ volatile(FLUSH : : "r"(lines[i]) : "memory");
    return true;
}

static bool prepare_data(void)
{
    return flush_lines(PROT_READ | PROT_WRITE);
}

static bool prepare_code(void)
{
    return flush_lines(PROT_READ | PROT_EXEC);
}

static void run_cold_loads(void)
{
    for (const volatile struct line *line = lines[0]; line != NULL;)
        line = line->next;
}

static void run_cold_stores(void)
{
    for (size_t i = 0; i < PAGES; i++)
        ((volatile struct line *)lines[i])->code = RETURN;
}

static void run_cold_code(void)
{
    for (size_t i = 0; i < PAGES; i++)
        ((void (*)(void))(void *)lines[i])();
}

static const struct work ACCESS = {"loads and stores", ROUNDS, NULL, run_accesses};
static const struct work BRANCH = {"branches", ROUNDS, NULL, run_branches};
static const struct work RANDOM = {"random branches", ROUNDS, NULL, run_random_branches};
static const struct work COLD_LOAD = {"cold loads", PAGES, prepare_data, run_cold_loads};
static const struct work COLD_STORE = {"cold stores", PAGES, prepare_data, run_cold_stores};
static const struct work COLD_CODE = {"cold code", PAGES, prepare_code, run_cold_code};

#ifdef __x86_64__
/* The operands are all 1 or 0, so that no result needs the CPU's help with rare values. */
#define ONES "mov $1, %%eax\n cvtsi2sd %%eax, %%xmm1\n xorps %%xmm0, %%xmm0"

static void run_scalar(void)
{
    __asm__ volatile(ONES : : : "eax", "xmm0", "xmm1");
    REPEAT("addsd %%xmm0, %%xmm0\n addsd %%xmm0, %%xmm0\n addss %%xmm0, %%xmm0\n"
           "mulsd %%xmm0, %%xmm0\n mulss %%xmm0, %%xmm0\n divsd %%xmm1, %%xmm0",
           "xmm0", "xmm1");
}

static bool has_avx(void)
{
    return __builtin_cpu_supports("avx");
}

static void run_vector(void)
{
    __asm__ volatile("vxorps %%ymm0, %%ymm0, %%ymm0" : : : "xmm0");
    REPEAT("vaddpd %%xmm0, %%xmm0, %%xmm0\n vaddps %%xmm0, %%xmm0, %%xmm0\n"
           "vmulpd %%ymm0, %%ymm0, %%ymm0\n vmulps %%ymm0, %%ymm0, %%ymm0",
           "xmm0");
    __asm__ volatile("vzeroupper");
}

static const struct work SCALAR = {"scalar arithmetic", ROUNDS, NULL, run_scalar};
static const struct work VECTOR = {"AVX arithmetic", ROUNDS, has_avx, run_vector};
#endif

// clang-format off
#define EXACTLY(work, generic, count) {&(work), generic, count, 0.98, 1.02}
#define ABOUT(work, generic, count)   {&(work), generic, count, 0.75, 1.5}
/* Prefetchers, page walks and speculation add to the misses of cold lines. */
#define ROUGHLY(work, generic)        {&(work), generic, 1, 0.5, 6}

const struct expectation EXPECTATIONS[] = {
    EXACTLY(ACCESS, INSTRUCTIONS, 5), EXACTLY(ACCESS, NO_MEMORY_ACCESS, 2),
    ABOUT(ACCESS, LOADS, 2), ABOUT(ACCESS, STORES, 1), ABOUT(ACCESS, L1D_ACCESSES, 3),
    {&ACCESS, MICRO_OPS, 5, 0.5, 2}, {&ACCESS, DECODED, 5, 0.5, 2},
    {&ACCESS, ISSUED_MICRO_OPS, 5, 0.5, 2}, {&ACCESS, EXECUTED_MICRO_OPS, 5, 0.4, 2},
    {&ACCESS, CYCLES, 5, 0.1, 20}, {&ACCESS, REFERENCE_CYCLES, 5, 0.05, 50},

    EXACTLY(BRANCH, BRANCHES, 5), EXACTLY(BRANCH, TAKEN, 4), EXACTLY(BRANCH, NOT_TAKEN, 1),
    EXACTLY(BRANCH, CONDITIONAL, 2), EXACTLY(BRANCH, CALLS, 1), EXACTLY(BRANCH, RETURNS, 1),
    EXACTLY(BRANCH, JUMPS, 3), ABOUT(BRANCH, DIRECT_JUMPS, 1), ABOUT(BRANCH, DIRECT_CALLS, 1),
    ABOUT(RANDOM, BRANCH_MISSES, 0.5), ABOUT(RANDOM, CONDITIONAL_MISSES, 0.5),
    {&RANDOM, TAKEN_MISSES, 0.25, 0.2, 2.2},

    ROUGHLY(COLD_LOAD, L1D_FILLS), ROUGHLY(COLD_LOAD, L2_DATA_REQUESTS),
    ROUGHLY(COLD_LOAD, L2_DATA_MISSES), ROUGHLY(COLD_LOAD, L2_LOADS), ROUGHLY(COLD_LOAD, L2_LOAD_MISSES),
    ROUGHLY(COLD_LOAD, L2_DEMAND_REQUESTS), ROUGHLY(COLD_LOAD, L2_DEMAND_MISSES),
    ROUGHLY(COLD_LOAD, L2_REQUESTS), ROUGHLY(COLD_LOAD, L2_MISSES), ROUGHLY(COLD_LOAD, L2_FILLS),
    ROUGHLY(COLD_LOAD, LLC_REFERENCES), ROUGHLY(COLD_LOAD, LLC_MISSES),
    ROUGHLY(COLD_LOAD, LOAD_L1_MISSES), ROUGHLY(COLD_LOAD, LOAD_L2_MISSES),
    ROUGHLY(COLD_LOAD, L3_LOAD_MISSES), ROUGHLY(COLD_LOAD, OFF_CORE_READS),
    ROUGHLY(COLD_LOAD, DTLB_WALKS), ROUGHLY(COLD_LOAD, DTLB_LOAD_WALKS), ROUGHLY(COLD_LOAD, LOAD_TLB_MISSES),
    ROUGHLY(COLD_STORE, L2_STORES), ROUGHLY(COLD_STORE, L2_STORE_MISSES), ROUGHLY(COLD_STORE, OFF_CORE_RFOS),
    /* The front end reads on past each return, by several lines. */
    {&COLD_CODE, L1I_MISSES, 1, 0.5, 32}, {&COLD_CODE, L1I_FETCHES, 1, 0.5, 500},
    {&COLD_CODE, L2_CODE_REQUESTS, 1, 0.5, 32}, {&COLD_CODE, L2_CODE_MISSES, 1, 0.5, 32},
    {&COLD_CODE, OFF_CORE_FETCHES, 1, 0.5, 32}, ROUGHLY(COLD_CODE, ITLB_WALKS),
    ROUGHLY(COLD_CODE, RETIRED_ITLB_MISSES), ROUGHLY(COLD_CODE, INDIRECT_CALLS),
    ABOUT(COLD_CODE, INDIRECT_MISSES, 1),

#ifdef __x86_64__
    EXACTLY(SCALAR, ALL_FLOPS, 6), {&SCALAR, FLOPS, 5, 0.98, 1.22}, /* Intel's event has divisions too */
    EXACTLY(SCALAR, SINGLE_FLOPS, 2), EXACTLY(SCALAR, DOUBLE_FLOPS, 4), EXACTLY(SCALAR, ADD_FLOPS, 3),
    EXACTLY(SCALAR, MULTIPLY_FLOPS, 2), EXACTLY(SCALAR, ADD_AND_FMA_FLOPS, 3),
    EXACTLY(SCALAR, MULTIPLY_AND_FMA_FLOPS, 2), EXACTLY(SCALAR, DIVIDE_FLOPS, 1),
    EXACTLY(SCALAR, FP_INSTRUCTIONS, 6), EXACTLY(SCALAR, FP_SCALAR, 6), EXACTLY(SCALAR, FP_SCALAR_SINGLE, 2),
    EXACTLY(SCALAR, FP_SCALAR_DOUBLE, 4), EXACTLY(SCALAR, SSE_ARITHMETIC, 6),
    EXACTLY(SCALAR, SSE_SINGLE, 2), EXACTLY(SCALAR, SSE_DOUBLE, 4),

    EXACTLY(VECTOR, ALL_FLOPS, 18), EXACTLY(VECTOR, FLOPS, 18), EXACTLY(VECTOR, SINGLE_FLOPS, 12),
    EXACTLY(VECTOR, DOUBLE_FLOPS, 6), EXACTLY(VECTOR, ADD_FLOPS, 6), EXACTLY(VECTOR, MULTIPLY_FLOPS, 12),
    EXACTLY(VECTOR, FP_INSTRUCTIONS, 4), EXACTLY(VECTOR, FP_PACKED, 4), EXACTLY(VECTOR, SSE_INSTRUCTIONS, 4),
    EXACTLY(VECTOR, SSE_SINGLE, 3), EXACTLY(VECTOR, SSE_DOUBLE, 3), EXACTLY(VECTOR, SSE_PACKED_SINGLE, 3),
    EXACTLY(VECTOR, SSE_PACKED_DOUBLE, 3), {&VECTOR, SSE_PACKED, 6, 0.65, 1.02}, /* Zen ignores width */
#endif
    {0},
};
// clang-format on

#else

const struct expectation EXPECTATIONS[] = {{0}};

#endif
