/* Tells the releases of libpfm 3 apart by their strings, and finds the call numbers of 3.2. */
#include "generation.h"

#include "injected/injected.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#define WRAPPERS_SPAN                                                                              \
    1024U /* libpfm's twelve wrappers lie within this many bytes of each other                     \
           */

enum mark {
    MARK_SYSFS,
    MARK_SYSFS_NUMBERS,
    MARK_ERROR_TEXTS,
    MARK_CPUINFO,
    MARK_VARIABLE_NUMBERS,
    MARK_VERSION,
    MARK_VERSION_3,
    MARK_PFMCOMPAT,
    MARK_COUNT
};

static const char MARKS[MARK_COUNT][32] = {
    [MARK_SYSFS] = "/sys/kernel/perfmon",
    [MARK_SYSFS_NUMBERS] = SYSFS_NUMBERS_FILE,
    [MARK_ERROR_TEXTS] = "not supported by host cpu",
    [MARK_CPUINFO] = "/proc/cpuinfo",
    [MARK_VARIABLE_NUMBERS] = "sycall base %d", /* spelt as libpfm does from 3.4 */
    [MARK_VERSION] = "major version %d\nminor version",
    [MARK_VERSION_3] = "not supported in v3.x", /* missing from a PFMLIB_OLD_PFMV2 build */
    [MARK_PFMCOMPAT] = "perfmon is emulated and",
};

static bool has(const struct evidence *evidence, enum mark mark)
{
    return (evidence->marks >> mark & 1) != 0;
}

void generation_scan_strings(struct evidence *evidence, const void *bytes, size_t size)
{
    for (unsigned mark = 0; mark < MARK_COUNT; mark++)
        if (!has(evidence, mark) && memmem(bytes, size, MARKS[mark], strlen(MARKS[mark])) != NULL)
            evidence->marks |= 1U << mark;
}

/* Whether `number` is loaded as a call's first argument: by mov to EDI, push, or mov to (ESP). */
static bool is_passed(const uint8_t *code, size_t size, uint32_t number, bool is_i386)
{
    uint8_t store[] = {0xc7, 0x04, 0x24, (uint8_t)number, (uint8_t)(number >> 8), 0, 0};

    if (is_i386 && memmem(code, size, store, sizeof(store)) != NULL)
        return true;
    store[2] = is_i386 ? 0x68 : 0xbf;
    return memmem(code, size, store + 2, sizeof(store) - 2) != NULL;
}

/* The first of exactly twelve successive numbers, `member` among them, that `code` passes; or 0. */
static unsigned first_of_run(const uint8_t *code, size_t size, unsigned member, bool is_i386)
{
    unsigned first = member + 1;
    unsigned end = member + 1;

    while (is_passed(code, size, first - 1, is_i386))
        first--;
    while (first <= member && is_passed(code, size, end, is_i386))
        end++;
    return end - first == PERFMON_CALLS ? first : 0;
}

/* Looks for the number as the operand of a mov, a push or an add. */
static bool loads_first_call(const uint8_t *code, const uint8_t *end)
{
    const uint32_t number = PERFMON_SYSCALL_BASE;

    for (const uint8_t *at = code + 1;
         at < end && (at = memmem(at, (size_t)(end - at), &number, sizeof(number))) != NULL; at++)
        if ((at[-1] >= 0xb8 && at[-1] <= 0xc7) || at[-1] == 0x68 || at[-1] == 0x05)
            return true;
    return false;
}

void generation_scan_code(struct evidence *evidence, const void *bytes, size_t size)
{
    const unsigned start = OLD_NUMBERS_START(evidence->is_i386);
    const uint8_t *end = (const uint8_t *)bytes + size;

    if (!has(evidence, MARK_SYSFS) && !evidence->loads_first_call)
        evidence->loads_first_call = loads_first_call(bytes, end);
    if (has(evidence, MARK_SYSFS_NUMBERS) || has(evidence, MARK_VARIABLE_NUMBERS))
        return;
    /* Any twelve successive numbers include one of these. */
    for (uint32_t member = start + PERFMON_CALLS - 1; member < start + OLD_NUMBERS;
         member += PERFMON_CALLS) {
        for (const uint8_t *at = bytes; evidence->first_number == 0 &&
                                        (at = memmem(at, (size_t)(end - at), &member, 4)) != NULL;
             at++) {
            const size_t before = (size_t)(at - (const uint8_t *)bytes);
            const uint8_t *from = at - (before < WRAPPERS_SPAN ? before : WRAPPERS_SPAN);
            const uint8_t *to = (size_t)(end - at) < WRAPPERS_SPAN ? end : at + WRAPPERS_SPAN;

            evidence->first_number =
                first_of_run(from, (size_t)(to - from), member, evidence->is_i386);
        }
    }
}

/* From late 2007 libpfm asks the cpuid instruction about AMD first, and knew these two families. */
static bool host_is_old_amd(void)
{
#ifdef __x86_64__
    unsigned words[4];

    __cpuid(0, words[0], words[1], words[2], words[3]);
    if (words[1] != signature_AMD_ebx)
        return false;
    __cpuid(1, words[0], words[1], words[2], words[3]);
    return (words[0] >> 8 & 0xf) == 0xf && (words[0] >> 20 & 0xff) <= 1;
#else
    return false;
#endif
}

bool generation_is_go(const void *start, size_t size)
{
    static const char NOTE[] = "\4\0\0\0Go\0"; /* the type and the owner of its build id */

    return memmem(start, size < FIRST_PAGE ? size : FIRST_PAGE, NOTE, sizeof(NOTE)) != NULL;
}

unsigned generation_first_number(enum abi_id abi, bool is_i386)
{
#define FIRST_NUMBERS(id, version, calls, count, x86_64, i386) [id] = {x86_64, i386},
    static const uint16_t NUMBERS[][2] = {ALL_ABIS(FIRST_NUMBERS)};

    return NUMBERS[abi][is_i386] == PERFMON_SYSCALL_BASE ? 0 : NUMBERS[abi][is_i386];
}

const char *generation_version(enum abi_id abi)
{
#define VERSIONS(id, version, ...) [id] = {version},
    static const char NAMES[][8] = {ALL_ABIS(VERSIONS)};

    return NAMES[abi];
}

static struct generation recognise(const struct evidence *evidence)
{
    if (has(evidence, MARK_SYSFS_NUMBERS)) {
        const bool has_old_layouts = has(evidence, MARK_VERSION) && !has(evidence, MARK_VERSION_3);
        return (struct generation){NUMBERING_SYSFS, .abi = has_old_layouts ? ABI_V24 : ABI_V2};
    }
    if (evidence->first_number == 0 && !has(evidence, MARK_VARIABLE_NUMBERS) &&
        !(has(evidence, MARK_ERROR_TEXTS) && has(evidence, MARK_CPUINFO)))
        return (struct generation){NUMBERING_NO_LIBPFM, .abi = ABI_V2};

    const char *model = host_is_old_amd() ? "amd64" : "core";
    if (has(evidence, MARK_VARIABLE_NUMBERS))
        return (struct generation){NUMBERING_UNAME,
                                   generation_first_number(ABI_V28, evidence->is_i386),
                                   .abi = ABI_V28, .model = model};

    struct generation found = {NUMBERING_COMPILED, evidence->first_number, .abi = ABI_GENERATIONS,
                               .model = model};
    if (found.first_number == generation_first_number(ABI_V23, evidence->is_i386)) {
        found.abi = ABI_V23;
        found.model = "amd64"; /* this release numbers the Core's registers differently */
    } else if (found.first_number == generation_first_number(ABI_V27, evidence->is_i386)) {
        found.abi = ABI_V27;
    }
    if (!has(evidence, MARK_CPUINFO)) /* the program has linked only the wrappers */
        found.model = NULL;
    return found;
}

struct generation generation_of(const struct evidence *evidence, enum abi_id chosen)
{
    const char *first_call = getenv(FIRST_CALL_VARIABLE);

    if (has(evidence, MARK_PFMCOMPAT))
        return (struct generation){.abi = chosen, .holds_pfmcompat = true};

    struct generation generation = recognise(evidence);
    generation.mentions_sysfs = has(evidence, MARK_SYSFS);
    generation.may_bypass_libc = (generation.mentions_sysfs || evidence->loads_first_call) &&
                                 !has(evidence, MARK_ERROR_TEXTS);
    if (chosen != ABI_V2)
        generation.abi = chosen;
    if (generation.numbering == NUMBERING_SYSFS)
        return generation;
    if (first_call != NULL)
        generation.first_number = (unsigned)strtoul(first_call, NULL, 10);
    if (generation.first_number == 0)
        generation.first_number = generation_first_number(chosen, evidence->is_i386);
    return generation;
}
