/* A loaded ELF object, read in place: the functions that it defines and those that it imports. */
#pragma once

#include <link.h>
#include <stdbool.h>

struct relocations {
    const Elf64_Rela *entries;
    size_t count;
};

struct object {
    const struct dl_phdr_info *info; /* NULL after object_read_mapped */
    uintptr_t base;
    const Elf64_Dyn *dynamic;
    const Elf64_Sym *symbols;
    const char *strings;
    const uint16_t *versions;
    const uint32_t *gnu_hash;
    const uint32_t *sysv_hash;
    struct relocations calls; /* through the PLT */
    struct relocations data;
};

/* These return false for an object with no dynamic symbols. */
bool object_read(const struct dl_phdr_info *info, struct object *object);
bool object_read_mapped(uintptr_t base, const Elf64_Dyn *dynamic, struct object *object);

bool object_contains(const struct dl_phdr_info *info, const void *address);

/*
 * Whether the object at `index` of dl_iterate_phdr's list may have been loaded since an earlier
 * walk, whose `reach` is its number of objects plus dlpi_subs. New objects join the list's end.
 */
static inline bool object_is_new(const struct dl_phdr_info *info, size_t index, uint64_t reach)
{
    return index + info->dlpi_subs >= reach;
}

/* Whether `library` is the object's own name (DT_SONAME), or a name that it needs (DT_NEEDED). */
bool object_lists(const struct object *object, int64_t tag, const char *library);

/* The function that the object exports under this name, by preference in the default version; or
 * NULL. */
void *object_function(const struct object *object, const char *name);

bool object_is_libc(const struct object *object);

/* What an imported function should be replaced by, or NULL for no change. */
typedef void *import_chooser(const char *name, void *argument);

/* Rewrites the object's GOT. The object must be fully relocated, and come from object_read. */
void object_redirect_imports(const struct object *object, import_chooser *choose, void *argument);
