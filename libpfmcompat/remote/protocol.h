/*
 * A remote call is one small packet on the context's socket, so that sending never waits and never
 * raises the program's signal. With the packet come a socket for the answer and, if the call has
 * data, a memfd that both sides map.
 */
#pragma once

#include "proto/call.h"
#include "support/log.h"

/* Change this, and ANNOUNCE_PROTOCOL, with any change here or to proto/call.h. */
#define REMOTE_PROTOCOL UINT64_C(0x70666d72656d0002)

/*
 * A context's socket is known by its SO_RCVLOWAT, which a packet socket ignores: this mark, over
 * the id of the serving thread. The engine's end outlives an exec; that thread does not.
 */
#define REMOTE_MARK     0x5c400000
#define REMOTE_TID_MASK 0x003fffff

#define REMOTE_MAX_DATA MAX_BUFFER_SIZE

enum {
    REMOTE_FD_ANSWER,
    REMOTE_FD_DATA,
};

struct wire_request {
    uint64_t protocol;
    uint64_t arg;
    uint64_t size;
    uint32_t op;
    int32_t tid;
    int32_t fd;
    uint32_t unused;
};

struct wire_answer {
    int64_t result;
    char explanation[EXPLANATION_SIZE];
};
