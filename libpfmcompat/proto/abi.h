/*
 * The generations of the perfmon system calls. This file includes nothing, so that pfmrun's stubs
 * can use the table without the library.
 */
#pragma once

/* X(id, version, calls, number of calls, first system call number on x86-64, and on i386) */
// clang-format off
#define ALL_ABIS(X)                                                                                \
    X(ABI_V2, "2.82", abi_v2_calls, 12, 8000, 8000)  /* libpfm 3.5 on: the number is in sysfs */   \
    X(ABI_V3, "3.0", abi_v3_calls, 7, 8000, 8000)                                                  \
    X(ABI_V22, "2.2", abi_v22_calls, 12, 286, 325)   /* libpfm 3.2 with PFMLIB_VERSION_22 */       \
    X(ABI_V23, "2.3", abi_v23_calls, 12, 280, 320)   /* libpfm 3.2 of May 2007 */                  \
    X(ABI_V24, "2.4", abi_v23_calls, 12, 8000, 8000) /* libpfm 3.5 on, with PFMLIB_OLD_PFMV2 */    \
    X(ABI_V27, "2.7", abi_v2_calls, 12, 286, 325)    /* libpfm 3.2 from November 2007 */           \
    X(ABI_V28, "2.8", abi_v2_calls, 12, 286, 325)    /* libpfm 3.4 on Linux 2.6.24 */
// clang-format on

#define ABI_ID(id, ...) id,
enum abi_id {
    ALL_ABIS(ABI_ID) ABI_GENERATIONS
};
