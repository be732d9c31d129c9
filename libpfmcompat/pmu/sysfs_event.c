/* Reads events as a PMU's directory in sysfs spells them. */
#include "pmu/host.h"

#include <stdlib.h>
#include <string.h>

#define TEXT_SIZE 160

static bool read_file(const char *pmu, const char *directory, const char *name,
                      char text[TEXT_SIZE])
{
    char storage[TEXT_SIZE];
    struct text path = TEXT_IN(storage);

    text_add(&path, "%s/%s", directory, name);
    return host_read_pmu_file(pmu, storage, text, TEXT_SIZE);
}

static uint64_t *word_named(const char *name, struct kernel_event *event)
{
    if (strcmp(name, "config") == 0)
        return &event->config;
    if (strcmp(name, "config1") == 0)
        return &event->config1;
    return strcmp(name, "config2") == 0 ? &event->config2 : NULL;
}

/* A format reads "config:0-7,32-35": the value's low bits go to the first range. */
bool sysfs_event_set(const char *pmu, const char *name, uint64_t value, struct kernel_event *event)
{
    char format[TEXT_SIZE];
    char *ranges = format;

    if (!read_file(pmu, "format", name, format))
        return false;

    uint64_t *word = word_named(strsep(&ranges, ":"), event);
    while (word != NULL && ranges != NULL) {
        char *end = NULL;
        const unsigned long first = strtoul(strsep(&ranges, ","), &end, 10);
        const unsigned long last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;

        for (unsigned long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
            *word = (*word & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    }
    return word != NULL && value == 0;
}

/* An event reads "event=0xcd,umask=0x1,edge". */
bool sysfs_event_read(const char *pmu, const char *name, struct kernel_event *event)
{
    char text[TEXT_SIZE];

    if (!host_read_pmu_file(pmu, "type", text, sizeof(text)))
        return false;
    event->type = (uint32_t)text_number(text, 10);
    if (!read_file(pmu, "events", name, text))
        return false;

    for (char *terms = text; terms != NULL;) {
        char *value = strsep(&terms, ",");
        const char *field = strsep(&value, "=");

        if (!sysfs_event_set(pmu, field, value == NULL ? 1 : strtoull(value, NULL, 0), event))
            return false;
    }
    return true;
}
