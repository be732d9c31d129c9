/* Sends a call on an inherited context to the engine of the process that created the context. */
#include "engine/engine.h"

#include "pmu/translation.h"
#include "remote/remote.h"
#include "support/log.h"

#include <errno.h>

/*
 * A token is a number in the table of the process that dispatched the event, so the other engine
 * is asked for its own token by the event's name. Not inline, since the request takes much stack.
 */
static __attribute__((noinline)) int64_t exchange_token(int fd, const struct caller *caller,
                                                        const char *name, uint64_t *value)
{
    struct event_request request = {0};
    struct text text = TEXT_IN(request.name);
    struct call call = {.op = CALL_ENCODE_EVENT, .data = &request, .size = sizeof(request)};

    text_add(&text, "%s", name);
    if ((*value & SELECT_KERNEL) != 0)
        text_add(&text, (*value & SELECT_USER) != 0 ? ":uk" : ":k");

    const int64_t result = remote_call(fd, caller, &call, REMOTE_WAIT_WHILE_ALIVE);
    if (result == 0)
        *value = (*value & ~TOKEN_BITS) | (request.pmc_value & TOKEN_BITS);
    return result;
}

int64_t engine_forward(int fd, const struct caller *caller, struct call *call)
{
    pfarg_pmc_t *pmcs = call->op == CALL_WRITE_PMCS ? call->data : NULL;
    int64_t result = 0;

    for (size_t i = 0; result == 0 && pmcs != NULL && i < call->size / sizeof(*pmcs); i++) {
        const char *name = token_name(pmcs[i].reg_value);
        if (name != NULL)
            result = exchange_token(fd, caller, name, &pmcs[i].reg_value);
    }
    if (result == 0)
        result = remote_call(fd, caller, call, REMOTE_WAIT_WHILE_ALIVE);
    /* The descriptor is open, so EBADF alone would leave the user guessing. */
    return result == -EBADF ? log_refusal(-EBADF) : result;
}
