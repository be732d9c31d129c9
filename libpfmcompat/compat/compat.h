/*
 * Fixes for three assumptions of pfmon's time: that a program is loaded at the addresses in its
 * file, that a file's code is mapped at the file's load address, and that nm prints bare names. The
 * functions use /proc and make no ptrace call, so they serve a monitor in this process and a
 * monitor that pfmrun supervises.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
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
 * To follow dlopen, pfmon reads r_brk from each program's _r_debug, at the address that the first
 * program had. Where addresses are random that PTRACE_PEEKTEXT fails with EIO. For pfmon alone this
 * then returns true, with the tracee's r_brk or 0 as the word.
 */
bool compat_failed_peek(pid_t monitor, pid_t tracee, uint64_t *word);

/*
 * If the process `monitor` is pfmon or has set such a breakpoint, and `path` is the maps file of
 * another process, returns a close-on-exec descriptor to read in its place. Otherwise returns -1.
 */
int compat_open_maps(pid_t monitor, const char *path);

/*
 * pfmon reads its buffer and restarts at each exec and dlopen. Its modules "detailed" and "raw"
 * would write those samples again later, unless that restart empties the buffer. Says whether the
 * process is such a pfmon, whose contexts are therefore relaxed.
 */
bool compat_needs_early_restart(pid_t monitor);

/* The rest is for this folder's own files. */

void compat_note_pfmon(pid_t monitor, bool repeats_samples);

/* Whether the process is pfmon, or has had a breakpoint moved. */
bool compat_is_old_monitor(pid_t monitor);

/* If the process is pfmon, notes that and corrects its nm command. */
void compat_prepare_pfmon(pid_t monitor);

/* Opens /proc/TID/NAME. Returns a descriptor or a negative errno. Safe in a signal handler. */
int compat_open_of(pid_t tid, const char *name, int access);

/* Takes over `fd`, which may be a negative errno. Returns a stream to read, or NULL. */
FILE *compat_stream(int fd);
