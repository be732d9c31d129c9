/* Packets that carry descriptors, on Unix sockets. Neither call blocks or raises SIGPIPE. */
#pragma once

#include <stddef.h>
#include <sys/socket.h>
#include <sys/types.h>

#define PACKET_FDS 2

/* Sends copies of `fds`, up to the first negative number. Returns 0 or a negative errno. */
int packet_send(int socket, const void *data, size_t size, const int fds[PACKET_FDS]);

/*
 * Returns the packet's whole size, or a negative errno. Descriptors that did not come are -1, or
 * -EMFILE if the kernel has dropped some.
 */
ssize_t packet_receive(int socket, void *data, size_t size, int fds[PACKET_FDS]);

/* As packet_receive, on a socket with SO_PASSCRED. An unknown sender has pid 0. */
ssize_t packet_receive_from(int socket, void *data, size_t size, int fds[PACKET_FDS],
                            struct ucred *sender);

void packet_close(const int fds[PACKET_FDS]);
