/*
 * The agreement between the supervisor and the hooks that it injects into a program's libc. The
 * hooks are built for x86-64 and i386 with no C library, so this file needs none either.
 */
#pragma once

/* The hooks' memory: their code, then a thunk for each call site, then a page for their variables.
 */
#define INJECTED_CODE_SIZE     12288
#define INJECTED_SIZE          16384
#define INJECTED_SETTINGS_SIZE 32

#ifndef __ASSEMBLER__

#include "support/interface.h"

#include <stdbool.h>
#include <stdint.h>

#define PERFMON_CALLS 12

/* The hooks and the stub ask the supervisor for help by this call. Its sixth argument says what. */
#define HELP_CALL (PERFMON_SYSCALL_BASE + 14)

/*
 * The probe takes a socket and the address of its number. It returns 0 if the supervisor can reach
 * into the caller, and else a positive errno, unlike an outer filter that denies the call.
 */
#define PROBE_CALL (PERFMON_SYSCALL_BASE + 15)

enum help {
    HELP_OPEN,    /* path, open's flags: a descriptor of a file in /sys/kernel/perfmon */
    HELP_REPLACE, /* path, its descriptor, open's flags: may put another file there */
    HELP_MAP,     /* descriptor, length, protection, flags: a context's buffer, or -EBADF */
    HELP_WAITED,  /* the id that a wait has reported */
    HELP_EXEC,
    HELP_PTRACE, /* request, id, address, the address of the data */
    HELP_RDPMC,  /* ECX, the address of a 64-bit result */
    HELP_PLAN, /* from the stub. An address in a libpfm, the hooks' own: where to map hooks, or 0 */
    HELP_INJECT,    /* from the stub, once it has mapped that */
    HELP_BARE_EXEC, /* the caller is about to execute a program that has no C library */
    /* A perfmon call is this, plus 16 times its enum abi_id, plus its offset. */
    HELP_PERFMON = 16,
};

/* A perfmon call has the cookie of its descriptor's socket above this many bits of the argument. */
#define HELP_BITS 8

/* A load has the caller's own idea of its thread id in this argument, which no ABI uses there. */
#define TID_ARGUMENT 4

/*
 * A 64-bit program's pfm_read_pmds of version 2 has the digest of its vector in this argument, or
 * 0. Programs read into the same vector again and again, and the supervisor need not fetch a vector
 * that is still as the supervisor wrote it.
 */
#define DIGEST_ARGUMENT   3
#define MAX_DIGESTED_SIZE 4096
#define PMD_SIZE          176

typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));

/* Each step is one-to-one, so no change of a single word goes unnoticed. */
static inline uint64_t vector_digest(const unaligned_word *words, unsigned long size)
{
    uint64_t digest = size;

    for (unsigned long i = 0; i < size / sizeof(*words); i++) {
        digest = (digest ^ words[i]) * 0x9e3779b97f4a7c15U;
        digest ^= digest >> 32;
    }
    return digest;
}

enum hook_kind {
    HOOK_KIND_OPEN,   /* path, flags */
    HOOK_KIND_ACCESS, /* path, mode */
    HOOK_KIND_STAT,   /* path */
    HOOK_KIND_MMAP,
    HOOK_KIND_UNAME,
    /* The rest matter only once the program uses perfmon. */
    HOOK_KIND_WAIT,
    HOOK_KIND_WAITID,
    HOOK_KIND_EXEC,
    HOOK_KIND_PTRACE,
};

struct hooked_call {
    uint16_t numbers[2]; /* on x86-64 and on i386; 0 for none */
    uint8_t kind;        /* enum hook_kind */
    uint8_t path;        /* the index of the argument */
    uint8_t at_flags;    /* the index of an argument that can hold AT_SYMLINK_NOFOLLOW, or 0 */
};

static const struct hooked_call HOOKED_CALLS[] = {
    {{2, 5}, HOOK_KIND_OPEN, 0, 0},       /* open */
    {{257, 295}, HOOK_KIND_OPEN, 1, 0},   /* openat */
    {{21, 33}, HOOK_KIND_ACCESS, 0, 0},   /* access */
    {{269, 307}, HOOK_KIND_ACCESS, 1, 0}, /* faccessat */
    {{439, 439}, HOOK_KIND_ACCESS, 1, 3}, /* faccessat2 */
    {{4, 195}, HOOK_KIND_STAT, 0, 0},     /* stat, stat64 */
    {{6, 196}, HOOK_KIND_STAT, 0, 0},     /* lstat, lstat64 */
    {{262, 300}, HOOK_KIND_STAT, 1, 3},   /* newfstatat, fstatat64 */
    {{332, 383}, HOOK_KIND_STAT, 1, 2},   /* statx */
    {{9, 192}, HOOK_KIND_MMAP, 0, 0},     /* mmap, mmap2 */
    {{61, 114}, HOOK_KIND_WAIT, 0, 0},    /* wait4 */
    {{0, 7}, HOOK_KIND_WAIT, 0, 0},       /* waitpid */
    {{247, 284}, HOOK_KIND_WAITID, 0, 0}, /* waitid */
    {{59, 11}, HOOK_KIND_EXEC, 0, 0},     /* execve */
    {{322, 358}, HOOK_KIND_EXEC, 0, 0},   /* execveat */
    {{63, 122}, HOOK_KIND_UNAME, 0, 0},   /* uname */
    {{101, 26}, HOOK_KIND_PTRACE, 0, 0},  /* ptrace */
};

static inline const struct hooked_call *hooked_call(uint32_t number, bool is_i386)
{
    for (unsigned i = 0; number != 0 && i < sizeof(HOOKED_CALLS) / sizeof(HOOKED_CALLS[0]); i++)
        if (HOOKED_CALLS[i].numbers[is_i386] == number)
            return &HOOKED_CALLS[i];
    return 0;
}

/* What the supervisor has found out about the program. */
struct injected_settings {
    /* libc's syscall() from this range with one of the old numbers is a perfmon call. */
    uint64_t libpfm_start;
    uint64_t libpfm_size;
    uint32_t first_old_number;
    uint32_t old_numbers;

    uint32_t first_help; /* of the perfmon calls; 0 leaves them for the supervisor to examine */
    uint32_t has_libpfm : 1;
    uint32_t is_refused : 1;
    uint32_t needs_old_cpuinfo : 1;
    uint32_t needs_old_uname : 1;
    uint32_t has_rdpmc : 1;
    uint32_t blocks_signals : 1; /* during a trapped call */
    uint32_t read_offset : 4;    /* of a read that takes a digest, or 0 */
    uint32_t load_offset : 4;    /* of the ABI's load */
};

/* The hooks begin with this header, which entry.S lays out. */
struct injected_header {
    struct injected_settings settings;
    /* These are offsets from the header. */
    uint32_t wrapper_entry; /* for a call site with a fixed number */
    uint32_t syscall_entry; /* for libc's syscall() */
    uint32_t bootstrap;
    uint32_t bootstrap_address_end; /* the bootstrap's operand for the hooks' address ends here */
    uint32_t bootstrap_end;
};

#endif
