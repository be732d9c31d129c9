/* What this machine and user can do, found without the library. Each need_ skips with a reason. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Under CI=true these three fail instead of skipping. */
void need_counting(void);
void need_breakpoints(void);
void need_unmasked_writes(void);
void need_repaired_calls(void);
void need_ptrace(void);

void need_kernel_mode(void);
void need_system_wide(void);
void need_two_cpus(void);

bool has_hardware_pmu(void);
int paranoid_level(void);

/* Makes root's process nobody's, with no capability. Does nothing for another user. */
void become_unprivileged(void);
void become_user(uid_t user); /* skips unless the caller is root */
void drop_capabilities(void);

/* Pins the calling thread to the nth CPU that the case began with, and gives that CPU's number. */
int pin_to_cpu(unsigned nth);

/* Gives the calling thread a real-time policy, or skips. */
void set_policy(int policy, int priority);

/* The last `size` bytes before a page that cannot be touched; with 0, that page itself. */
void *memory_ending_after(size_t size);
