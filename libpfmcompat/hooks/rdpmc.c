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
#include "support/x86.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#define RDPMC "\x0f\x33"

static struct sigaction earlier_action;
static atomic_bool is_catching;

/* The value of dlpi_adds, the loader's count of loads, when all objects were last searched. */
static _Atomic uint64_t searched_loads = UINT64_MAX;

static bool serve(greg_t *registers)
{
    const int saved_errno = errno;
    struct caller caller = {.fd = -1};
    uint64_t value = 0;

    process_identify(&caller.tid, &caller.pid);
    const int result = rdpmc_read(&caller, sched_getcpu(), (uint32_t)registers[REG_RCX], &value);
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
        raise(signal);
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

/* A shared library for perf_event, such as today's PAPI, reads counters that it has mapped itself.
 */
static int search_object(struct dl_phdr_info *info, size_t size, void *loads)
{
    const bool is_own = object_contains(info, &earlier_action);
    struct object object;

    (void)size;
    *(uint64_t *)loads = info->dlpi_adds;
    if (info->dlpi_adds == searched_loads)
        return -1;
    if (!is_own && object_read(info, &object) && object_is_libc(&object))
        return 0;
    return any_segment(info, PF_X, x86_holds_rdpmc) &&
           (is_own || info->dlpi_name[0] == '\0' || !any_segment(info, PF_R, mentions_perf_event));
}

int hooks_catch_rdpmc(void)
{
    const struct sigaction action = {.sa_sigaction = on_fault,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER};
    uint64_t loads = 0;

    if (is_catching)
        return 0;
    if (dl_iterate_phdr(search_object, &loads) <= 0) {
        searched_loads = loads;
        return 0;
    }
    const int result = rdpmc_check_host();
    if (result < 0)
        return result;
    engine_forbid_user_reads();
    if (!atomic_exchange(&is_catching, true))
        sigaction(SIGSEGV, &action, &earlier_action);
    return 0;
}

#else

int hooks_catch_rdpmc(void)
{
    return 0;
}

#endif
