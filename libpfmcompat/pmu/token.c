#include "pmu/token.h"

#include "pmu/shortage.h"
#include "pmu/translation.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TOKENS   4096
#define NUMBER_SHIFT 42
#define MARK_BITS    (UINT64_MAX << 54)
#define MARK         UINT64_C(0xa5c0000000000000)
#define HASH_BITS    (SELECT_EVENT | SELECT_MASKS)

/* Filled from the start and never emptied, so that readers need no lock. */
static struct token *_Atomic tokens[MAX_TOKENS];

static uint64_t hash_of(const char *name)
{
    uint32_t hash = 2166136261U; /* FNV-1a */

    for (; *name != '\0'; name++)
        hash = (hash ^ (unsigned char)*name) * 16777619U;
    return (hash ^ hash >> 16) & HASH_BITS;
}

/* Fills a slot, unless another thread does so first. */
static int add_token(uint64_t number, const struct selection *selection, const char *name)
{
    const size_t size = strlen(name) + 1;
    struct token *token = calloc(1, sizeof(*token) + size);
    struct token *none = NULL;

    if (token == NULL)
        return log_error(ENOMEM, "no memory for the event %s", name);
    token->value = MARK | number << NUMBER_SHIFT | hash_of(name);
    token->event = selection->event;
    memcpy(token->name, name, size);
    resource_error_forget();
    translate_selection(selection, token->name, &token->translation);

    const int result = resource_error_check();
    if (result < 0 || !atomic_compare_exchange_strong(&tokens[number], &none, token))
        free(token);
    return result;
}

int token_for(const struct selection *selection, const struct token **token)
{
    char name[MAX_NAME_LENGTH + 1];
    struct text text = TEXT_IN(name);

    selection_name(selection, &text);
    for (uint64_t number = 0; number < MAX_TOKENS; number++) {
        const int result = tokens[number] == NULL ? add_token(number, selection, name) : 0;

        if (result < 0)
            return result;
        *token = tokens[number];
        if ((*token)->event == selection->event && strcmp((*token)->name, name) == 0)
            return 0;
    }
    return log_error(ENOSPC, "a process can use %d events from outside the PMU model at most",
                     MAX_TOKENS);
}

bool is_token(uint64_t value)
{
    return (value & MARK_BITS) == MARK;
}

const struct token *token_in(uint64_t value)
{
    const struct token *token = tokens[value >> NUMBER_SHIFT & (MAX_TOKENS - 1)];

    return token != NULL && (value & (TOKEN_BITS | HASH_BITS)) == token->value ? token : NULL;
}
