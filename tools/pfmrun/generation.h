/* Recognises a libpfm 3, and its generation, in a program's memory. The stub links this too. */
#pragma once

#include "proto/abi.h"

#include <stdbool.h>
#include <stddef.h>

#define FORCE_VARIABLE "LIBPFM_FORCE_PMU"

/* The supervisor writes this name over FORCE_VARIABLE in a libpfm 3, so that libpfm4 sees no model.
 */
#define PRIVATE_FORCE_VARIABLE "PFMCOMPAT_FORCED"

#define FIRST_PAGE 4096

#define SYSFS_NUMBERS_FILE "/sys/kernel/perfmon/syscall"

/* The status of a program that is ended because its libpfm would make stray system calls. */
#define STATUS_CANNOT_SERVE 126

/* Holds the value of --first-call. */
#define FIRST_CALL_VARIABLE "PFMCOMPAT_FIRST_CALL"

/* No release of libpfm put the perfmon calls outside these numbers, on x86-64 and on i386. */
#define OLD_NUMBERS_START(is_i386) ((is_i386) ? 314U : 273U)
#define OLD_NUMBERS                25U

/* What has been seen in one executable or shared library. It starts as zeros, but for is_i386. */
struct evidence {
    bool is_i386;
    unsigned marks;        /* a bit for each telling string */
    bool loads_first_call; /* its code has the number that sysfs gives */
    unsigned first_number; /* of twelve wrappers with the numbers compiled in, or 0 */
};

void generation_scan_strings(struct evidence *evidence, const void *bytes, size_t size);

/* Looks for the wrappers, unless the strings have shown that the numbers are not compiled in. */
void generation_scan_code(struct evidence *evidence, const void *bytes, size_t size);

enum numbering {
    NUMBERING_NO_LIBPFM,
    NUMBERING_SYSFS,    /* 3.5 to 3.10 */
    NUMBERING_UNAME,    /* 3.4 */
    NUMBERING_COMPILED, /* 3.2 */
};

struct generation {
    enum numbering numbering;
    unsigned first_number; /* 0 if the numbers come from sysfs, or were not found */
    enum abi_id abi;       /* ABI_GENERATIONS for numbers whose layouts are not known */
    /* The only model that this libpfm can be led to on this host, or NULL for the chosen model. */
    const char *model;
    bool mentions_sysfs; /* also for a program with no libpfm */
    bool holds_pfmcompat;
    /* It seems to use perfmon without libpfm's code, so perhaps with system calls of its own. */
    bool may_bypass_libc;
};

/* `chosen` is the ABI of the settings. Any but the default overrides what has been recognised. */
struct generation generation_of(const struct evidence *evidence, enum abi_id chosen);

/* A Go program holds no libpfm 3. `start` is the beginning of its file. */
bool generation_is_go(const void *start, size_t size);

/* The number of the ABI's first call, or 0 if a libpfm took that from sysfs. */
unsigned generation_first_number(enum abi_id abi, bool is_i386);
const char *generation_version(enum abi_id abi);
