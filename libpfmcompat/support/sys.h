/*
 * System calls that bypass libc's wrappers: those may be the library's hooks, and several are
 * cancellation points, which must not be reached under a lock.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

#define ALWAYS_INLINE       inline __attribute__((always_inline))
#define LIKELY(condition)   __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

static inline long sys_result(long result)
{
    return result == -1 ? -errno : result;
}

/* The result, or a negative errno. May change errno. */
#define SYS(name, ...)     sys_result(syscall(SYS_##name, __VA_ARGS__))
#define SYS_INT(name, ...) ((int)SYS(name, __VA_ARGS__))

/* A system call that touches neither errno nor any other thread-local data. */
static ALWAYS_INLINE long sys_bare(long number, long a, long b, long c, long d, long e)
{
#if defined(__x86_64__)
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = e;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;

    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
    return x0;
#else
    const int saved_errno = errno;
    const long result = sys_result(syscall(number, a, b, c, d, e));

    errno = saved_errno;
    return result;
#endif
}

/*
 * SYS for the hottest calls, keeping errno. The kernel leaves the return predictor empty, so
 * each frame round a system call adds a few percent to a short one.
 */
static ALWAYS_INLINE long sys_inline(long number, long a, long b, long c, long d)
{
    return sys_bare(number, a, b, c, d, 0);
}

/* A lack of memory or descriptors says nothing about the request that failed. */
static inline bool sys_is_resource_error(long result)
{
    return result == -ENOMEM || result == -EMFILE || result == -ENFILE;
}

/* The default TLS model may allocate at a thread's first access, which can be in a signal handler.
 */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* The library is built with hidden visibility; libpfmcompat.map also lists each export. */
#define EXPORTED __attribute__((visibility("default")))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A signal's bit in the kernel's signal sets. */
#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S  UINT64_C(1000000000)

uint64_t sys_now_ns(void);
void sys_sleep(uint64_t ns);

/* The inode of a socket, or 0 if `fd` is none. */
uint64_t sys_socket_inode(int fd);

/* Whether `ulimit -f` allows a file of this size. A larger file would raise SIGXFSZ. */
bool sys_file_may_have_size(uint64_t size);

/*
 * Returns a memfd whose size (not 0) is sealed, with a writable mapping made before `more_seals`
 * are added. Fails with a negative errno, which is -EFBIG past `ulimit -f`.
 */
int sys_sealed_memfd(const char *name, size_t size, int more_seals, void **mapping);

/* A pidfd for the thread, or a negative errno. Before Linux 6.9, only a main thread has one. */
int sys_open_thread(pid_t tid);

/* A close-on-exec copy of another thread's descriptor, or a negative errno. */
int sys_copy_fd(pid_t tid, int fd);

/* 1 if the thread has this process's pid namespace, 0 if it has another, or a negative errno. */
int sys_shares_pid_namespace(pid_t tid);

/* Reads the start of a file, NUL-terminated. Returns the text's length or a negative errno. */
ssize_t sys_read_text(const char *path, char *text, size_t size);

/* poll() on one descriptor: the events that came, 0 for none, or a negative errno. */
int sys_poll(int fd, short events, int timeout_ms);

/* mmap() at an address of the kernel's choice. Returns 0 or a negative errno. */
int sys_map(size_t size, int protection, int flags, int fd, void **address);

/* Zeroed private memory, without malloc; NULL if there is none. */
void *sys_map_memory(size_t size);
void sys_unmap(const void *address, size_t size);

size_t sys_page_size(void);

/* Makes pages present with no page fault that a counter would see, where the kernel can. */
void sys_populate(const void *address, size_t size);
