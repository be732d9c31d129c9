/* pfmfs's side of remote/announce.h. */
#pragma once

#include "node.h"

/*
 * Sets `listener` to the socket, or to -1 if programs' contexts cannot or should not appear.
 * Fails if this user has a pfmfs already.
 */
int handover_listen(int *listener);
void handover_stop(int listener);

/* The next connection from this user, or -1. */
int handover_accept(int listener);

/* Reads the offer on a connection that is readable, and gives a reference to its context. */
int handover_receive(int connection, struct node **node);
