#include "workload.h"

#include "waiting.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef SYS_mmap2
#define SYS_MAP SYS_mmap2
#else
#define SYS_MAP SYS_mmap
#endif

#define WATCHED_STRIDE 0x40
#define PAGES_AT_ONCE  64 /* too few for a huge page */

/* A sanitizer's shadow memory would fault too. The section gives the code known bounds. */
#define WORKLOAD __attribute__((noinline, no_sanitize("address", "thread"), section("workload")))

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
extern const char __start_workload[], __stop_workload[];

static volatile char *watched;
static size_t page_size;

#ifdef __aarch64__

/* Inline, so that a signal that it lets in interrupts the workload. */
static inline __attribute__((always_inline)) void swap_signal_mask(uint64_t *mask)
{
    register long number __asm__("x8") = SYS_rt_sigprocmask;
    register long how __asm__("x0") = SIG_SETMASK;
    register uint64_t *wanted __asm__("x1") = mask;
    register uint64_t *former __asm__("x2") = mask;
    register long size __asm__("x3") = sizeof(*mask);

    __asm__ volatile("svc 0"
                     : "+r"(how)
                     : "r"(number), "r"(wanted), "r"(former), "r"(size)
                     : "memory");
}

/* Arm traps before the write, so a handler that ran in between would have it counted twice. */
static WORKLOAD void write_word(volatile char *word, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        uint64_t mask = UINT64_MAX;

        swap_signal_mask(&mask);
        *word = 1;
        swap_signal_mask(&mask);
    }
}

#else

static WORKLOAD void write_word(volatile char *word, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        *word = 1;
}

#endif

static WORKLOAD void touch_fresh_pages(size_t count)
{
    const size_t size = count * page_size;
    const long address = assert_ok(syscall(SYS_MAP, NULL, size, (long)(PROT_READ | PROT_WRITE),
                                           (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L));
    volatile char *pages = (char *)address; // NOLINT(performance-no-int-to-ptr)

    syscall(SYS_madvise, address, size, (long)MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < size; offset += page_size)
        pages[offset] = 1;
    syscall(SYS_munmap, address, size);
}

static WORKLOAD void compute_for(uint64_t nanoseconds)
{
    const uint64_t end = thread_cpu_ns() + nanoseconds;

    while (thread_cpu_ns() < end)
        for (volatile unsigned i = 0; i < 20000; i++)
            continue;
}

void cause(enum event event, uint64_t count)
{
    if (event == EVENT_CLOCK) {
        compute_for(count);
    } else if (event == EVENT_FAULTS) {
        for (; count > PAGES_AT_ONCE; count -= PAGES_AT_ONCE)
            touch_fresh_pages(PAGES_AT_ONCE);
        if (count > 0)
            touch_fresh_pages((size_t)count);
    } else {
        write_word(watched + (size_t)(event - EVENT_A) * WATCHED_STRIDE, count);
    }
}

bool is_workload_address(uint64_t ip)
{
    return ip >= (uintptr_t)__start_workload && ip < (uintptr_t)__stop_workload;
}

void workload_prepare(void)
{
    if (watched != NULL)
        return;
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    /* Shared, since after a fork a write to a private page would fault as well. */
    watched = mmap((void *)WATCHED_ADDRESS, page_size, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    assert_true(watched == (char *)WATCHED_ADDRESS);
}
