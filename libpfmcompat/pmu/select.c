/* Makes, checks and translates the value of one event select, which is a code or a token. */
#include "pmu/translation.h"
#include "support/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define NAME_SIZE    128
#define MAX_TOKENS   4096
#define NUMBER_SHIFT 42
#define MARK_BITS    (UINT64_MAX << 54)
#define MARK         UINT64_C(0xa5c0000000000000)
#define HASH_BITS    (SELECT_EVENT | SELECT_MASKS)

struct token {
    const struct event *event;
    struct translation translation;
    uint64_t value; /* without privilege or enable bits */
    char name[];
};

/* Slots fill from the start and are never emptied, so that readers need no lock. */
static struct token *_Atomic tokens[MAX_TOKENS];

static const uint64_t FIXED_CODES[FIXED_COUNTERS] = {CODE_INSTRUCTIONS, CODE_CORE_CYCLES,
                                                     CODE_REFERENCE_CYCLES};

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

/* The same selection always gives the same token. */
int select_of(const struct model *model, const struct selection *selection, uint64_t *select)
{
    char name[MAX_NAME_LENGTH + 1];
    struct text text = TEXT_IN(name);

    if (model_of_event(selection->event) == model) {
        *select = selection_code(selection);
        return 0;
    }
    selection_name(selection, &text);
    for (uint64_t number = 0; number < MAX_TOKENS; number++) {
        const int result = tokens[number] == NULL ? add_token(number, selection, name) : 0;

        if (result < 0)
            return result;
        *select = tokens[number]->value;
        if (tokens[number]->event == selection->event && strcmp(tokens[number]->name, name) == 0)
            return 0;
    }
    return log_error(ENOSPC, "a process can use %d events from outside the PMU model at most",
                     MAX_TOKENS);
}

bool is_token(uint64_t value)
{
    return (value & MARK_BITS) == MARK;
}

uint64_t select_extra_bits(const struct model *model, uint64_t select)
{
    if (is_token(select))
        return TOKEN_BITS;
    if (model_is_paired(model, select))
        return SELECT_PAIRED;
    return model_off_core_pmc(model, select) != 0 ? SELECT_RESPONSE : 0;
}

/* Gives NULL for a token that this process did not make. */
static const struct token *token_in(uint64_t value)
{
    const struct token *token = tokens[value >> NUMBER_SHIFT & (MAX_TOKENS - 1)];

    return token != NULL && (value & (TOKEN_BITS | HASH_BITS)) == token->value ? token : NULL;
}

const char *token_name(uint64_t value)
{
    const struct token *token = is_token(value) ? token_in(value) : NULL;

    return token != NULL ? token->name : NULL;
}

uint64_t select_of_fixed(unsigned n, uint64_t control)
{
    const uint64_t field = control >> n * FIXED_FIELD_BITS;

    return FIXED_CODES[n] | SELECT_ENABLE | (field & FIXED_USER ? SELECT_USER : 0) |
           (field & FIXED_KERNEL ? SELECT_KERNEL : 0) | (field & FIXED_ANY ? SELECT_ANY : 0);
}

uint64_t fixed_control_of(unsigned n, uint64_t select)
{
    const uint64_t field = FIXED_INTERRUPT | (select & SELECT_USER ? FIXED_USER : 0) |
                           (select & SELECT_KERNEL ? FIXED_KERNEL : 0) |
                           (select & SELECT_ANY ? FIXED_ANY : 0);
    const uint64_t what = select & (TOKEN_BITS | SELECT_CODE | SELECT_CONDITION);

    return what == FIXED_CODES[n] ? field << n * FIXED_FIELD_BITS : 0;
}

static void translate_token(uint64_t select, struct translation *translation)
{
    const struct token *token = token_in(select);

    *translation = token != NULL ? token->translation : (struct translation){0};
    if (token == NULL)
        translation_refuse(translation, "its value has been changed, or was dispatched in another "
                                        "process; dispatch it again in this one");
    else if ((select & (SELECT_CONDITION | SELECT_SCOPE)) != 0)
        translation_refuse(translation,
                           "an event from outside the PMU model takes no threshold, invert, "
                           "edge or any-thread setting; clear them");
}

static bool drops_kernel_mode(uint64_t select)
{
    return (select & SELECT_KERNEL) != 0 && settings()->user_only && !host()->kernel_allowed;
}

void translation_set_modes(uint64_t select, struct translation *translation)
{
    const bool user = (select & SELECT_USER) != 0;
    const bool in_kernel = translation->only_in_kernel ||
                           ((select & SELECT_KERNEL) != 0 && !drops_kernel_mode(select));

    for (unsigned i = 0; i < translation->event.core_types; i++) {
        translation->event.on[i].user = user;
        translation->event.on[i].kernel = in_kernel;
    }
    if (!user && !in_kernel)
        translation_refuse(translation,
                           "it asks for kernel mode alone, of which PFMCOMPAT_USER_ONLY "
                           "leaves nothing; run 'sysctl kernel.perf_event_paranoid=1' as "
                           "root or give the program CAP_PERFMON");
    else if (translation->has_no_filter && !(user && in_kernel))
        translation_refuse(translation,
                           "this kernel's IBS cannot tell user mode from kernel mode; ask "
                           "for both, or use a kernel with ibs_op/format/swfilt");
}

void select_translate(const struct model *model, uint64_t select, struct translation *translation)
{
    if (is_token(select))
        translate_token(select, translation);
    else
        translate_code(model, select, translation);
    if (translation->verdict != VERDICT_REFUSED)
        translation_set_modes(select, translation);
}

void select_name(const struct model *model, uint64_t select, struct text *text)
{
    if (!is_token(select))
        name_code(model, select, text);
    else if (token_in(select) != NULL)
        text_add(text, "%s", token_in(select)->name);
    else
        text_add(text, "event 0x%llx", (unsigned long long)select);
}

void translation_add_notes(const struct translation *translation, struct text *text)
{
    if (translation->note != NULL)
        text_add(text, "%s", translation->note);
    if (translation->more_note != NULL)
        text_add(text, "; %s", translation->more_note);
    if (translation->verdict != VERDICT_REFUSED && translation->event.lacking != 0)
        text_add(text,
                 "%sonly the %s have this event, so reading fails if the thread ran on another "
                 "core: pin it with taskset",
                 translation->note != NULL ? "; " : "",
                 has_bit(translation->event.lacking, 0) ? "E-cores" : "P-cores");
}

/* Not inline, so that its buffers take no stack in the usual case, which may be in a handler. */
static __attribute__((noinline)) int tell(const struct model *model, uint64_t select,
                                          const struct translation *translation)
{
    char name[NAME_SIZE];
    char notes[EXPLANATION_SIZE];
    struct text name_text = TEXT_IN(name);
    struct text notes_text = TEXT_IN(notes);

    select_name(model, select, &name_text);
    translation_add_notes(translation, &notes_text);
    if (translation->verdict == VERDICT_REFUSED)
        return log_error(translation->resource_error != 0 ? translation->resource_error : EINVAL,
                         "%s cannot be counted: %s", name, notes);
    if (translation->is_fallback)
        log_warn("%s is really %s, as '*' in PFMCOMPAT_MAP asks", name, translation->event.name);
    else if (translation->note != NULL)
        log_warn("%s is approximated by %s: %s", name, translation->event.name, notes);
    else
        log_warn("%s is counted as %s: %s", name, translation->event.name, notes);
    return 0;
}

int select_check(const struct model *model, uint64_t select, struct translation *translation)
{
    select_translate(model, select, translation);
    return translation->verdict == VERDICT_REFUSED ? tell(model, select, translation) : 0;
}

void notice_clock(const char *reason)
{
    static atomic_flag told = ATOMIC_FLAG_INIT;

    if (!atomic_flag_test_and_set(&told))
        log_warn("%sa clock counts nanoseconds on a CPU, kernel time included", reason);
}

void select_give_notices(const struct model *model, uint64_t select,
                         const struct translation *translation)
{
    if (translation->note != NULL || translation->is_fallback || translation->event.lacking != 0)
        tell(model, select, translation);
    if (translation->event.kind == HOST_EVENT_CLOCK && (select & SELECT_MODES) != SELECT_MODES)
        notice_clock("whatever privilege level is asked for, ");
    if (drops_kernel_mode(select))
        log_warn("kernel mode may not be counted here, so user mode is counted alone, as "
                 "PFMCOMPAT_USER_ONLY asks");
}
