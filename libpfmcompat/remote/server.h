/* The engine's side of remote.h. Whatever arrives is untrusted, and nothing here waits. */
#pragma once

#include "proto/call.h"
#include "support/packet.h"

struct remote_request {
    struct caller caller;
    uid_t user;
    struct call call;
    int fds[PACKET_FDS];
};

/* Marks the given end for remote_is_context, and has the engine's end report each sender. */
int remote_prepare(int given_end, int our_end, pid_t service_tid);

/* Takes one packet. Drops a packet that is no request, and returns false. */
bool remote_receive(int socket, struct remote_request *request);

/* Completes the caller and the call. Returns 0, or a refusal to answer with. */
int remote_unpack(struct remote_request *request);

/* Sends the result with this thread's latest explanation, and releases the request. */
void remote_answer(struct remote_request *request, int64_t result);
