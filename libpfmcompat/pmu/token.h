/*
 * An event that has no code in the model travels as a token in an event select: a mark and a
 * number in the reserved bits, and a hash of its name in place of the event and its masks.
 */
#pragma once

#include "pmu/outcome.h"
#include "pmu/selection.h"

#define TOKEN_BITS (UINT64_MAX << 42)

struct token {
    const struct event *event;
    struct translation translation;
    uint64_t value; /* without privilege or enable bits */
    char name[];
};

/* The same selection always gives the same token. 0, or a refusal. */
int token_for(const struct selection *selection, const struct token **token);

/* Safe in a signal handler. */
bool is_token(uint64_t value);

/* NULL if it was not made in this process. Safe in a signal handler. */
const struct token *token_in(uint64_t value);
