#include "pmu/select.h"

#include "pmu/host.h"
#include "pmu/tables.h"
#include "pmu/token.h"
#include "pmu/translation.h"
#include "support/settings.h"

#include <errno.h>
#include <stdatomic.h>

#define NAME_SIZE 128

static const uint64_t FIXED_CODES[FIXED_COUNTERS] = {CODE_INSTRUCTIONS, CODE_CORE_CYCLES,
                                                     CODE_REFERENCE_CYCLES};

int select_of(const struct model *model, const struct selection *selection, uint64_t *select)
{
    const struct token *token = NULL;

    if (selection->event->table == table_of_model(model)) {
        *select = selection_code(selection);
        return 0;
    }

    const int result = token_for(selection, &token);
    if (result == 0)
        *select = token->value;
    return result;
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

bool select_is_on(uint64_t select)
{
    return (select & SELECT_ENABLE) != 0 && (select & SELECT_MODES) != 0;
}

static void translate_token(uint64_t select, struct outcome *outcome)
{
    const struct token *token = token_in(select);

    *outcome = token != NULL ? token->outcome : (struct outcome){0};
    if (token == NULL)
        outcome_refuse(outcome, "its value has been changed, or was dispatched in another "
                                "process; dispatch it again in this one");
    else if ((select & (SELECT_CONDITION | SELECT_SCOPE)) != 0)
        outcome_refuse(outcome, "an event from outside the PMU model takes no threshold, invert, "
                                "edge or any-thread setting; clear them");
}

static bool drops_kernel_mode(uint64_t select)
{
    return (select & SELECT_KERNEL) != 0 && settings()->user_only && !host()->kernel_allowed;
}

static void set_modes(uint64_t select, struct outcome *outcome)
{
    const bool user = (select & SELECT_USER) != 0;
    const bool in_kernel =
        outcome->only_in_kernel || ((select & SELECT_KERNEL) != 0 && !drops_kernel_mode(select));

    for (unsigned i = 0; i < outcome->event.core_types; i++) {
        outcome->event.on[i].user = user;
        outcome->event.on[i].kernel = in_kernel;
    }
    if (!user && !in_kernel)
        outcome_refuse(outcome, "it asks for kernel mode alone, of which PFMCOMPAT_USER_ONLY "
                                "leaves nothing; run 'sysctl kernel.perf_event_paranoid=1' as "
                                "root or give the program CAP_PERFMON");
    else if (outcome->has_no_filter && !(user && in_kernel))
        outcome_refuse(outcome, "this kernel's IBS cannot tell user mode from kernel mode; ask "
                                "for both, or use a kernel with ibs_op/format/swfilt");
}

void select_translate(const struct model *model, uint64_t select, struct outcome *outcome)
{
    if (is_token(select))
        translate_token(select, outcome);
    else
        translate_code(model, select, outcome);
    if (outcome->verdict != VERDICT_REFUSED)
        set_modes(select, outcome);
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

void outcome_add_notes(const struct outcome *outcome, struct text *text)
{
    if (outcome->note != NULL)
        text_add(text, "%s", outcome->note);
    if (outcome->more_note != NULL)
        text_add(text, "; %s", outcome->more_note);
}

static __attribute__((noinline)) int tell(const struct model *model, uint64_t select,
                                          const struct outcome *outcome)
{
    char name[NAME_SIZE];
    char notes[EXPLANATION_SIZE];
    struct text name_text = TEXT_IN(name);
    struct text notes_text = TEXT_IN(notes);

    select_name(model, select, &name_text);
    outcome_add_notes(outcome, &notes_text);
    if (outcome->verdict == VERDICT_REFUSED)
        return log_error(EINVAL, "%s cannot be counted: %s", name, notes);
    if (outcome->is_stand_in)
        log_warn("%s is really %s, as '*' in PFMCOMPAT_MAP asks", name, outcome->event.name);
    else
        log_warn("%s is approximated by %s: %s", name, outcome->event.name, notes);
    return 0;
}

int select_check(const struct model *model, uint64_t select)
{
    struct outcome outcome;

    select_translate(model, select, &outcome);
    return outcome.verdict == VERDICT_REFUSED ? tell(model, select, &outcome) : 0;
}

void notice_clock(const char *reason)
{
    static atomic_flag told = ATOMIC_FLAG_INIT;

    if (!atomic_flag_test_and_set(&told))
        log_warn("%sa clock counts nanoseconds on a CPU, kernel time included", reason);
}

void select_give_notices(const struct model *model, uint64_t select)
{
    struct outcome outcome;

    select_translate(model, select, &outcome);
    if (outcome.note != NULL || outcome.is_stand_in)
        tell(model, select, &outcome);
    if (outcome.event.kind == HOST_EVENT_CLOCK && (select & SELECT_MODES) != SELECT_MODES)
        notice_clock("whatever privilege level is asked for, ");
    if (drops_kernel_mode(select))
        log_warn("kernel mode may not be counted here, so user mode is counted alone, as "
                 "PFMCOMPAT_USER_ONLY asks");
}
