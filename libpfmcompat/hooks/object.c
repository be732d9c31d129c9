/* Looks up the functions of a loaded ELF object, and rewrites the object's imports. */
#include "hooks/object.h"

#include "support/sys.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#if defined(__x86_64__)
#define RELOCATION_CALL    R_X86_64_JUMP_SLOT
#define RELOCATION_ADDRESS R_X86_64_GLOB_DAT
#elif defined(__aarch64__)
#define RELOCATION_CALL    R_AARCH64_JUMP_SLOT
#define RELOCATION_ADDRESS R_AARCH64_GLOB_DAT
#else
#error "the hooks know the relocations of x86-64 and arm64 only"
#endif

#define OLD_VERSION 0x8000 /* in DT_VERSYM: the symbol is not the default one of its name */

static const Elf64_Phdr *segment(const struct dl_phdr_info *info, uint32_t type)
{
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == type)
            return &info->dlpi_phdr[i];
    return NULL;
}

bool object_contains(const struct dl_phdr_info *info, const void *address)
{
    const uintptr_t offset = (uintptr_t)address - info->dlpi_addr;

    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *header = &info->dlpi_phdr[i];
        if (header->p_type == PT_LOAD && offset - header->p_vaddr < header->p_memsz)
            return true;
    }
    return false;
}

/* The loader has made the tables' addresses absolute, unless the dynamic section is read-only. */
static const void *table_at(uintptr_t base, uintptr_t address)
{
    return (const void *)(address != 0 && address < base ? address + base : address);
}

bool object_read_mapped(uintptr_t base, const Elf64_Dyn *dynamic, struct object *object)
{
    uint64_t values[DT_JMPREL + 1] = {0};
    uint64_t gnu_hash = 0;
    uint64_t relative = 0;
    uint64_t versions = 0;

    for (const Elf64_Dyn *entry = dynamic; entry != NULL && entry->d_tag != DT_NULL; entry++) {
        if ((uint64_t)entry->d_tag < COUNT_OF(values))
            values[entry->d_tag] = entry->d_un.d_val;
        else if (entry->d_tag == DT_GNU_HASH)
            gnu_hash = entry->d_un.d_val;
        else if (entry->d_tag == DT_RELACOUNT)
            relative = entry->d_un.d_val;
        else if (entry->d_tag == DT_VERSYM)
            versions = entry->d_un.d_val;
    }
    *object = (struct object){
        .base = base,
        .dynamic = dynamic,
        .symbols = table_at(base, values[DT_SYMTAB]),
        .strings = table_at(base, values[DT_STRTAB]),
        .versions = table_at(base, versions),
        .gnu_hash = table_at(base, gnu_hash),
        .sysv_hash = table_at(base, values[DT_HASH]),
        .calls = {table_at(base, values[DT_JMPREL]), values[DT_PLTRELSZ] / sizeof(Elf64_Rela)},
        .data = {table_at(base, values[DT_RELA]), values[DT_RELASZ] / sizeof(Elf64_Rela)},
    };
    /* The relocations that name no symbol come first, and are nearly all of a large object's. */
    if (relative > 0 && relative <= object->data.count) {
        object->data.entries += relative;
        object->data.count -= relative;
    }
    return object->symbols != NULL && object->strings != NULL;
}

bool object_read(const struct dl_phdr_info *info, struct object *object)
{
    const Elf64_Phdr *dynamic = segment(info, PT_DYNAMIC);
    const uintptr_t base = info->dlpi_addr;

    if (dynamic == NULL ||
        !object_read_mapped(base, (const Elf64_Dyn *)(base + dynamic->p_vaddr), object))
        return false;
    object->info = info;
    return true;
}

bool object_lists(const struct object *object, int64_t tag, const char *library)
{
    for (const Elf64_Dyn *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag && strcmp(object->strings + entry->d_un.d_val, library) == 0)
            return true;
    return false;
}

/* A program without PIE lists its PLT entries with an address, but as undefined. */
static void *function_at(const struct object *object, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = &object->symbols[index];

    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
        strcmp(object->strings + symbol->st_name, name) != 0)
        return NULL;
    return (void *)(object->base + symbol->st_value);
}

static void *function_by_gnu_hash(const struct object *object, const char *name)
{
    const uint32_t bucket_count = object->gnu_hash[0];
    const uint32_t first_hashed = object->gnu_hash[1];
    const uint32_t bloom_words = object->gnu_hash[2];
    const uint32_t *buckets = object->gnu_hash + 4 + 2 * (size_t)bloom_words;
    const uint32_t *hashes = buckets + bucket_count;

    uint32_t hash = 5381;
    for (const char *at = name; *at != '\0'; at++)
        hash = hash * 33 + (unsigned char)*at;

    void *older = NULL;
    uint32_t index = bucket_count == 0 ? STN_UNDEF : buckets[hash % bucket_count];
    for (bool more = index != STN_UNDEF; more; index++) {
        /* The lowest bit of a stored hash marks the last symbol of its bucket. */
        const uint32_t stored = hashes[index - first_hashed];
        void *function = (stored | 1) == (hash | 1) ? function_at(object, index, name) : NULL;
        if (function != NULL &&
            (object->versions == NULL || (object->versions[index] & OLD_VERSION) == 0))
            return function;
        older = function != NULL ? function : older;
        more = (stored & 1) == 0;
    }
    return older;
}

void *object_function(const struct object *object, const char *name)
{
    if (object->gnu_hash != NULL)
        return function_by_gnu_hash(object, name);

    const uint32_t symbol_count = object->sysv_hash != NULL ? object->sysv_hash[1] : 0;
    void *function = NULL;
    for (uint32_t index = 0; index < symbol_count && function == NULL; index++)
        function = function_at(object, index, name);
    return function;
}

bool object_is_libc(const struct object *object)
{
    return object_function(object, "gnu_get_libc_version") != NULL;
}

/* The loader protects the whole pages of the RELRO segment, and leaves its last part writable. */
static bool is_read_only(const struct dl_phdr_info *info, uintptr_t page, uintptr_t page_size)
{
    const Elf64_Phdr *relro = segment(info, PT_GNU_RELRO);
    if (relro == NULL)
        return false;

    const uintptr_t start = info->dlpi_addr + relro->p_vaddr;
    return page + page_size > start && page + page_size <= start + relro->p_memsz;
}

static void write_slot(const struct dl_phdr_info *info, void **slot, void *function)
{
    const uintptr_t page_size = getauxval(AT_PAGESZ);
    const uintptr_t page = (uintptr_t)slot & -page_size;
    const bool read_only = is_read_only(info, page, page_size);

    if (read_only && SYS(mprotect, page, page_size, (long)(PROT_READ | PROT_WRITE)) < 0)
        return;
    __atomic_store_n(slot, function, __ATOMIC_RELEASE);
    if (read_only)
        SYS(mprotect, page, page_size, (long)PROT_READ);
}

static void redirect(const struct object *object, struct relocations relocations,
                     import_chooser *choose, void *argument)
{
    for (size_t i = 0; relocations.entries != NULL && i < relocations.count; i++) {
        const Elf64_Rela *relocation = &relocations.entries[i];
        const uint64_t type = ELF64_R_TYPE(relocation->r_info);
        const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];
        if ((type != RELOCATION_CALL && type != RELOCATION_ADDRESS) ||
            symbol->st_shndx != SHN_UNDEF)
            continue;

        void **slot = (void **)(object->base + relocation->r_offset);
        void *function = choose(object->strings + symbol->st_name, argument);
        if (function != NULL && *slot != function)
            write_slot(object->info, slot, function);
    }
}

void object_redirect_imports(const struct object *object, import_chooser *choose, void *argument)
{
    redirect(object, object->calls, choose, argument);
    redirect(object, object->data, choose, argument);
}
