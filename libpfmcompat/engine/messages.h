/* The queue of messages, and the signals that the socket raises for them. */
#pragma once

#include "contract/contract.h"

/* False if the queue is full: there is then no message, signal or credit. */
bool messages_notify(struct context *context, const pfarg_ovfl_msg_t *overflow);

/* Raises no signal that would kill the program. */
void messages_send_end(struct context *context);

void messages_discard(struct context *context);
