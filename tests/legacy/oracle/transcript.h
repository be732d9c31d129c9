/*
 * The transcript: a program that makes perfmon2 calls and prints what each gave. perfmon2-2.82.txt
 * is its output on perfmon 2.82, so what a line observes cannot change, and no line can be added.
 */
#pragma once

#include "calls.h"
#include "subjects.h"

#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define SYSFS       "/sys/kernel/perfmon"
#define BAD_POINTER ((void *)16)
#define CLOSED_FD   99
#define NO_SUCH_PID 4000000
#define PAGE        ((size_t)4096)
#define MILLISECOND UINT64_C(1000000)

#define REAL_TIME_SIGNAL 40
#define RANDOM_DRAWS     32 /* each bit of a mask then shows, but for once in 500 million runs */

/* Each line begins with this name. */
extern const char *group_name;

/* Prints a line, and leaves errno alone. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void say_result(const char *what, long result);
void say_whether(const char *what, bool holds);
void say_header(const char *when, const header_t *header);
void say_entries(const char *when, const header_t *header, size_t entry_size);
void say_message(const char *when, pfarg_ovfl_msg_t message);
void say_set(const char *when, int fd, uint16_t set);
void say_runs(const char *when, int fd);

/* A bit for each 8-byte word in which the two differ. */
uint32_t changed_words(const void *before, const void *after, size_t size);

/* The number, or errno's name if it is negative. The text lasts for the next seven calls. */
const char *outcome(long result);

/* A small file's text with its line ends spelt out, or errno's name. */
const char *text_of(const char *path);

/* Replaces the process with this program, in one of the roles that main.c lists. */
_Noreturn void exec_as(const char *role, int number);
void observe_after_exec(int fd);

/* The groups. Each has a process of its own. */
void observe_sysfs(void);
void observe_creation(void);
void observe_vectors(void);
void observe_registers(void);
void observe_own_states(void);
void observe_other_states(void);
void observe_sets(void);
void observe_descriptor(void);
void observe_mapping(void);
void observe_lifetime(void);
void observe_exec(void);
void observe_edges(void);
void observe_system_wide(void);
void observe_loading(void);

/* These need counters that count instructions exactly. */
void observe_counting(void);
void observe_own_masked_states(void);
void observe_other_masked_state(void);
void observe_overflow(void);
void observe_buffer(void);
void observe_sampled_child(void);
void observe_sleeping_child(void);
void observe_switching(void);
void observe_combinations(void);
