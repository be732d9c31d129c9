#include "trap.h"

#include "cases.h"
#include "kernel/user_registers.h"

#include <signal.h>
#include <sys/prctl.h>

#ifdef __x86_64__

#define ESCAPE 0x0f
#define RDTSC  0x31
#define RDPMC  0x33

static uint64_t (*volatile serve_counter)(uint32_t number);
static uint64_t (*volatile serve_clock)(void);
static volatile sig_atomic_t has_trapped;

static void emulate(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const uint8_t *code = (const uint8_t *)registers[REG_RIP];

    (void)info;
    if (code[0] == 0x3e) { /* the prefix of the library's own rdpmc */
        code++;
        registers[REG_RIP]++;
    }
    if (code[0] != ESCAPE || (code[1] != RDPMC && code[1] != RDTSC)) {
        signal(number, SIG_DFL);
        return;
    }

    const uint64_t value =
        code[1] == RDPMC ? serve_counter((uint32_t)registers[REG_RCX]) : serve_clock();
    registers[REG_RAX] = (uint32_t)value;
    registers[REG_RDX] = (uint32_t)(value >> 32);
    registers[REG_RIP] += 2;
}

static uint64_t note_trap(uint32_t number)
{
    has_trapped = 1;
    return number;
}

void trap_rdpmc(uint64_t (*counter)(uint32_t number))
{
    const struct sigaction action = {.sa_sigaction = emulate, .sa_flags = SA_SIGINFO};
    uint64_t value;

    assert_ok(sigaction(SIGSEGV, &action, NULL));
    assert_ok(sigaction(SIGILL, &action, NULL)); /* under valgrind */
    serve_counter = note_trap;
    user_register(0, &value);
    if (!has_trapped)
        skip_because("this PMU lets any thread execute rdpmc, so it cannot be trapped");
    serve_counter = counter;
}

void trap_rdtsc(uint64_t (*clock)(void))
{
    serve_clock = clock;
    assert_ok(prctl(PR_SET_TSC, clock != NULL ? PR_TSC_SIGSEGV : PR_TSC_ENABLE, 0L, 0L, 0L));
}

#else

void trap_rdpmc(uint64_t (*counter)(uint32_t number))
{
    (void)counter;
    skip_because("only an x86-64 PMU has rdpmc");
}

void trap_rdtsc(uint64_t (*clock)(void))
{
    (void)clock;
    skip_because("only x86-64 has rdtsc");
}

#endif
