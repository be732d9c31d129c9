/*
 * Every libc function that the library interposes on, as X(name, binding). The symbols, the chain,
 * the GOT patch and the version script are all made from these lists, so this file holds macros
 * alone.
 *
 * A weak hook would lose to a sanitizer's, so a hook is WEAK only if libc.a defines it strongly:
 * a -static link would otherwise find two definitions. A PATCHED hook has no symbol, since a static
 * program could not get past it to libc; only the GOT patch leads to it.
 */
#pragma once

// clang-format off
#define DESCRIPTOR_HOOKS(X)                                                                        \
    X(mmap, STRONG)         X(mmap64, STRONG)                                                      \
    X(close, STRONG)        X(close_range, STRONG)  X(closefrom, STRONG)                           \
    X(dup2, STRONG)         X(dup3, STRONG)         X(fdopen, STRONG)

#define WAIT_HOOKS(X)                                                                              \
    X(wait, STRONG)         X(waitpid, STRONG)      X(waitid, STRONG)                              \
    X(wait3, STRONG)        X(wait4, STRONG)

#define PROCESS_HOOKS(X)                                                                           \
    X(sigaction, STRONG)    X(signal, STRONG)       X(__sysv_signal, PATCHED)                      \
    X(ioctl, STRONG)        X(unshare, STRONG)      X(setns, STRONG)                               \
    X(posix_spawn, PATCHED) X(posix_spawnp, PATCHED) X(system, PATCHED)     X(popen, PATCHED)      \
    X(sendmsg, PATCHED)     X(vfork, PATCHED)       X(fcntl, STRONG)        X(fcntl64, STRONG)   \
    X(sigwait, PATCHED)     X(sigwaitinfo, PATCHED) X(sigtimedwait, PATCHED) X(signalfd, PATCHED) \
    X(_Fork, PATCHED)       X(clone, PATCHED)

#define TRACER_HOOKS(X) X(ptrace, STRONG)

/* These learn of new code, which may hold an rdpmc. */
#ifdef __x86_64__
#define CODE_HOOKS(X)                                                                              \
    X(mprotect, STRONG)     X(pkey_mprotect, PATCHED) X(__gmon_start__, WEAK)                      \
    X(dlopen, PATCHED)      X(dlmopen, PATCHED)
#else
#define CODE_HOOKS(X) X(mprotect, STRONG)
#endif

#define PATH_HOOKS(X)                                                                              \
    X(fopen, STRONG)        X(fopen64, STRONG)                                                     \
    X(open, STRONG)         X(open64, STRONG)       X(__open_2, WEAK)       X(__open64_2, WEAK)    \
    X(openat, STRONG)       X(openat64, STRONG)     X(__openat_2, WEAK)     X(__openat64_2, WEAK)  \
    X(opendir, STRONG)      X(scandir, STRONG)      X(scandir64, STRONG)                           \
    X(stat, STRONG)         X(stat64, STRONG)       X(__xstat, WEAK)        X(__xstat64, WEAK)     \
    X(lstat, STRONG)        X(lstat64, STRONG)      X(__lxstat, WEAK)       X(__lxstat64, WEAK)    \
    X(fstatat, STRONG)      X(fstatat64, STRONG)    X(__fxstatat, WEAK)     X(__fxstatat64, WEAK)  \
    X(statx, WEAK)          X(getxattr, WEAK)       X(lgetxattr, WEAK)                             \
    X(access, STRONG)       X(faccessat, STRONG)    X(eaccess, STRONG)      X(euidaccess, STRONG)
// clang-format on

#define ALL_HOOKS(X)                                                                               \
    DESCRIPTOR_HOOKS(X) WAIT_HOOKS(X) PROCESS_HOOKS(X) TRACER_HOOKS(X) CODE_HOOKS(X) PATH_HOOKS(X)
