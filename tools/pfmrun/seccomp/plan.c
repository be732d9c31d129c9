/* Examines a program, and plans where the injected hooks go and what they must do there. */
#include "seccomp/image.h"
#include "seccomp/inject.h"

#include "support/settings.h"
#include "support/sys.h"

#include <elf.h>
#include <stdlib.h>

#define LOWEST_PLACE 0x10000 /* the usual vm.mmap_min_addr */
#define JUMP_REACH   0x70000000

static bool is_named(const struct mapping *mapping, const char *prefix)
{
    return strncmp(basename(mapping->path), prefix, strlen(prefix)) == 0;
}

static bool is_libc(const struct mapping *mapping)
{
    return is_named(mapping, "libc.so") || is_named(mapping, "libc-2") ||
           is_named(mapping, "libpthread");
}

/* The loader and the stub hold no libpfm. */
static bool is_beside_program(const struct mapping *mapping)
{
    return is_named(mapping, "ld-") || is_named(mapping, "libpfmcompat-preload");
}

/* Whether the program has a loader: 1, 0 or a negative errno. */
static int is_dynamic(const struct request *request)
{
    union {
        uint32_t narrow[128];
        uint64_t wide[64];
    } words;
    const ssize_t size = sys_read_text(process_path(request->frontend.tid, "auxv").text,
                                       (char *)&words, sizeof(words));

    for (size_t i = 0; size > 0 && (i + 2) * (request->is_i386 ? 4 : 8) <= (size_t)size; i += 2)
        if ((request->is_i386 ? words.narrow[i] : words.wide[i]) == AT_BASE)
            return (request->is_i386 ? words.narrow[i + 1] : words.wide[i + 1]) != 0;
    return size < 0 ? (int)size : -ESRCH;
}

/* Go's stacks are too small for the hooks. */
static bool is_go_program(const struct image *image)
{
    char page[FIRST_PAGE];
    const ssize_t size = image_read(image, &image->mappings[0], page, sizeof(page));

    return size > 0 && generation_is_go(page, (size_t)size);
}

/* An executable or a shared library, as it is examined. */
struct object_scan {
    struct evidence evidence;
    uint64_t names[MAX_NAMES];
    size_t name_count;
};

static void find_names(struct object_scan *scan, const uint8_t *bytes, size_t size, uint64_t start)
{
    for (const uint8_t *at = bytes; scan->name_count < MAX_NAMES &&
                                    (at = memmem(at, size - (size_t)(at - bytes), FORCE_VARIABLE,
                                                 sizeof(FORCE_VARIABLE))) != NULL;
         at++)
        scan->names[scan->name_count++] = start + (uint64_t)(at - bytes);
}

/*
 * A path in sysfs may be put together at run time, or be stored by instructions in words of 8
 * bytes. A dynamic program may load a perfmon user later.
 */
static bool has_hint(const uint8_t *bytes, size_t size, bool is_dynamic)
{
    static const char *const HINTS[] = {"/perfmon", "nel/perf", "dlopen", "dlmopen"};

    for (size_t i = 0; i < (is_dynamic ? COUNT_OF(HINTS) : 2); i++)
        if (memmem(bytes, size, HINTS[i], strlen(HINTS[i])) != NULL)
            return true;
    return false;
}

static int scan_mapping(struct plan *plan, const struct image *image, const struct mapping *mapping,
                        struct object_scan *scan)
{
    const bool is_shared_libc = plan->is_dynamic && is_libc(mapping);
    if ((!mapping->is_constant && plan->has_hint) || (is_shared_libc && !mapping->is_code) ||
        (plan->is_dynamic && is_beside_program(mapping)))
        return 0;

    uint8_t *bytes = malloc(mapping->end - mapping->start);
    const ssize_t got =
        bytes == NULL ? -ENOMEM : image_read(image, mapping, bytes, mapping->end - mapping->start);
    const size_t size = got > 0 ? (size_t)got : 0;
    const struct x86_code code = {bytes, size, plan->is_i386};

    if (size > 0 && !is_shared_libc && !plan->has_hint)
        plan->has_hint = has_hint(bytes, size, plan->is_dynamic);
    if (size > 0 && !is_shared_libc && mapping->is_constant) {
        generation_scan_strings(&scan->evidence, bytes, size);
        find_names(scan, bytes, size, mapping->start);
    }
    if (size > 0 && !is_shared_libc && mapping->is_code) {
        generation_scan_code(&scan->evidence, bytes, size);
        plan->has_rdpmc |= x86_holds_rdpmc(&code);
    }
    if (size > 0 && mapping->is_code && is_shared_libc)
        sites_find(plan, &code, mapping->start, SITES_OF_GLIBC);
    else if (size > 0 && mapping->is_code && !plan->is_dynamic)
        sites_find(plan, &code, mapping->start,
                   generation_of(&scan->evidence, ABI_V2).may_bypass_libc ? SITES_ALL
                                                                          : SITES_OF_ANY_LIBC);
    free(bytes);
    return got < 0 && got != -EFAULT ? (int)got : 0;
}

/* Scans the file that is mapped from `first` up to `end`. Its constants go before its code. */
static int scan_object(struct plan *plan, const struct image *image, const struct mapping *first,
                       const struct mapping *end, uint64_t libpfm_code)
{
    struct object_scan scan = {.evidence.is_i386 = plan->is_i386};
    const bool is_wanted = libpfm_code - first->start < end[-1].end - first->start;
    int result = 0;

    for (int is_code = 0; is_code <= 1; is_code++)
        for (const struct mapping *each = first; each < end && result == 0; each++)
            if (each->is_code == is_code)
                result = scan_mapping(plan, image, each, &scan);

    /* If no object holds a libpfm, the first one stands for the program. */
    const struct generation generation = generation_of(&scan.evidence, settings()->abi);
    plan->has_hint |= generation.may_bypass_libc;
    if (libpfm_code != 0
            ? is_wanted
            : plan->generation.numbering == NUMBERING_NO_LIBPFM &&
                  (generation.numbering != NUMBERING_NO_LIBPFM || plan->libpfm_end == 0)) {
        plan->generation = generation;
        plan->libpfm_start = first->start;
        plan->libpfm_end = end[-1].end;
        plan->name_count = generation.numbering == NUMBERING_SYSFS ? scan.name_count : 0;
        memcpy(plan->names, scan.names, sizeof(plan->names));
    }
    return result;
}

/* Takes the nearest gap below the first site, and leaves sites beyond its reach for another plan.
 */
static int find_place(struct plan *plan, const struct image *image)
{
    for (size_t i = 0; i < image->count && image->mappings[i].start <= plan->sites[0].address; i++)
        if (image->mappings[i].start >=
            (i > 0 ? image->mappings[i - 1].end : LOWEST_PLACE) + INJECTED_SIZE)
            plan->place = image->mappings[i].start - INJECTED_SIZE;
    while (!plan->is_i386 && plan->site_count > 0 &&
           plan->sites[plan->site_count - 1].address - plan->place > JUMP_REACH)
        plan->site_count--;
    return plan->place != 0 && plan->site_count > 0 ? 0 : -ENOMEM;
}

static int scan_image(struct plan *plan, const struct image *image, uint64_t libpfm_code)
{
    const struct mapping *last = image->mappings + image->count;
    int result = 0;

    for (const struct mapping *first = image->mappings, *end; first < last && result == 0;
         first = end) {
        for (end = first + 1; end < last && end->inode == first->inode;)
            end++;
        if (first->inode != 0)
            result = scan_object(plan, image, first, end, libpfm_code);
    }
    return result == 0 && plan->site_count > 0 ? find_place(plan, image) : result;
}

int plan_make(struct plan *plan, const struct request *request, uint64_t libpfm_code)
{
    int result = libpfm_code != 0 ? 1 : is_dynamic(request);
    struct image image;

    *plan = (struct plan){.tid = request->frontend.tid,
                          .is_i386 = request->is_i386,
                          .is_dynamic = result > 0,
                          .has_hint = libpfm_code != 0};
    /* A dynamic x86-64 program has the stub, which asks if it needs the hooks. */
    if (result < 0 || (plan->is_dynamic && !request->is_i386 && libpfm_code == 0))
        return result < 0 ? result : 0;
    result = image_open(&image, request);
    if (result == 0 && image.count > 0 && (plan->is_dynamic || !is_go_program(&image)))
        result = scan_image(plan, &image, libpfm_code);
    image_close(&image);
    return result;
}
