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

/* Marks the end that is given away, for remote_is_context, and has ours told who sends. */
int remote_prepare(int given_end, int our_end, pid_t service_tid);

/* Takes one packet. False, with the packet dropped, if it is no request. */
bool remote_receive(int socket, struct remote_request *request);

/* Completes the caller and the call. 0, or a refusal to answer with. */
int remote_unpack(struct remote_request *request);

/* Sends the result with this thread's latest explanation, and releases the request. */
void remote_answer(struct remote_request *request, int64_t result);
