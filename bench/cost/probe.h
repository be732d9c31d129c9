/*
 * A probe does each piece of work in one way: through pfmcompat, through a peer, or with bare
 * system calls. The lab's time stamp counter advances once an instruction, the kernel's and other
 * threads' included, so the probe counts instructions by reading that.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define COUNTERS 2      /* instructions and cycles, in user mode */
#define PERIOD   100000 /* instructions from one overflow to the next */

/* A run of this many periods gives the cost of an overflow, or of a sample. */
#define OVERFLOWS 200
#define SAMPLES   1000

/* Two sets take turns of this many nanoseconds, which are instructions, for this many periods. */
#define TURN          1000000
#define TURNS_PERIODS 1000

struct work {
    const char *name;
    double (*measure)(void); /* gives the instructions for one piece */
};

/* Each probe defines this list, which ends with an empty entry. */
extern const struct work works[];

uint64_t instructions_so_far(void);

/* The mean over a batch of calls, for the median batch: a timer tick spoils only a few. */
double instructions_per_call(void (*call)(void));

/* Runs `periods` and a half periods of instructions, so that exactly `periods` overflows are due.
 */
void spin(unsigned periods);

/* What a spin that began at `start` has cost so far for each period, beyond a plain spin. */
double excess_per_period(uint64_t start, unsigned periods);

/* A traced child, which has stopped. Once it is continued, it spins and exits. */
pid_t stopped_child(unsigned periods);

/* For a probe's list: the cost of a whole process that does the work "start-up". */
double whole_process(void);

/* These end the probe if the work was not done. */
#define MUST(call) must(call, #call)
long must(long result, const char *call);
void expect_between(const char *what, uint64_t value, uint64_t least, uint64_t most);

/* Checks the counts of a spin. The lab's CPUs take two cycles for an instruction. */
void expect_spin(uint64_t instructions, uint64_t cycles, unsigned periods);
