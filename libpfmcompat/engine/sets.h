/* Event sets: their calls, their order, and what entering one does. */
#pragma once

#include "engine/resets.h"

int64_t sets_create(struct context *context, const struct caller *caller, struct call *call);
int64_t sets_delete(struct context *context, const struct caller *caller, struct call *call);
int64_t sets_getinfo(struct context *context, const struct caller *caller, struct call *call);

/* Creates or redefines one. */
int sets_define(struct context *context, const pfarg_setdesc_t *description);

/* Their perf events must be closed. */
void sets_destroy_all(struct context *context);

/* Refuses an id that no set has. */
int sets_find(const struct context *context, unsigned id, struct set **set);
struct set *sets_following(const struct context *context, const struct set *set);

/* Makes it the active set, with its switch counts full. No other set may be running. */
void sets_select(struct context *context, struct set *set);
void sets_renew_slice(struct set *set);

/* A switch: both of those, one more run, and the resets that waited for its turn. */
void sets_enter(struct context *context, struct set *set, enum reset_kind kind);
