/*
 * Wraps libpfm4. This file is compiled against libpfm4's own perfmon/pfmlib.h, and linked with its
 * archive into one object in which only the names of libpfm4.h stay global.
 */
#include "pmu/libpfm4.h"

#include <errno.h>
#include <locale.h>
#include <perfmon/pfmlib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CODES 8
#define NAME_SIZE 4200

/* meson.build points libpfm4's references to getenv, strtok, stdout and stderr here. */
char *private_getenv(const char *name);
char *private_strtok(char *text, const char *separators);
FILE *private_stdout;
FILE *private_stderr;

/* The program's LIBPFM_* variables are meant for libpfm 3. */
char *private_getenv(const char *name)
{
    static char yes[] = "1";
    static char perf[] = "perf"; /* that PMU's start-up walks every tracepoint */

    if (strcmp(name, "LIBPFM_ENCODE_INACTIVE") == 0)
        return yes;
    return strcmp(name, "LIBPFM_DISABLED_PMUS") == 0 ? perf : NULL;
}

/* The program may be in the middle of a strtok of its own. */
char *private_strtok(char *text, const char *separators)
{
    static char *rest;

    return strtok_r(text, separators, &rest);
}

static pthread_once_t once = PTHREAD_ONCE_INIT;

/* Does what defer-relocations has spared the loader. The build's own programs link libpfm4 as it
 * is. */
static void relocate_tables(void)
{
#ifdef HAS_DEFERRED_POINTERS
    extern uintptr_t deferred_data[];
    extern const uint64_t deferred_pointers[];
    extern const unsigned deferred_pointer_masks;

    for (size_t i = 0; i < deferred_pointer_masks; i++) {
        for (uint64_t left = deferred_pointers[i]; left != 0; left &= left - 1) {
            uintptr_t *word = &deferred_data[64 * i + (size_t)__builtin_ctzll(left)];
            *word += (uintptr_t)word;
        }
    }
#endif
}

static void initialise(void)
{
    relocate_tables();
    private_stdout = private_stderr = stderr;
    pfm_initialize();
}

/* Moves to the next PMU after `*pmu` that this libpfm4 has. */
static bool next_pmu(int *pmu, pfm_pmu_info_t *info)
{
    pthread_once(&once, initialise);
    while (++*pmu < PFM_PMU_MAX) {
        *info = (pfm_pmu_info_t){.size = sizeof(*info)};
        if (pfm_get_pmu_info((pfm_pmu_t)*pmu, info) == PFM_SUCCESS)
            return true;
    }
    return false;
}

static int read_event(int index, const struct table *table, struct event *event)
{
    pfm_event_info_t info = {.size = sizeof(info)};

    if (pfm_get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS)
        return -ENOMEM;

    struct event_mask *masks = calloc((size_t)info.nattrs + 1, sizeof(*masks));
    *event = (struct event){info.name, info.desc, info.code, info.is_precise != 0,
                            false,     masks,     0,         table};
    if (masks == NULL)
        return -ENOMEM;

    for (int i = 0; i < info.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof(mask)};

        if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS)
            return -ENOMEM;
        if (mask.type != PFM_ATTR_UMASK)
            break; /* the modifiers come last */
        masks[event->mask_count++] =
            (struct event_mask){mask.name, mask.desc, mask.code, mask.is_precise != 0, false};
    }
    return 0;
}

static int read_events(const pfm_pmu_info_t *info, struct table *table)
{
    struct event *events = calloc((size_t)info->nevents + 1, sizeof(*events));
    unsigned count = 0;

    if (events == NULL)
        return -ENOMEM;
    for (int index = info->first_event; index != -1 && count < (unsigned)info->nevents;
         index = pfm_get_event_next(index)) {
        if (read_event(index, table, &events[count++]) < 0) {
            while (count > 0)
                free((void *)events[--count].masks);
            free(events);
            return -ENOMEM;
        }
    }
    *table = (struct table){.name = info->name, .events = events, .count = count};
    return 0;
}

int libpfm4_read_table(const char *name, struct table *table)
{
    pfm_pmu_info_t info;

    for (int pmu = PFM_PMU_NONE; next_pmu(&pmu, &info);)
        if (strcmp(info.name, name) == 0)
            return read_events(&info, table);
    return -ENOENT;
}

const char *libpfm4_detected(void)
{
    pfm_pmu_info_t info;

    for (int pmu = PFM_PMU_NONE; next_pmu(&pmu, &info);)
        if (info.is_present && info.is_dfl && info.type == PFM_PMU_TYPE_CORE)
            return info.name;
    return NULL;
}

int libpfm4_encode(const char *table, const char *event, uint64_t *select, uint64_t *extra)
{
    uint64_t codes[MAX_CODES] = {0};
    pfm_pmu_encode_arg_t argument = {.codes = codes, .count = MAX_CODES, .size = sizeof(argument)};
    char name[NAME_SIZE];

    if (snprintf(name, sizeof(name), "%s::%s", table, event) >= (int)sizeof(name))
        return -EINVAL;
    pthread_once(&once, initialise);

    /* libpfm4 compares names by the locale, and in Turkish 'I' is not the capital of 'i'. */
    const locale_t programs = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    const int result = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &argument);
    freelocale(uselocale(programs));
    *select = codes[0];
    *extra = codes[1];
    if (result == PFM_ERR_NOMEM)
        return -ENOMEM;
    return result == PFM_SUCCESS ? 0 : -EINVAL;
}
