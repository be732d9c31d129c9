/* What the kernel says about the moment of an overflow. */
#pragma once

#include <stdint.h>

/* A branch takes three words, and no x86 keeps more than 32. */
#define PAYLOAD_WORDS 96

/* The registers that a sample's type asks for: PEBS's, IBS's raw data, or a branch stack. */
struct payload {
    uint64_t count;
    uint64_t words[PAYLOAD_WORDS];
};

/* The sample_regs_intr of a PEBS record: the general registers, the address and the flags. */
#define PEBS_REGISTERS UINT64_C(0xff03ff)

struct sample {
    uint64_t ip;
    uint64_t time;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    /* Only a memory sample has these three. */
    uint32_t latency; /* saturates */
    uint64_t address;
    uint64_t data_source;
    /* NULL if there is none. It lasts until the next sample is taken from the same place. */
    const struct payload *payload;
};
