/* Answers a libpfm 3's getenv of LIBPFM_FORCE_PMU. The i386 stub has this file too. */
#include "preload.h"

#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

struct search {
    uintptr_t address;
    bool holds_mark;
};

static bool contains(const struct dl_phdr_info *object, uintptr_t address)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    }
    return false;
}

/* A sanitizer would report memmem for reading across the program's variables. */
static bool holds_mark(const char *bytes, size_t size)
{
    for (size_t at = 0; at + sizeof(OLD_LIBPFM_MARK) <= size; at++) {
        size_t matched = 0;
        while (bytes[at + matched] == OLD_LIBPFM_MARK[matched])
            if (++matched == sizeof(OLD_LIBPFM_MARK))
                return true;
    }
    return false;
}

static int search_object(struct dl_phdr_info *object, size_t size, void *argument)
{
    struct search *search = argument;

    (void)size;
    if (!contains(object, search->address))
        return 0;
    for (size_t i = 0; i < object->dlpi_phnum && !search->holds_mark; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            search->holds_mark =
                holds_mark((const char *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz);
    }
    return 1;
}

static bool is_in_old_libpfm(const void *code)
{
    struct search search = {.address = (uintptr_t)code};

    dl_iterate_phdr(search_object, &search);
    return search.holds_mark;
}

/* Allocators call getenv while they start up, when the next definition cannot be looked up. */
static char *real_value(const char *name)
{
    const size_t length = strlen(name);

    for (char **entry = environ; length > 0 && entry != NULL && *entry != NULL; entry++)
        if ((*entry)[0] == name[0] && strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

EXPORTED char *getenv(const char *name)
{
    char *value = real_value(name);

    if (name[0] != FORCE_VARIABLE[0] || strcmp(name, FORCE_VARIABLE) != 0)
        return value;
    if (is_in_old_libpfm(__builtin_return_address(0)))
        return (char *)forced_pmu_for_old_libpfm(value);

    /* pfmrun sets only numbers, so a name has been set later, for libpfm4. */
    char *replaced = real_value(HIDDEN_FORCE_VARIABLE);
    if (replaced == NULL || value == NULL || value[0] < '0' || value[0] > '9')
        return value;
    return replaced[0] != '\0' ? replaced : NULL;
}

/* Without this option gcc's AddressSanitizer refuses to start under any preload. */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return ASAN_ALLOWS_PRELOAD;
}
