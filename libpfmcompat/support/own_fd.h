/*
 * The descriptors that the library holds inside a program. They take high numbers, since old
 * programs use select(), and the close hooks leave them alone. Every function is safe in a signal
 * handler.
 */
#pragma once

#include <stdbool.h>

/* Takes over `fd`, which must be close-on-exec, and returns its new number. */
int own_fd_adopt(int fd);

/* Closes `*fd` unless it is negative, and sets `*fd` to -1. */
void own_fd_close(int *fd);

bool own_fd_is_ours(int fd);

/* The library's lowest descriptor at or above `from`, or -1. */
int own_fd_next(int from);

/* A forked child calls this, so as not to keep its parent's events open. */
void own_fd_close_all(void);

/* Refuses with the limit and its remedy for EMFILE and ENFILE, else with the errno's name. */
int own_fd_refuse(int error, const char *purpose);

/* As own_fd_refuse, for adding a descriptor to an epoll instance. */
int own_fd_refuse_watch(int error);
