/* The way from an event's name or code to what this host counts for it, from the bottom up. */
#pragma once

#include "pmu/explain.h"
#include "pmu/host.h"
#include "pmu/tables.h"

#define NO_PMU_NOTE                                                                                \
    "this machine has no hardware PMU, as is usual in a virtual machine; name a substitute in "    \
    "PFMCOMPAT_MAP, such as '*=task-clock' (pfmrun --clock)"

#define CHOOSE_ANOTHER     "; choose another with 'pfminfo events', or name one in PFMCOMPAT_MAP"
#define NO_EQUIVALENT_NOTE "this CPU has no event known to mean the same" CHOOSE_ANOTHER

/* What an event becomes on this host. The strings last as long as the name that was translated. */
struct translation {
    enum verdict verdict;
    const char *note;        /* why the event is refused, or how the count differs; else NULL */
    const char *more_note;   /* a second way in which the count differs, or NULL */
    struct host_event event; /* counts user mode; meaningless after a refusal */
    int resource_error;      /* the errno of a refusal that says nothing about the event, or 0 */
    bool is_fallback;        /* PFMCOMPAT_MAP's "*" chose the event */
    bool only_in_kernel;     /* the event happens in the kernel, on the thread's behalf */
    bool has_no_filter;      /* the event cannot tell user mode from kernel mode */
};

static inline void translation_refuse(struct translation *translation, const char *why)
{
    translation->verdict = VERDICT_REFUSED;
    translation->note = why;
    translation->more_note = NULL;
}

/* memory_events.c: completes the translation of mem-loads or mem-stores. */
void memory_event_resolve(struct translation *translation);

/*
 * host_events.c: takes one of perf's names, mem:ADDRESS[/LENGTH][:ACCESS], rCODE, one of libpfm4's
 * names for this CPU, or a name that sysfs lists. In libpfm4's names, "A+B" joins masks that
 * libpfm4 will not combine. Returns false if the name means nothing here.
 */
bool host_event_resolve(const char *name, struct translation *translation);

/* Takes one of perf's names, a name that sysfs lists, or what `encode` takes unless it is NULL. */
typedef bool native_encoder(unsigned core_type, const char *name, struct kernel_event *form);
bool host_listed_resolve(const char *name, native_encoder *encode, struct translation *translation);

/* Takes the bits of an event select that mean something to this CPU. Safe in a signal handler. */
void host_event_raw(const char *name, uint64_t config, struct translation *translation);

/* Marks a core type as lacking the event. The driver still needs something to open there. */
void translation_lacks(struct translation *translation, unsigned core_type);

/* equivalents.c: safe in a signal handler, after translation_prepare. */
void translate_generic(enum generic_id generic, struct translation *translation);

/* map.c: reads PFMCOMPAT_MAP. The searches give NULL for no rule, and are safe in a handler. */
int map_load(void);
const struct translation *map_for_code(const struct model *model, uint64_t code);
const struct translation *map_for_host_event(const char *name);

/* translation.c: loads the settings and the map, and probes the host. Returns 0, or a refusal. */
int translation_prepare(void);

/* `name` is the selection's name, and must last as long as the translation is used. */
void translate_selection(const struct selection *selection, const char *name,
                         struct translation *translation);

/* These two take any value of an event select, and are safe in a signal handler. */
void translate_code(const struct model *model, uint64_t value, struct translation *translation);
void name_code(const struct model *model, uint64_t value, struct text *text);

/* Finds a model of the other vendor in which the value counts something else; or gives NULL. */
const struct model *model_that_disagrees(const struct model *model, uint64_t value);

/*
 * lookup.c: takes "EVENT:MASK:MASK" in any case, with blanks around it; a leading "host::" passes
 * over the old models. Returns 0, or sets log_last_error and returns a resource error, -ENOENT for
 * an unknown event, or -EINVAL for a bad mask, in which case the selection has the event alone.
 */
int lookup(const struct model *model, const char *name, struct selection *selection);

/* Copies a name without the blanks around it. Refuses a name that is too long. */
int trim_name(const char *name, char bare[MAX_NAME_LENGTH + 1]);

/*
 * select.c: an event that has no code in the model travels as a token in an event select: a mark
 * and a number in the reserved bits, and a hash of its name in place of the event and its masks.
 */
#define TOKEN_BITS (UINT64_MAX << 42)
bool is_token(uint64_t value);

/* The reserved bits in which a value carries a token, an off-core response or a pairing. */
uint64_t select_extra_bits(const struct model *model, uint64_t select);

/* The name of the event, if `value` is a token that this process has made. Else NULL. */
const char *token_name(uint64_t value);

/* Gives the event's code or token, with no privilege or enable bit. Returns 0, or a refusal. */
int select_of(const struct model *model, const struct selection *selection, uint64_t *select);

/* The rest is safe in a signal handler. A fixed counter is handled as if it had an event select. */

/* The select that fixed counter `n` stands for, under a value of the fixed control register. */
uint64_t select_of_fixed(unsigned n, uint64_t control);

/* Fixed counter `n`'s part of the control register, or 0 if that counter cannot count `select`. */
uint64_t fixed_control_of(unsigned n, uint64_t select);

/* Translates a code or a token, and sets the privilege modes of the host's event. */
void select_translate(const struct model *model, uint64_t select, struct translation *translation);
void select_name(const struct model *model, uint64_t select, struct text *text);

/* Translates likewise, and refuses an event that cannot be counted here. */
int select_check(const struct model *model, uint64_t select, struct translation *translation);

/* Gives the notices that are due for an event that will be counted. */
void select_give_notices(const struct model *model, uint64_t select,
                         const struct translation *translation);

/* Sets the privilege modes of a translation's event, and refuses modes that it cannot count. */
void translation_set_modes(uint64_t select, struct translation *translation);

/* Tells once what clocks count, after `reason`, which is "" or ends a clause. */
void notice_clock(const char *reason);

/* Adds how the count differs from what was asked, or why the event is refused. */
void translation_add_notes(const struct translation *translation, struct text *text);
