/* Hooks by which the library learns of new code, so that an rdpmc in that code is served. */
#include "hooks/chain.h"
#include "hooks/rdpmc.h"

#include <dlfcn.h>

static int note(int result, const void *address, size_t size, int protection)
{
    if (result == 0)
        hooks_note_protection(address, size, protection, 0);
    return result;
}

HOOK(int, mprotect, void *address, size_t size, int protection)
{
    return note(NEXT(mprotect, (address, size, protection),
                     (int)syscall(SYS_mprotect, address, size, (long)protection)),
                address, size, protection);
}

#ifdef __x86_64__

static int (*after_load)(void);
static bool hears_of_loads;

HOOK(int, pkey_mprotect, void *address, size_t size, int protection, int key)
{
    return note(NEXT(pkey_mprotect, (address, size, protection, key), -1), address, size,
                protection);
}

/*
 * Each object's start-up code calls this function if anybody defines it, after the relocations and
 * before the constructors. dlopen itself cannot be wrapped, since it goes by its caller's address.
 */
HOOK(void, __gmon_start__, void)
{
    const int saved_errno = errno;

    if (hooks_watch_code())
        after_load();
    errno = saved_errno;
}

/* New objects call the global scope's definition, which may be that of pfmrun's stub. */
void hooks_call_after_load(int (*callback)(void))
{
    void *first = hook_links[HOOK___gmon_start__].first;
    __typeof__(&pfmc_private_relay_loads) relay =
        (__typeof__(relay))hooks_next_definition("pfmc_private_relay_loads");

    after_load = callback;
    hears_of_loads = first == (void *)hook___gmon_start__ ||
                     (relay != NULL && relay(first, hook___gmon_start__));
}

static __attribute__((used)) void *before_dlopen(const char *name, int flags)
{
    if (hooks_watch_code() && name != NULL && (flags & RTLD_NOLOAD) == 0 && !hears_of_loads)
        hooks_suspect_rdpmc();
    return hooks_next(HOOK_dlopen, "dlopen");
}

static __attribute__((used)) void *before_dlmopen(Lmid_t list, const char *name, int flags)
{
    if (hooks_watch_code() && list != LM_ID_BASE)
        hooks_suspect_rdpmc();
    before_dlopen(name, flags);
    return hooks_next(HOOK_dlmopen, "dlmopen");
}

#define JUMPING_HOOK(name)                                                                         \
    static __attribute__((naked)) void hook_##name(void)                                           \
    {                                                                                              \
        __asm__("push %rdi; push %rsi; push %rdx; call before_" #name                              \
                "; pop %rdx; pop %rsi; pop %rdi; jmp *%rax");                                      \
    }

JUMPING_HOOK(dlopen)
JUMPING_HOOK(dlmopen)

#else

void hooks_call_after_load(int (*callback)(void))
{
    (void)callback;
}

#endif

ANNOUNCE_HOOKS(CODE_HOOKS, hooks_list_code)
