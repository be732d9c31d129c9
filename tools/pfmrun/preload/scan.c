/* Searches the loaded objects for a libpfm. The i386 stub has this file too. */
#include "preload/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef SYS_mmap2
#define MAP_CALL SYS_mmap2
#else
#define MAP_CALL SYS_mmap
#endif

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

/*
 * An object's file, mapped once more. A search of the object itself would take page faults, and
 * spare the program some of its own. perf_event counts none for a mapping that is populated.
 */
struct view {
    const struct dl_phdr_info *object;
    const char *file; /* or NULL, if only the object is left to search */
    size_t size;
};

/* The stub's own strings never count. */
static bool is_constant(const struct dl_phdr_info *object, const ElfW(Phdr) * segment)
{
    return segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
           (uintptr_t)ASAN_ALLOWS_PRELOAD - (object->dlpi_addr + segment->p_vaddr) >=
               segment->p_filesz;
}

/* The name may lead to another file by now, or to the loader if that was the command. */
static bool is_file_of(const struct view *view, const char *file)
{
    const size_t table = view->object->dlpi_phnum * sizeof(ElfW(Phdr));

    return memmem(file, view->size < FIRST_PAGE ? view->size : FIRST_PAGE, view->object->dlpi_phdr,
                  table) != NULL;
}

static struct view view_open(const struct dl_phdr_info *object)
{
    const char *path = object->dlpi_name[0] != '\0' ? object->dlpi_name : "/proc/self/exe";
    const int saved_errno = errno;
    struct view view = {.object = object};

    for (const ElfW(Phdr) *each = object->dlpi_phdr; each < object->dlpi_phdr + object->dlpi_phnum;
         each++)
        if (is_constant(object, each) && each->p_offset + each->p_filesz > view.size)
            view.size = each->p_offset + each->p_filesz;

    const long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const char *file = fd >= 0 && syscall(SYS_lseek, fd, 0L, SEEK_END) >= (long)view.size
                           ? (const char *)syscall(MAP_CALL, NULL, view.size, (long)PROT_READ,
                                                   (long)(MAP_PRIVATE | MAP_POPULATE), fd, 0L)
                           : MAP_FAILED;

    if (fd >= 0)
        syscall(SYS_close, fd);
    if (file != MAP_FAILED && is_file_of(&view, file))
        view.file = file;
    else if (file != MAP_FAILED)
        syscall(SYS_munmap, file, view.size);
    errno = saved_errno;
    return view;
}

static void view_close(const struct view *view)
{
    if (view->file != NULL)
        syscall(SYS_munmap, view->file, view->size);
}

/* Returns the segment's bytes if it is constant, and else NULL. */
static const void *constant_bytes(const struct view *view, size_t index)
{
    const ElfW(Phdr) *segment = &view->object->dlpi_phdr[index];

    if (!is_constant(view->object, segment))
        return NULL;
    return view->file != NULL ? view->file + segment->p_offset
                              : (const char *)(view->object->dlpi_addr + segment->p_vaddr);
}

bool scan_for_string(const struct dl_phdr_info *object, const char *string)
{
    const struct view view = view_open(object);
    bool is_found = false;

    /* The strings are mostly in the last segment. */
    for (size_t i = object->dlpi_phnum; i-- > 0 && !is_found;) {
        const void *bytes = constant_bytes(&view, i);

        is_found = bytes != NULL &&
                   memmem(bytes, object->dlpi_phdr[i].p_filesz, string, strlen(string) + 1) != NULL;
    }
    view_close(&view);
    return is_found;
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
    const struct view view = view_open(object);
    struct evidence evidence = {.is_i386 = sizeof(void *) == 4};

    for (size_t i = object->dlpi_phnum; i-- > 0;)
        if (constant_bytes(&view, i) != NULL)
            generation_scan_strings(&evidence, constant_bytes(&view, i),
                                    object->dlpi_phdr[i].p_filesz);
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (constant_bytes(&view, i) != NULL && (object->dlpi_phdr[i].p_flags & PF_X) != 0)
            generation_scan_code(&evidence, constant_bytes(&view, i),
                                 object->dlpi_phdr[i].p_filesz);
    view_close(&view);
    return generation_of(&evidence, scan_chosen_abi());
}
