/* Reads events as a PMU's directory in sysfs spells them. This is safe in a signal handler. */
#include "pmu/host.h"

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

/* Ends the string at the first `separator`, and returns what follows, or NULL. */
static char *split(char *text, char separator)
{
    char *at = strchr(text, separator);

    if (at != NULL)
        *at++ = '\0';
    return at;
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

    if (!read_file(pmu, "format", name, format))
        return false;

    char *range = split(format, ':');
    uint64_t *word = word_named(format, event);
    for (char *next; word != NULL && range != NULL; range = next) {
        next = split(range, ',');

        const char *end = split(range, '-');
        const uint64_t last = text_number(end != NULL ? end : range, 10);
        for (uint64_t bit = text_number(range, 10); bit <= last && bit < 64; bit++, value >>= 1)
            *word = (*word & ~BIT(bit)) | (value & 1) << bit;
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

    for (char *field = text, *next; field != NULL; field = next) {
        next = split(field, ',');

        const char *digits = split(field, '=');
        uint64_t value = 1;
        if (digits != NULL)
            value = strncmp(digits, "0x", 2) == 0 ? text_number(digits + 2, 16)
                                                  : text_number(digits, 10);
        if (!sysfs_event_set(pmu, field, value, event))
            return false;
    }
    return true;
}
