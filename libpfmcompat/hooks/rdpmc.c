/*
 * Catches the program's own rdpmc instructions. While the library has a counter's page mapped, the
 * instruction reads whichever event the kernel has put on that counter. So for a program that has
 * the instruction no page is mapped, the instruction faults, and a SIGSEGV handler serves it.
 */
#include "hooks/rdpmc.h"

#ifdef __x86_64__

#include "calls/library.h"
#include "calls/rdpmc.h"
#include "hooks/object.h"
#include "support/text.h"
#include "support/x86.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define RDPMC "\x0f\x33"

/* More generated code than this is not searched, since the program counts the search. */
#define MAX_SEARCHED (1U << 20)

static struct sigaction earlier_action;
static atomic_bool is_catching;

static atomic_bool has_no_pages;
static atomic_bool is_watching;
static atomic_bool has_rdpmc;

/* The reach of the last search of the loaded objects. */
static _Atomic uint64_t searched_reach;

static bool serve(greg_t *registers)
{
    const int saved_errno = errno;
    struct caller caller = {.fd = -1};
    uint64_t value = 0;
    int cpu = -1;

    process_identify(&caller.tid, &caller.pid);
    SYS(getcpu, &cpu, NULL, NULL);

    const int result = rdpmc_read(&caller, cpu, (uint32_t)registers[REG_RCX], &value);
    errno = saved_errno;
    if (result < 0)
        return false;
    registers[REG_RAX] = (uint32_t)value;
    registers[REG_RDX] = (uint32_t)(value >> 32);
    registers[REG_RIP] += (greg_t)strlen(RDPMC);
    return true;
}

/* Every other fault, and an rdpmc that is refused, goes where it would have gone. */
static void on_fault(int signal, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

    if (info->si_code == SI_KERNEL && pointers_allow((uint64_t)registers[REG_RIP], 2, false) &&
        memcmp((const void *)registers[REG_RIP], RDPMC, strlen(RDPMC)) == 0 && serve(registers))
        return;
    if (earlier_action.sa_handler == SIG_DFL || earlier_action.sa_handler == SIG_IGN) {
        sigaction(signal, &earlier_action, NULL);
        sys_inline(SYS_tkill, sys_inline(SYS_gettid, 0, 0, 0, 0), signal, 0, 0);
        return;
    }
    if ((earlier_action.sa_flags & (int)SA_RESETHAND) != 0)
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    earlier_action.sa_sigaction(signal, info, context);
}

static bool any_segment(const struct dl_phdr_info *info, unsigned flag,
                        bool (*holds)(const struct x86_code *segment))
{
    for (const Elf64_Phdr *each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum;
         each++)
        if (each->p_type == PT_LOAD && (each->p_flags & (flag | PF_R | PF_W)) == (flag | PF_R) &&
            holds(&(struct x86_code){(const uint8_t *)(info->dlpi_addr + each->p_vaddr),
                                     each->p_filesz, false}))
            return true;
    return false;
}

static bool mentions_perf_event(const struct x86_code *segment)
{
    return memmem(segment->bytes, segment->size, "perf_event", strlen("perf_event")) != NULL;
}

static void forbid_pages(void)
{
    if (!atomic_exchange(&has_no_pages, true))
        engine_forbid_user_reads();
}

static void catch_faults(void)
{
    const struct sigaction action = {.sa_sigaction = on_fault,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER};

    forbid_pages();
    if (!atomic_exchange(&is_catching, true))
        sigaction(SIGSEGV, &action, &earlier_action);
}

/* A virtual machine that handles its own faults is left alone. An rdpmc there is such a fault. */
void hooks_suspect_rdpmc(void)
{
    const int saved_errno = errno;
    struct sigaction present;

    if (!has_no_pages && sigaction(SIGSEGV, NULL, &present) == 0 && present.sa_handler == SIG_DFL)
        catch_faults();
    forbid_pages();
    errno = saved_errno;
}

/* Generated code has data among its instructions, so the two bytes are enough. */
static bool has_rdpmc_bytes(const char *code, size_t size)
{
    for (const char *at = code; (at = memchr(at, RDPMC[1], size - (size_t)(at - code))) != NULL;
         at++)
        if (at > code && at[-1] == RDPMC[0])
            return true;
    return false;
}

static bool may_hold_rdpmc(const void *address, size_t size, int protection, int map_flags)
{
    if ((protection & PROT_WRITE) != 0 || (map_flags & MAP_SHARED) != 0)
        return true;
    return (map_flags & MAP_ANONYMOUS) == 0 &&
           (size > MAX_SEARCHED || !pointers_allow((uintptr_t)address, size, false) ||
            has_rdpmc_bytes(address, size));
}

void hooks_note_protection(const void *address, size_t size, int protection, int map_flags)
{
    if ((protection & PROT_EXEC) != 0 && is_watching && !has_no_pages &&
        may_hold_rdpmc(address, (size + PROBE_STEP - 1) & -(size_t)PROBE_STEP, protection,
                       map_flags))
        hooks_suspect_rdpmc();
}

static int contains(struct dl_phdr_info *info, size_t size, void *address)
{
    (void)size;
    return object_contains(info, address);
}

/* Of the mappings with names in brackets, only [anon:NAME] and [heap] hold a program's code. */
static void search_earlier_mappings(void)
{
    const int fd = SYS_INT(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    char text[PATH_MAX + 128];
    size_t size = 0;

    for (long got; fd >= 0 && (got = SYS(read, fd, text + size, sizeof(text) - 1 - size)) > 0;) {
        char *line = text;

        text[size += (size_t)got] = '\0';
        for (char *end; (end = strchr(line, '\n')) != NULL; line = end + 1) {
            const char *modes = strchr(line, ' ');
            const char *name = memrchr(line, ' ', (size_t)(end - line));
            if (modes[3] != 'x' || (name[1] == '[' && name[2] != 'a' && name[2] != 'h'))
                continue;

            const uint64_t start = text_number(line, 16);
            const uint64_t last = text_number(strchr(line, '-') + 1, 16) - 1;
            if (modes[2] == 'w' ||
                (dl_iterate_phdr(contains, (void *)start) == 0 &&
                 dl_iterate_phdr(contains, (void *)(last - last % PROBE_STEP)) == 0))
                hooks_note_protection((const void *)start, last + 1 - start,
                                      PROT_EXEC | (modes[2] == 'w' ? PROT_WRITE : 0),
                                      modes[4] == 's' ? MAP_SHARED : 0);
        }
        size -= (size_t)(line - text);
        memmove(text, line, size);
    }
    if (fd >= 0)
        SYS(close, fd);
}

struct search {
    size_t objects;
    uint64_t reach;
    bool has_found;
};

/* A shared library for perf_event, such as today's PAPI, reads counters that it has mapped itself.
 */
static int search_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct search *search = argument;
    struct object object;

    (void)size;
    search->reach = info->dlpi_subs + search->objects + 1;
    if (!object_is_new(info, search->objects++, searched_reach))
        return 0;

    const bool is_own = object_contains(info, &earlier_action);
    if ((!is_own && object_read(info, &object) && object_is_libc(&object)) ||
        !any_segment(info, PF_X, x86_holds_rdpmc))
        return 0;
    search->has_found = true;
    if (is_own || info->dlpi_name[0] == '\0' || !any_segment(info, PF_R, mentions_perf_event))
        has_rdpmc = true;
    return 0;
}

int hooks_catch_rdpmc(void)
{
    struct search search = {0};

    if (!has_rdpmc)
        dl_iterate_phdr(search_object, &search);
    if (has_rdpmc)
        catch_faults();
    else if (search.has_found)
        hooks_suspect_rdpmc();
    if (!atomic_exchange(&is_watching, true) && !has_no_pages)
        search_earlier_mappings();
    searched_reach = search.reach;
    return has_rdpmc ? rdpmc_check_host() : 0;
}

bool hooks_watch_code(void)
{
    return is_watching;
}

#else

int hooks_catch_rdpmc(void)
{
    return 0;
}

void hooks_note_protection(const void *address, size_t size, int protection, int map_flags)
{
    (void)address;
    (void)size;
    (void)protection;
    (void)map_flags;
}

#endif
