/*
 * A perfmon2 program that makes its own system calls. It is built with no C library, and with one
 * that it uses only to start. It samples writes to a watched word, and looks at sysfs unless
 * KNOWS_NUMBER is defined.
 */
#include "workload.h"

#include <perfmon/perfmon.h>
#include <perfmon/perfmon_dfl_smpl.h>

#include <sys/mman.h>
#include <sys/syscall.h>

#define BUFFER_SIZE 8192

/* On x86-64 no instruction here is as long as a jump. */
long own_call(long number, long a, long b, long c, long d, long e);
#ifdef __x86_64__
__asm__(".text; .fill 16, 1, 0xcc; own_call: mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi;"
        "mov %rcx, %rdx; mov %r8, %r10; mov %r9, %r8; xor %r9d, %r9d; syscall; ret");
#define NR_MMAP SYS_mmap
#else
__asm__(".text; .fill 16, 1, 0xcc; own_call: pusha; mov 36(%esp), %eax; mov 40(%esp), %ebx;"
        "mov 44(%esp), %ecx; mov 48(%esp), %edx; mov 52(%esp), %esi; mov 56(%esp), %edi;"
        "xor %ebp, %ebp; int $0x80; mov %eax, 28(%esp); popa; ret");
#define NR_MMAP SYS_mmap2
#endif

static pfarg_ctx_t context;
static pfm_dfl_smpl_arg_t format = {.buf_size = BUFFER_SIZE};
static pfarg_pmc_t pmc = {.reg_value = 0x510000 | EVENT_A};
static pfarg_pmd_t pmd = {.reg_value = -4ULL, .reg_long_reset = -4ULL, .reg_short_reset = -4ULL};
static pfarg_load_t load;

static long first_call(void)
{
#ifdef KNOWS_NUMBER
    return 8000;
#else
    static char text[16];
    const long file = own_call(SYS_open, (long)"/sys/kernel/perfmon/syscall", 0, 0, 0, 0);
    long number = 0;

    own_call(SYS_read, file, (long)text, sizeof(text) - 1, 0, 0);
    for (const char *at = text; *at >= '0'; at++)
        number = 10 * number + *at - '0';
    return number;
#endif
}

/* Returns the number of samples, or from 100 the step that has failed. */
static int sample(void)
{
    const long first = first_call();
    if (first == 0)
        return 100;

    const long fd =
        own_call(first, (long)&context, (long)PFM_DFL_SMPL_NAME, (long)&format, sizeof(format), 0);
    if (fd < 0)
        return 101;

    const unsigned long buffer = own_call(NR_MMAP, 0, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, fd);
    if (buffer > -4096UL)
        return 102;

    own_call(NR_MMAP, WATCHED_ADDRESS, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
             -1);
    load.load_pid = (uint32_t)own_call(SYS_getpid, 0, 0, 0, 0, 0);
    if (own_call(first + 1, fd, (long)&pmc, 1, 0, 0) < 0 ||
        own_call(first + 2, fd, (long)&pmd, 1, 0, 0) < 0 ||
        own_call(first + 4, fd, (long)&load, 0, 0, 0) < 0 ||
        own_call(first + 5, fd, 0, 0, 0, 0) < 0)
        return 103;
    for (int i = 0; i < 100; i++)
        *(volatile char *)WATCHED_ADDRESS = 1;
    own_call(first + 6, fd, 0, 0, 0, 0);
    return (int)((const pfm_dfl_smpl_hdr_t *)buffer)->hdr_count;
}

#ifdef HAS_NO_LIBC
void _start(void);
__attribute__((force_align_arg_pointer)) void _start(void)
{
    own_call(SYS_exit, sample(), 0, 0, 0, 0);
}
#else
int main(void)
{
    return sample();
}
#endif
