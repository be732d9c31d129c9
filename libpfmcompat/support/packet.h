/* Packets that carry descriptors, on Unix sockets. Neither call blocks or raises SIGPIPE. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#define PACKET_FDS 2

/* Sends copies of those `fds` that are not negative; they come first. 0 or a negative errno. */
int packet_send(int socket, const void *data, size_t size, const int fds[PACKET_FDS]);

/* The packet's whole size, or a negative errno. Descriptors that did not come are -1. */
ssize_t packet_receive(int socket, void *data, size_t size, int fds[PACKET_FDS]);

void packet_close(const int fds[PACKET_FDS]);
