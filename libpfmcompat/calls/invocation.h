/* A call on its way through a frontend: the steps that all ABI generations share. */
#pragma once

#include "calls/frontend.h"
#include "support/text.h"

/* How a vector's elements look to the caller, and to the engine. */
struct vector_form {
    enum call_op op;
    size_t size;
    size_t engine_size;
    /* Converters, NULL where the two forms are the same. The engine's element starts as zeros. */
    void (*to_engine)(const void *element, void *engine_element);
    void (*from_engine)(void *element, const void *engine_element);
    /* Refuses an element before the call is made, unless NULL. */
    int (*check)(const void *element);
};

struct invocation {
    const struct entry_point *entry;
    struct frontend *frontend;
    const uint64_t *args;
    struct text *trace; /* takes the decoded arguments; NULL unless tracing */
};

/* A call of an ABI generation. */
struct entry_point {
    const char *name;
    int64_t (*make)(const struct invocation *invocation);
    struct vector_form form; /* for a `make` that serves several calls */
};

/* What a generation has of its own. A call that it leaves out is as in `base`. */
struct abi_calls {
    const struct abi_calls *base;
    bool short_messages;
    int (*check_creation)(const struct creation *creation); /* or NULL */
    struct entry_point entries[V2_CALL_COUNT];
};

extern const struct abi_calls abi_v2_calls, abi_v22_calls, abi_v23_calls, abi_v3_calls;

/* The `make` of a version 2 call whose arguments are a descriptor, a vector and a count. */
int64_t abi_v2_pass_vector(const struct invocation *invocation);

/* Makes the call, with a line in the log under PFMCOMPAT_LOG=trace. */
int64_t invocation_make(const struct entry_point *entry, struct frontend *frontend,
                        const uint64_t *args);

int invocation_copy_in(const struct invocation *invocation, void *to, uint64_t from, size_t size);
int invocation_copy_out(const struct invocation *invocation, uint64_t to, const void *from,
                        size_t size);

/* The context is always the first argument. */
int invocation_resolve(const struct invocation *invocation, struct frontend_handle *handle);
int64_t invocation_send(const struct invocation *invocation, const struct frontend_handle *handle,
                        struct call *call);

/* Resolves the context, and sends the call. */
int64_t invocation_call(const struct invocation *invocation, struct call *call);

int64_t invocation_vector(const struct invocation *invocation, const struct vector_form *form,
                          uint64_t address, size_t count);

/* Declares scratch memory: a small size on the stack, for signal handlers, and else a mapping. */
#define SCRATCH(name, size)                                                                        \
    uint64_t name##_on_stack[((size) <= ARG_MEM_MAX ? (size) / sizeof(uint64_t) : 0) + 1];         \
    __attribute__((cleanup(scratch_release))) struct scratch name =                                \
        scratch_take(name##_on_stack, size)

struct scratch {
    char *bytes; /* NULL if there is no memory */
    size_t mapped_size;
};

struct scratch scratch_take(void *on_stack, size_t size);
void scratch_release(const struct scratch *scratch);

/* Reads a format's name and argument. */
int invocation_format(const struct invocation *invocation, uint64_t name, uint64_t arg,
                      uint64_t arg_size, struct buffer_request *request);
int invocation_named_format(const struct invocation *invocation, const char *name, uint64_t arg,
                            uint64_t arg_size, struct buffer_request *request);

/* Returns the caller's new descriptor. */
int invocation_create(const struct invocation *invocation, const struct creation *creation);

/* These decode a call for the trace. Only the engine's own process knows a PMC's event. */
void trace_creation(struct text *arguments, const struct creation *creation);
void trace_call(struct text *arguments, const struct call *call, int64_t result, bool is_local);
void trace_line(pid_t tid, const char *name, const struct text *arguments, int64_t result);
