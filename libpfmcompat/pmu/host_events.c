/* Resolves the names of this host's own events. */
#include "pmu/libpfm4.h"
#include "pmu/translation.h"

#include <ctype.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <stdlib.h>
#include <string.h>

#define HEX_DIGITS      "0123456789abcdefABCDEF"
#define ARM_EVENT_BITS  UINT64_C(0xffff)
#define SET_BY_KERNEL   (SELECT_USER | SELECT_KERNEL | SELECT_INTERRUPT | SELECT_ENABLE)
#define SYSFS_NAME_SIZE 64

#ifdef __aarch64__
#define INSTRUCTION_WATCH_LENGTH HW_BREAKPOINT_LEN_4
#else
#define INSTRUCTION_WATCH_LENGTH sizeof(long)
#endif

static void begin(const char *name, enum host_event_kind kind, struct translation *translation)
{
    struct host_event *event = &translation->event;

    *translation =
        (struct translation){.verdict = VERDICT_NATIVE, .event = {.name = name, .kind = kind}};
    event->core_types = kind == HOST_EVENT_HARDWARE ? host()->core_types : 1;
    for (unsigned i = 0; i < event->core_types; i++)
        event->on[i] = (struct kernel_event){.type = host()->cores[i].type, .user = true};
}

void translation_lacks(struct translation *translation, unsigned core_type)
{
    translation->event.lacking |= 1U << core_type;
    translation->event.sums[core_type] = (struct host_sum){0};
    translation->event.on[core_type] = (struct kernel_event){
        .type = PERF_TYPE_HARDWARE,
        .config = host_generic_config(core_type, PERF_COUNT_HW_INSTRUCTIONS),
        .user = true,
    };
}

/* Where nothing may be opened, the load will say so, and that is the better explanation. */
static void check_hardware(struct translation *translation)
{
    for (unsigned i = 0; host()->has_pmu && !host()->forbidden && i < host()->core_types; i++) {
        const int result = host_try(&translation->event.on[i]);

        if (result == -ENOENT || result == -EINVAL || result == -EOPNOTSUPP)
            translation_lacks(translation, i);
    }
    translation->event.cost = counters_cost(&translation->event);
    if (!host()->has_pmu)
        translation_refuse(translation, NO_PMU_NOTE);
    else if (bit_count(translation->event.lacking) == host()->core_types)
        translation_refuse(translation,
                           "the kernel does not offer it on this CPU; 'pfminfo events' "
                           "lists what it does offer");
}

void host_event_raw(const char *name, uint64_t config, struct translation *translation)
{
    begin(name, HOST_EVENT_HARDWARE, translation);
    translation->event.on[0].config = config;
    translation->event.cost = counters_cost(&translation->event);
    if (!host()->has_pmu)
        translation_refuse(translation, NO_PMU_NOTE);
    else if (host()->core_types > 1)
        translation_refuse(translation,
                           "a raw code means something else on each kind of core in this "
                           "CPU; use a name from 'pfminfo events'");
}

static void resolve_software(const struct perf_name *perf, struct translation *translation)
{
    begin(perf->event.name, perf->kind == PERF_NAME_CLOCK ? HOST_EVENT_CLOCK : HOST_EVENT_SOFTWARE,
          translation);
    translation->event.on[0].type = PERF_TYPE_SOFTWARE;
    translation->event.on[0].config = perf->event.code;
    translation->only_in_kernel = perf->kind == PERF_NAME_IN_KERNEL;
    if (translation->only_in_kernel && !host()->kernel_allowed && !host()->forbidden)
        translation_refuse(translation,
                           "it happens in kernel mode, which this process may not count; run "
                           "'sysctl kernel.perf_event_paranoid=1' as root or give the "
                           "program CAP_PERFMON");
}

static void resolve_perf_name(const struct perf_name *perf, struct translation *translation)
{
    if (perf->kind < PERF_NAME_HARDWARE) {
        resolve_software(perf, translation);
        return;
    }
    begin(perf->event.name, HOST_EVENT_HARDWARE, translation);
    if (perf->kind == PERF_NAME_MEMORY) {
        memory_event_resolve(translation);
        translation->event.cost = counters_cost(&translation->event);
        return;
    }
    for (unsigned i = 0; i < translation->event.core_types; i++) {
        struct kernel_event *form = &translation->event.on[i];

        form->type = perf->kind == PERF_NAME_CACHE ? PERF_TYPE_HW_CACHE : PERF_TYPE_HARDWARE;
        form->config = host_generic_config(i, perf->event.code);
    }
    check_hardware(translation);
}

static uint32_t access_named(const char *text)
{
    if (*text == '\0' || text_casecmp(text, ":rw") == 0 || text_casecmp(text, ":wr") == 0)
        return HW_BREAKPOINT_RW;
    if (text_casecmp(text, ":w") == 0)
        return HW_BREAKPOINT_W;
    if (text_casecmp(text, ":r") == 0)
        return HW_BREAKPOINT_R;
    return text_casecmp(text, ":x") == 0 ? HW_BREAKPOINT_X : HW_BREAKPOINT_EMPTY;
}

static bool resolve_breakpoint(const char *name, struct translation *translation)
{
    struct kernel_event *form = &translation->event.on[0];
    char *rest = NULL;

    if (text_ncasecmp(name, "mem:", 4) != 0 || !isdigit((unsigned char)name[4]))
        return false;
    begin(name, HOST_EVENT_BREAKPOINT, translation);
    form->type = PERF_TYPE_BREAKPOINT;
    errno = 0;
    form->config1 = strtoull(name + 4, &rest, 0);
    if (rest[0] == '/' && rest[1] != '\0' && strchr("1248", rest[1]) != NULL) {
        form->config2 = (uint64_t)(rest[1] - '0');
        rest += 2;
    }
    form->bp_type = access_named(rest);
    if (form->config2 == 0)
        form->config2 =
            form->bp_type == HW_BREAKPOINT_X ? INSTRUCTION_WATCH_LENGTH : HW_BREAKPOINT_LEN_4;
    return errno == 0 && form->bp_type != HW_BREAKPOINT_EMPTY;
}

static bool resolve_raw(const char *name, struct translation *translation)
{
    const size_t digits = text_lower(name[0]) == 'r' ? strspn(name + 1, HEX_DIGITS) : 0;

    if (digits == 0 || digits > 16 || name[1 + digits] != '\0')
        return false;
    host_event_raw(name, strtoull(name + 1, NULL, 16), translation);
    if (translation->verdict != VERDICT_REFUSED)
        check_hardware(translation);
    return true;
}

static bool add_encoding(const struct table *table, const char *name, struct kernel_event *form)
{
    uint64_t select = 0;
    uint64_t extra = 0;

    if (resource_error_note(libpfm4_encode(table->name, name, &select, &extra)) < 0)
        return false;
    form->config |= select & (host()->vendor == HOST_VENDOR_ARM ? ARM_EVENT_BITS : ~SET_BY_KERNEL);
    form->config1 |= extra;
    return true;
}

static bool encode_native(unsigned core_type, const char *name, struct kernel_event *form)
{
    const struct table *table = table_of_host(core_type);
    const size_t length = strcspn(name, ":");

    if (table_find(table, name, length) == NULL)
        return false;
    if (name[length] == '\0')
        return add_encoding(table, name, form);

    for (const char *masks = name + length; *masks != '\0'; masks += strcspn(masks + 1, "+") + 1) {
        char storage[MAX_NAME_LENGTH + 1];
        struct text part = TEXT_IN(storage);

        text_add(&part, "%.*s:%.*s", (int)length, name, (int)strcspn(masks + 1, "+"), masks + 1);
        if (!add_encoding(table, storage, form))
            return false;
    }
    return true;
}

static bool encode_from_sysfs(const char *pmu, const char *name, struct kernel_event *form)
{
    char lower[SYSFS_NAME_SIZE] = "";

    for (size_t i = 0; name[i] != '\0'; i++) {
        if (i + 1 == sizeof(lower) || !(text_is_alnum(name[i]) || strchr("-_", name[i])))
            return false;
        lower[i] = text_lower(name[i]);
    }
    return sysfs_event_read(pmu, lower, form);
}

/* sysfs comes first, since on Arm it lists only what the core implements. */
bool host_listed_resolve(const char *name, native_encoder *encode, struct translation *translation)
{
    const struct perf_name *perf = perf_name_find(name, strlen(name));
    unsigned found = 0;

    if (perf != NULL) {
        resolve_perf_name(perf, translation);
        return true;
    }
    begin(name, HOST_EVENT_HARDWARE, translation);
    for (unsigned i = 0; i < host()->core_types; i++) {
        if (encode_from_sysfs(host()->cores[i].name, name, &translation->event.on[i]) ||
            (encode != NULL && encode(i, name, &translation->event.on[i])))
            found++;
        else
            translation_lacks(translation, i);
    }
    if (found > 0)
        check_hardware(translation);
    return found > 0;
}

bool host_event_resolve(const char *name, struct translation *translation)
{
    return resolve_breakpoint(name, translation) || resolve_raw(name, translation) ||
           host_listed_resolve(name, encode_native, translation);
}
