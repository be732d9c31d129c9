/* The overflow message of perfmon 2.4 and earlier, which a context sends if its creator is that
 * old. */
#pragma once

#include <perfmon/pfmcompat.h>
#include <string.h>

/* A bit of a context's flags that calls/ sets by the ABI, whatever the program passed there. */
#define CONTEXT_SHORT_MESSAGES 0x80000000U

struct short_message {
    uint32_t type;
    uint32_t pid;
    uint64_t pmds[4];
    uint16_t active_set;
    uint16_t cpu;
    uint32_t tid;
    uint64_t ip;
    const void *buffer; /* only under PFMC_FL_LONG_MSG */
};

/* Rewrites a message of `size` bytes in place, and returns the new size. */
static inline size_t message_shorten(pfmc_msg_t *message, size_t size)
{
    const pfarg_ovfl_msg_t *from = &message->msg.pfm_ovfl_msg;
    struct short_message old = {
        .type = from->msg_type,
        .pid = from->msg_ovfl_pid,
        .active_set = from->msg_active_set,
        .cpu = from->msg_ovfl_cpu,
        .tid = from->msg_ovfl_tid,
        .ip = from->msg_ovfl_ip,
        .buffer = message->buffer,
    };

    memcpy(old.pmds, from->msg_ovfl_pmds, sizeof(old.pmds));
    memcpy(message, &old, sizeof(old));
    return size - (sizeof(*message) - sizeof(old));
}
