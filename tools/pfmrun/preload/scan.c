/* Searches the loaded objects for a libpfm. The i386 stub has this file too. */
#include "preload/preload.h"

#include <stdlib.h>
#include <string.h>

struct search {
    uintptr_t address;
    struct dl_phdr_info *found;
};

static int match_object(struct dl_phdr_info *object, size_t size, void *argument)
{
    const struct search *search = argument;

    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            *search->found =
                (struct dl_phdr_info){object->dlpi_addr, object->dlpi_name, object->dlpi_phdr,
                                      .dlpi_phnum = object->dlpi_phnum};
            return 1;
        }
    }
    return 0;
}

bool scan_find_object(const void *address, struct dl_phdr_info *object)
{
    return dl_iterate_phdr(match_object, &(struct search){(uintptr_t)address, object}) != 0;
}

/* Returns the segment's bytes if it is constant, and else NULL. The stub's own strings never count.
 */
static const void *constant_bytes(const struct dl_phdr_info *object, size_t index)
{
    const ElfW(Phdr) *segment = &object->dlpi_phdr[index];
    const uintptr_t start = object->dlpi_addr + segment->p_vaddr;

    if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_W)) != PF_R ||
        (uintptr_t)ASAN_ALLOWS_PRELOAD - start < segment->p_filesz)
        return NULL;
    return (const void *)start;
}

bool scan_for_string(const struct dl_phdr_info *object, const char *string)
{
    for (size_t i = object->dlpi_phnum; i-- > 0;) { /* the strings are mostly in the last one */
        const void *bytes = constant_bytes(object, i);
        if (bytes != NULL &&
            memmem(bytes, object->dlpi_phdr[i].p_filesz, string, strlen(string) + 1) != NULL)
            return true;
    }
    return false;
}

enum abi_id scan_chosen_abi(void)
{
    const char *chosen = getenv("PFMCOMPAT_INTERFACE");

    for (unsigned abi = 0; chosen != NULL && abi < ABI_GENERATIONS; abi++)
        if (strcmp(chosen, generation_version((enum abi_id)abi)) == 0)
            return (enum abi_id)abi;
    return ABI_V2;
}

struct generation scan_for_libpfm(const struct dl_phdr_info *object)
{
    struct evidence evidence = {.is_i386 = sizeof(void *) == 4};

    for (size_t i = object->dlpi_phnum; i-- > 0;)
        if (constant_bytes(object, i) != NULL)
            generation_scan_strings(&evidence, constant_bytes(object, i),
                                    object->dlpi_phdr[i].p_filesz);
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (constant_bytes(object, i) != NULL && (object->dlpi_phdr[i].p_flags & PF_X) != 0)
            generation_scan_code(&evidence, constant_bytes(object, i),
                                 object->dlpi_phdr[i].p_filesz);
    return generation_of(&evidence, scan_chosen_abi());
}
