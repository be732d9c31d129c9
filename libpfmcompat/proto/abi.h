/*
 * The generations of the perfmon system calls. This file includes nothing, so that pfmrun's stubs
 * can use the table without the library.
 */
#pragma once

/* X(id, version, calls, number of calls, first system call number on x86-64, and on i386) */
#define ALL_ABIS(X)                                                                                \
    X(ABI_V2, "2.82", abi_v2_calls, 12, 8000, 8000)                                                \
    X(ABI_V3, "3.0", abi_v3_calls, 7, 8000, 8000)                                                  \
    X(ABI_V22, "2.2", abi_v22_calls, 12, 286, 325)

#define ABI_ID(id, ...) id,
enum abi_id {
    ALL_ABIS(ABI_ID) ABI_GENERATIONS
};
