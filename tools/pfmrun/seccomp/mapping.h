/* mmap of a context's descriptor, which is a socket: the buffer's memfd is mapped in its place. */
#pragma once

#include "seccomp/request.h"

#include <pthread.h>

#define MMAP_DESCRIPTOR_ARGUMENT 4

/* Held while a thread is traced. A wait for children needs it too, or would see its stops. */
extern pthread_mutex_t mapping_trace_lock;

/* Answers a resolved request. */
void mapping_serve(struct request *request);
