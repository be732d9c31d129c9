/*
 * Fixes for two assumptions of pfmon's time: that a program is loaded at the addresses in its file,
 * and that a file's code is mapped at the file's load address. The functions read /proc and make
 * no ptrace call, so they serve a monitor in this process and a monitor that pfmrun supervises.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Which of DR0 to DR3 lies at this offset of the monitor's `struct user`, or -1 for none. */
int compat_debug_register(uint64_t offset, bool monitor_is_i386);

/*
 * The value that PTRACE_POKEUSER should really put into a debug register. An address from the file
 * of a position-independent program moves to where the tracee has it. Other values stay.
 */
uint64_t compat_breakpoint_address(pid_t monitor, pid_t tracee, int debug_register,
                                   uint64_t written);

/* The value that PTRACE_PEEKUSER should give for a debug register that really holds `real`. */
uint64_t compat_breakpoint_as_written(pid_t tracee, int debug_register, uint64_t real);

/*
 * If the process `monitor` is pfmon or has set such a breakpoint, and `path` is the maps file of
 * another process, returns a close-on-exec descriptor to read in its place. Otherwise returns -1.
 */
int compat_open_maps(pid_t monitor, const char *path);

/* For maps.c: whether a breakpoint of this process has had to be moved. */
bool compat_has_moved_breakpoint(pid_t monitor);
