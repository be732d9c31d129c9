/* `pfminfo check` counts known work with each translated event, on each kind of core. */
#include "pfminfo.h"

#include "common/message.h"
#include "pmu/translation.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define ROW      "%-14s %9s %9s  %-17s %-8s %s\n"
#define ATTEMPTS 3

struct check {
    const struct old_event *old;
    const struct host_event *event;
    unsigned core_type;
    const struct expectation *expectation; /* NULL if no work has a known count of the event */
    int64_t counted;
    const char *verdict;
};

struct totals {
    json_object *array; /* NULL for a table */
    unsigned rows;
    unsigned agree;
    unsigned unchecked;
};

/* Moves to a CPU of the core type. The list in sysfs reads like "0-7,16". */
static bool move_to(unsigned core_type, const cpu_set_t *allowed)
{
    char list[256];
    cpu_set_t set;

    if (host()->core_types == 1)
        return true;
    if (!host_read_pmu_file(host()->cores[core_type].name, "cpus", list, sizeof(list)))
        return false;
    CPU_ZERO(&set);
    for (char *rest = list; rest != NULL;) {
        char *end = NULL;
        const unsigned long first = strtoul(strsep(&rest, ","), &end, 10);
        const unsigned long last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;

        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &set);
    }
    CPU_AND(&set, &set, allowed);
    return sched_setaffinity(0, sizeof(set), &set) == 0;
}

/* Counts the terms in one pinned group, as a context would. Fails if that cannot run. */
static bool count(struct check *check)
{
    const struct host_sum *sum = &check->event->sums[check->core_type];
    const unsigned terms = sum->terms > 0 ? sum->terms : 1;
    struct perf_event_attr attr = kernel_attr(&check->event->on[check->core_type]);
    int fds[PMU_MAX_TERMS];
    unsigned opened = 0;

    attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    for (; opened < terms; opened++) {
        attr.config = sum->terms > 0 ? sum->term[opened].config : attr.config;
        attr.disabled = attr.pinned = opened == 0;
        fds[opened] = kernel->open(&attr, 0, -1, opened == 0 ? -1 : fds[0]);
        if (fds[opened] < 0)
            break;
    }

    bool ran = opened == terms;
    if (ran) {
        kernel->ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0);
        check->expectation->work->run();
        kernel->ioctl(fds[0], PERF_EVENT_IOC_DISABLE, 0);
    }
    check->counted = 0;
    for (unsigned i = 0; i < opened; i++) {
        struct {
            int64_t value;
            uint64_t running;
        } read = {0};

        ran &= kernel->read(fds[i], &read, sizeof(read)) > 0 && read.running > 0;
        check->counted += read.value * (sum->terms > 0 ? sum->term[i].weight : 1);
    }
    while (opened > 0)
        kernel->close(fds[--opened]);
    check->counted /= sum->divisor > 0 ? sum->divisor : 1;
    return ran;
}

static double expected_of(const struct expectation *expectation)
{
    return expectation->per_round * (double)expectation->work->rounds;
}

static const char *judge(struct check *check)
{
    const struct expectation *expectation = check->expectation;

    if (expectation->work->prepare != NULL && !expectation->work->prepare())
        return "unchecked";
    if (!count(check))
        return "did not run";

    const double share = (double)check->counted / expected_of(expectation);
    if (share >= expectation->least && share <= expectation->most)
        return "agrees";
    return check->counted == 0 ? "counts nothing" : "differs";
}

static void report(const struct check *check, struct totals *totals)
{
    const char *core = host()->cores[check->core_type].name;
    const bool is_checked = strcmp(check->verdict, "unchecked") != 0;
    const int64_t expected = is_checked ? (int64_t)expected_of(check->expectation) : 0;
    const char *work = is_checked ? check->expectation->work->name : "";
    char numbers[2][24] = {"-", "-"};

    totals->agree += strcmp(check->verdict, "agrees") == 0;
    totals->unchecked += !is_checked;
    if (totals->rows++ == 0 && totals->array == NULL)
        printf(ROW, "VERDICT", "EXPECTED", "COUNTED", "WORK", "PMU", "EVENT");
    if (totals->array == NULL) {
        if (is_checked) {
            snprintf(numbers[0], sizeof(numbers[0]), "%" PRId64, expected);
            snprintf(numbers[1], sizeof(numbers[1]), "%" PRId64, check->counted);
        }
        printf(ROW, check->verdict, numbers[0], numbers[1], is_checked ? work : "-", core,
               check->old->name);
        return;
    }

    json_object *row = json_object_new_object();
    json_add_text(row, "name", check->old->name);
    json_add_text(row, "counted_as", check->event->name);
    json_add_text(row, "pmu", core);
    json_add_text(row, "work", work);
    json_object_object_add(row, "expected", is_checked ? json_object_new_int64(expected) : NULL);
    json_object_object_add(row, "counted",
                           is_checked ? json_object_new_int64(check->counted) : NULL);
    json_add_text(row, "verdict", check->verdict);
    json_object_array_add(totals->array, row);
}

/* Other programs disturb the caches, so a count that differs is taken again. */
static void check_on_core(struct check *check, bool can_run, struct totals *totals)
{
    const unsigned earlier = totals->rows;

    for (const struct expectation *each = EXPECTATIONS; can_run && each->work != NULL; each++) {
        if (each->generic != check->old->generic)
            continue;
        check->expectation = each;
        check->verdict = judge(check);
        for (int i = 1; i < ATTEMPTS && strcmp(check->verdict, "differs") == 0; i++)
            check->verdict = judge(check);
        report(check, totals);
    }
    check->verdict = "unchecked";
    if (totals->rows == earlier)
        report(check, totals);
}

static int summarise(const struct totals *totals)
{
    const unsigned wrong = totals->rows - totals->agree - totals->unchecked;

    if (totals->array != NULL)
        json_print(stdout, totals->array);
    else if (totals->rows > 0)
        printf("\n%u agree, %u do not, and %u have no known work to check them with.\n",
               totals->agree, wrong, totals->unchecked);
    if (totals->rows == 0)
        warning("%s", host()->has_pmu
                          ? "no translated event matches; see 'pfminfo events'"
                          : "this machine has no hardware PMU, so no event is translated");
    else if (wrong > 0 && host()->is_guest)
        warning("this is a virtual machine, whose hypervisor may filter events or show another "
                "CPU's model");
    return totals->rows > 0 && wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int check_events(const char *pattern, bool json)
{
    const struct model *model = model_in_use();
    const struct perf_event_attr least = kernel_attr(&(struct kernel_event)KERNEL_DUMMY);
    struct totals totals = {.array = json ? json_object_new_array() : NULL};
    cpu_set_t allowed;

    if (host()->forbidden) {
        kernel_refuse_open(EACCES, &least, 0, -1, "events");
        fail(EXIT_FAILURE, "%s", log_last_error());
    }
    sched_getaffinity(0, sizeof(allowed), &allowed);
    for (const struct old_event *old = model->events; old->name != NULL; old++) {
        struct translation translation;

        translate_code(model, old->code, &translation);
        if (translation.verdict == VERDICT_REFUSED || translation.verdict == VERDICT_MAPPED ||
            !name_matches(pattern, old->name))
            continue;
        for (unsigned type = 0; type < translation.event.core_types; type++) {
            struct check check = {.old = old, .event = &translation.event, .core_type = type};

            if (!has_bit(translation.event.lacking, type))
                check_on_core(&check, move_to(type, &allowed), &totals);
        }
    }
    return summarise(&totals);
}
