/* Injects the hooks of injected/ into a program: first a plan, from its files, then the writes. */
#pragma once

#include "generation.h"
#include "injected/injected.h"
#include "seccomp/seccomp.h"

#include "support/x86.h"

#define MAX_SITES     96
#define MAX_SITE_SIZE 64
#define MAX_NAMES     8

/* Instructions that load a system call's number or last argument, and lead up to the call. */
struct call_site {
    uint64_t address;
    uint8_t code[MAX_SITE_SIZE];
    uint8_t size;      /* up to the system call instruction */
    uint8_t call_size; /* of that instruction */
    bool is_syscall_function;
};

struct plan {
    pid_t tid;
    bool is_i386;
    bool is_dynamic;
    uint64_t place; /* free addresses for the hooks, in reach of the sites */
    struct call_site sites[MAX_SITES];
    size_t site_count;
    uint64_t names[MAX_NAMES]; /* where the libpfm has FORCE_VARIABLE */
    size_t name_count;
    struct generation generation;
    uint64_t libpfm_start;
    uint64_t libpfm_end;
    bool has_rdpmc;
    bool has_hint; /* of a use of perfmon, in any object, that the generation does not show */
};

/*
 * Examines what the caller has mapped. `libpfm_code` is 0 for a new program, and otherwise the
 * address at which the stub has met a libpfm. Returns 0 or a negative errno.
 */
int plan_make(struct plan *plan, const struct request *request, uint64_t libpfm_code);

enum site_choice {
    SITES_OF_GLIBC,
    SITES_OF_ANY_LIBC, /* a call whose number is not seen too, unless the code is glibc's */
    SITES_ALL, /* any such call, also where the jump to the hooks covers several instructions */
};

/* Adds the call sites in a piece of code that the program has at `address`. */
void sites_find(struct plan *plan, const struct x86_code *code, uint64_t address,
                enum site_choice choice);

/* Whether glibc's syscall() is among the sites. */
bool sites_have_syscall_function(const struct plan *plan);

/* Writes the hooks into a program that has mapped the plan's place. Returns 0 or -errno. */
int inject_write(int memory, const struct plan *plan);

/* Says why a program has no hooks. */
void inject_explain(pid_t tid, int error);

/* Returns 0, or refuses a libpfm that cannot be served. */
int admit_libpfm(const struct plan *plan);
