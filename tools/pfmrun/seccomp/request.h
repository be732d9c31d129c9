/* One trapped system call, whose thread waits for our answer: a frontend for the engine. */
#pragma once

#include "seccomp/shortcut.h"

#include "calls/frontend.h"

#include <linux/seccomp.h>

struct request {
    struct frontend frontend;
    int listener;
    struct seccomp_notif notification; /* with an i386 caller's arguments zero-extended */
    bool is_i386;

    /* What request_resolve found. */
    int fd;
    int failure;
    struct frontend_handle handle;
    struct shortcut *shortcut; /* never for a context of another engine */
};

/* Waits for the next call. -ENOENT if its thread has stopped waiting, or no thread is left. */
int request_receive(int listener, struct request *request);

/* Waits a moment for the receiving thread, if it is free, to pick up a call that has come. */
void request_await_pickup(int listener);

/*
 * Finds out whether the caller's `fd` is a context, which the frontend then knows, and which
 * process calls. For the receiving thread alone. -EBADF if it is none; a shortage is explained.
 */
int request_resolve(struct request *request, int fd);

/* Finds out which process calls, for a call that has no descriptor. 0 or a negative errno. */
int request_identify(struct request *request);

/* Once the thread has been killed its id may be another's, and what was read by it a stranger's. */
bool request_is_waiting(const struct request *request);

/* A copy of the caller's `fd`, or a negative errno. */
int request_borrow(const struct request *request, int fd);

/* Gives the caller a copy of our `fd`, and returns its number for it or a refusal. */
int request_give(const struct request *request, int fd, bool close_on_exec);

/* Reads as much as is mapped. Returns its size, or a negative errno. */
ssize_t request_read(const struct request *request, void *to, uint64_t from, size_t size);

/* Each request ends with one of these: our result or negative errno, or the kernel's own. */
void request_answer(struct request *request, int64_t result);
void request_pass_on(struct request *request);
