/* A call on its way through a frontend: the steps that both interface versions share. */
#pragma once

#include "calls/frontend.h"
#include "support/text.h"

struct invocation {
    struct frontend *frontend;
    const uint64_t *args;
    struct text *trace; /* takes the decoded arguments; NULL unless tracing */
};

/* One of an interface's calls. */
struct entry_point {
    const char *name;
    int64_t (*make)(const struct invocation *invocation);
};

/* Makes the call, and traces it if that is asked for. */
int64_t invocation_make(const struct entry_point *entry, struct frontend *frontend,
                        const uint64_t *args);

int invocation_copy_in(const struct invocation *invocation, void *to, uint64_t from, size_t size);
int invocation_copy_out(const struct invocation *invocation, uint64_t to, const void *from,
                        size_t size);

/* The context is always the first argument. */
int invocation_resolve(const struct invocation *invocation, struct frontend_handle *handle);
int64_t invocation_send(const struct invocation *invocation, const struct frontend_handle *handle,
                        struct call *call);

/* Both of those. */
int64_t invocation_call(const struct invocation *invocation, struct call *call);

/* How a vector's elements look to the caller, and to the engine. */
struct vector_form {
    enum call_op op;
    size_t size;
    size_t engine_size;
    /* NULL where the two are the same. The engine's element starts as zeros. */
    void (*to_engine)(const void *element, void *engine_element);
    void (*from_engine)(void *element, const void *engine_element);
};

int64_t invocation_vector(const struct invocation *invocation, const struct vector_form *form,
                          uint64_t address, size_t count);

/* Reads a format's name and argument. */
int invocation_format(const struct invocation *invocation, uint64_t name, uint64_t arg,
                      uint64_t arg_size, struct buffer_request *request);
int invocation_named_format(const struct invocation *invocation, const char *name, uint64_t arg,
                            uint64_t arg_size, struct buffer_request *request);

/* Returns the caller's new descriptor. */
int invocation_create(const struct invocation *invocation, const struct creation *creation);
