/*
 * Writes the hooks into a program, through /proc/PID/mem, and points its call sites at them. This
 * takes two trapped calls, since the program must map the hooks' memory in between: the stub does
 * that by itself, and a new program by a bootstrap that lies over its code for a moment.
 */
#include "seccomp/inject.h"

#include "seccomp/filter.h"

#include "calls/rdpmc.h"
#include "hooks/paths.h"
#include "support/link.h"
#include "support/log.h"
#include "support/sys.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/utsname.h>

#define CALL_SIZE       2 /* of syscall and of int $0x80 */
#define SHORT_JUMP_SIZE 2
#define MAX_BOOTSTRAP   128

/* The build makes these from injected/. */
extern const uint8_t injected_x86_64[], injected_x86_64_end[], injected_i386[], injected_i386_end[];

/* An injection between its two calls. */
struct injection {
    struct link link;
    struct plan plan;
    uint64_t present_hooks; /* through which the stub has asked, or 0 */
    uint64_t bootstrap_address;
    size_t bootstrap_size;
    uint8_t bootstrap[MAX_BOOTSTRAP];
    uint8_t original[MAX_BOOTSTRAP];
};

static struct list injections;

/* Machine code under construction, for `address` in the program. */
struct assembly {
    uint64_t address;
    size_t size;
    uint8_t bytes[INJECTED_CODE_SIZE + 2 * MAX_SITE_SIZE];
};

static void emit(struct assembly *code, const void *bytes, size_t size)
{
    memcpy(code->bytes + code->size, bytes, size);
    code->size += size;
}

static void emit_branch(struct assembly *code, const char *opcode, uint64_t target)
{
    emit(code, opcode, strlen(opcode));
    emit(code, &(uint32_t){(uint32_t)(target - (code->address + code->size + 4))}, 4);
}

static struct injected_header emit_hooks(struct assembly *code, const struct plan *plan)
{
    const uint8_t *start = plan->is_i386 ? injected_i386 : injected_x86_64;
    struct injected_header header;

    *code = (struct assembly){.address = plan->place};
    emit(code, start, (size_t)((plan->is_i386 ? injected_i386_end : injected_x86_64_end) - start));
    memcpy(&header, start, sizeof(header));
    return header;
}

/* A thunk runs the site's instructions, calls the hooks, and goes on before or behind the call. */
static void emit_thunk(struct assembly *code, const struct call_site *site, uint64_t entry,
                       bool is_i386)
{
    emit(code, site->code, site->size);
    if (!is_i386)
        emit(code, "\x48\x8d\x64\x24\x80", 5); /* lea -128(%rsp),%rsp passes the red zone */
    emit_branch(code, "\xe8", entry);          /* call */
    if (!is_i386)
        emit(code, "\x48\x8d\xa4\x24\x80\0\0\0", 8);
    emit_branch(code, "\x0f\x84", site->address + site->size);               /* jz */
    emit_branch(code, "\xe9", site->address + site->size + site->call_size); /* jmp */
}

static bool has_libpfm(const struct plan *plan)
{
    return plan->generation.numbering != NUMBERING_NO_LIBPFM;
}

/* WAIT_KILLABLE_RECV could lose an answer until October 2025, and the fix cannot be probed for. */
static bool has_killable_waits(void)
{
    struct utsname system;

    /* With the flag, the kernel gets as far as the missing filter. */
    return uname(&system) == 0 && strverscmp(system.release, "6.19") >= 0 &&
           SYS(seccomp, (long)SECCOMP_SET_MODE_FILTER,
               SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
               NULL) == -EFAULT;
}

static struct injected_settings settings_for(const struct plan *plan)
{
    const struct generation *generation = &plan->generation;
    const bool lacks_numbers =
        generation->numbering == NUMBERING_COMPILED && generation->first_number == 0;
    const bool is_refused = admit_libpfm(plan) < 0 || (plan->has_rdpmc && rdpmc_check_host() < 0);

    /* A caller that fails this check is told why when it creates a context. */
    log_silence_errors(true);
    const bool is_admitted = !is_refused && admit_creation(plan->tid) == 0;
    log_silence_errors(false);

    return (struct injected_settings){
        .libpfm_start = plan->libpfm_start,
        .libpfm_size = plan->libpfm_end - plan->libpfm_start,
        .first_old_number =
            lacks_numbers ? OLD_NUMBERS_START(plan->is_i386) : generation->first_number,
        .old_numbers = lacks_numbers                   ? OLD_NUMBERS
                       : generation->first_number != 0 ? PERFMON_CALLS
                                                       : 0,
        .first_help = is_admitted ? HELP_PERFMON + 16 * (uint32_t)generation->abi : 0,
        .has_libpfm = has_libpfm(plan),
        .is_refused = is_refused,
        .needs_old_cpuinfo = generation->model != NULL && !is_refused,
        .needs_old_uname = generation->numbering == NUMBERING_UNAME,
        .has_rdpmc = plan->has_rdpmc,
        .blocks_signals = !has_killable_waits(),
        .read_offset = generation->abi == ABI_V3 ? 0 : V2_READ_PMDS,
        .load_offset = generation->abi == ABI_V3 ? V3_ATTACH : V2_LOAD_CONTEXT,
    };
}

/* Unlike process_vm_writev, this writes to code and constants too. */
static int write_memory(int memory, uint64_t address, const void *bytes, size_t size)
{
    const long written = SYS(pwrite64, memory, bytes, size, address);

    return written < 0 ? (int)written : (size_t)written == size ? 0 : -EIO;
}

static int write_hooks(int memory, const struct plan *plan)
{
    struct assembly code;
    struct assembly jump;
    const struct injected_header header = emit_hooks(&code, plan);
    const struct injected_settings settings = settings_for(plan);
    uint64_t thunks[MAX_SITES];

    memcpy(code.bytes, &settings, sizeof(settings));
    for (size_t i = 0; i < plan->site_count; i++) {
        const struct call_site *site = &plan->sites[i];

        thunks[i] = code.address + code.size;
        emit_thunk(&code, site,
                   plan->place +
                       (site->is_syscall_function ? header.syscall_entry : header.wrapper_entry),
                   plan->is_i386);
        if (code.size > INJECTED_CODE_SIZE)
            return -E2BIG;
    }

    int result = write_memory(memory, code.address, code.bytes, code.size);
    for (size_t i = 0; i < plan->site_count && result == 0; i++) {
        jump.address = plan->sites[i].address;
        jump.size = 0;
        emit_branch(&jump, "\xe9", thunks[i]);
        result = write_memory(memory, jump.address, jump.bytes, jump.size);
    }
    return result;
}

static int rename_variable(int memory, const struct plan *plan)
{
    _Static_assert(sizeof(PRIVATE_FORCE_VARIABLE) == sizeof(FORCE_VARIABLE), "it is overwritten");
    int result = 0;

    for (size_t i = 0; i < plan->name_count && result == 0; i++)
        result =
            write_memory(memory, plan->names[i], PRIVATE_FORCE_VARIABLE, sizeof(FORCE_VARIABLE));
    return result;
}

int inject_write(int memory, const struct plan *plan)
{
    const int result = plan->site_count > 0 ? write_hooks(memory, plan) : 0;

    return result < 0 ? result : rename_variable(memory, plan);
}

/* Gives the hooks at `hooks` the settings for a libpfm that has been loaded after them. */
static int adopt_libpfm(int memory, const struct plan *plan, uint64_t hooks)
{
    struct injected_settings settings;

    if (SYS(pread64, memory, &settings, sizeof(settings), hooks) != sizeof(settings))
        return -EIO;
    if (!has_libpfm(plan) || (settings.has_libpfm && settings.libpfm_start == plan->libpfm_start))
        return 0;
    if (settings.has_libpfm)
        return plan->generation.numbering >= NUMBERING_UNAME ? -EEXIST : 0;
    settings = settings_for(plan);
    return write_memory(memory, hooks, &settings, sizeof(settings));
}

/* The descriptor stays with the process, so it is safe once the caller is known to be waiting. */
static int open_memory(const struct request *request)
{
    const int memory = SYS_INT(openat, AT_FDCWD, process_path(request->frontend.tid, "mem").text,
                               O_RDWR | O_CLOEXEC);

    if (memory < 0 || request_is_waiting(request))
        return memory;
    close(memory);
    return -ESRCH;
}

/* Removes and returns the thread's injection. Those of threads that were killed go too. */
static struct injection *take_injection(pid_t tid)
{
    struct injection *found = NULL;

    FOR_EACH_LINK (link, &injections) {
        struct injection *each = OWNER_OF(link, struct injection, link);

        if (each->plan.tid == tid) {
            list_remove(link);
            found = each;
        } else if (kill(each->plan.tid, 0) < 0 && errno == ESRCH) {
            list_remove(link);
            free(each);
        }
    }
    return found;
}

pid_t inject_first_program;

static bool has_tree_in_arguments(pid_t tid)
{
    char words[4096];
    const ssize_t size = sys_read_text(process_path(tid, "cmdline").text, words, sizeof(words));

    return size > 0 && memmem(words, (size_t)size, SYSFS_ROOT, strlen(SYSFS_ROOT)) != NULL;
}

/*
 * A program with none of these signs is left as it is, since it may be measured, and the hooks
 * would change its page faults and instructions. The filter still traps any perfmon call of its.
 */
static bool needs_hooks(const struct plan *plan)
{
    const struct generation *generation = &plan->generation;

    if (generation->holds_pfmcompat)
        return false;
    if (has_libpfm(plan) || generation->mentions_sysfs || generation->may_bypass_libc)
        return true;
    return sites_have_syscall_function(plan) &&
           (plan->has_hint || generation->first_number != 0 || plan->tid == inject_first_program ||
            has_tree_in_arguments(plan->tid));
}

/* The bootstrap ends in the trapped instruction, and a jump behind that leads back to its start. */
static int write_bootstrap(int memory, struct injection *injection, const struct request *request)
{
    struct assembly code;
    const struct injected_header header = emit_hooks(&code, &injection->plan);
    const size_t size = header.bootstrap_end - header.bootstrap;
    const size_t address_size = request->is_i386 ? 4 : 8;
    const size_t whole = size + CALL_SIZE + SHORT_JUMP_SIZE;
    const uint64_t start = request->notification.data.instruction_pointer - CALL_SIZE - size;

    injection->bootstrap_address = start;
    injection->bootstrap_size = whole;
    const long got = SYS(pread64, memory, injection->original, whole, start);
    if (got != (long)whole)
        return got < 0 ? (int)got : -EIO;

    memcpy(code.bytes + header.bootstrap_address_end - address_size, &code.address, address_size);
    memcpy(injection->bootstrap, code.bytes + header.bootstrap, size);
    memcpy(injection->bootstrap + size, request->is_i386 ? "\xcd\x80" : "\x0f\x05", CALL_SIZE);
    memcpy(injection->bootstrap + size + CALL_SIZE, (uint8_t[]){0xeb, (uint8_t)-whole}, 2);
    return write_memory(memory, start, injection->bootstrap, whole);
}

/* An id may have been reused since, by a thread that has no bootstrap. */
static bool has_bootstrap(const struct injection *injection, const struct request *request)
{
    uint8_t present[MAX_BOOTSTRAP];
    const ssize_t size =
        request_read(request, present, injection->bootstrap_address, injection->bootstrap_size);

    return size != -EFAULT &&
           (size < 0 || memcmp(present, injection->bootstrap, (size_t)size) == 0);
}

/* Takes the bootstrap out, if there is one, and puts the hooks in. */
static int finish(const struct injection *injection, const struct request *request)
{
    const int memory = open_memory(request);
    if (memory < 0)
        return memory;

    int result = write_memory(memory, injection->bootstrap_address, injection->original,
                              injection->bootstrap_size);
    if (result == 0 && injection->plan.site_count == 0 && injection->present_hooks != 0)
        result = adopt_libpfm(memory, &injection->plan, injection->present_hooks);
    if (result == 0)
        result = inject_write(memory, &injection->plan);
    close(memory);
    return result;
}

/* Returns 1 once the bootstrap is in place, 0 if the program needs no hooks, or a negative errno.
 */
static int begin(struct injection *injection, const struct request *request)
{
    int result = plan_make(&injection->plan, request, 0);
    if (result < 0 || !needs_hooks(&injection->plan))
        return result;
    if (!sites_have_syscall_function(&injection->plan) &&
        injection->plan.generation.numbering >= NUMBERING_UNAME)
        return -ENOEXEC;
    if (injection->plan.site_count == 0)
        return has_libpfm(&injection->plan) ? -ENOEXEC : 0;

    const int memory = open_memory(request);
    if (memory < 0)
        return memory;
    result = write_bootstrap(memory, injection, request);
    close(memory);
    return result < 0 ? result : 1;
}

void inject_explain(pid_t tid, int error)
{
    log_error(error, "process %d cannot be served, since the hooks for its C library gave %s: %s",
              tid, text_errno(error),
              error == ENOEXEC  ? "that library is not one that pfmrun knows; relink it"
              : error == EEXIST ? "they serve another libpfm already; load only one"
              : sys_is_resource_error(-error) ? "free some memory, or raise ulimit -v and ulimit -n"
                                              : "pfmrun must be able to write to /proc/PID/mem");
}

pid_t _Atomic inject_last_ended;

/* Without the hooks a libpfm would make other system calls in place of its own, so it is ended. */
static void give_up(const struct request *request, int error, bool may_hold_libpfm)
{
    const pid_t tid = request->frontend.tid;
    const bool is_low = request->notification.data.instruction_pointer >> 32 == 0;

    if (may_hold_libpfm || (is_low && sys_is_resource_error(-error))) {
        inject_explain(tid, error);
        inject_last_ended = tid;
        if (request_is_waiting(request))
            kill(tid, SIGKILL);
    } else if (is_low && (error == EACCES || error == EPERM)) {
        log_warn("process %d is not dumpable, so pfmrun cannot serve it: if it is a static perfmon "
                 "program, make its file readable",
                 tid);
    }
}

void inject_at_start(struct request *request)
{
    struct injection *injection = take_injection(request->frontend.tid);
    int result = -ENOMEM;

    if (injection != NULL && has_bootstrap(injection, request)) {
        result = finish(injection, request);
    } else if (injection != NULL || (injection = malloc(sizeof(*injection))) != NULL) {
        injection->link = (struct link){NULL, NULL};
        injection->present_hooks = 0;
        result = begin(injection, request);
    }
    if (result > 0) {
        list_add(&injections, &injection->link);
        request_answer(request, 0);
        return;
    }
    if (result < 0)
        give_up(request, -result, injection != NULL && has_libpfm(&injection->plan));
    free(injection);
    request_pass_on(request);
}

int64_t inject_for_stub(const struct request *request, uint64_t libpfm_code, bool has_mapped)
{
    struct injection *injection = take_injection(request->frontend.tid);
    int64_t result = -ENOMEM;

    if (has_mapped) {
        result = injection != NULL ? finish(injection, request) : -EINVAL;
    } else if (injection != NULL || (injection = malloc(sizeof(*injection))) != NULL) {
        *injection = (struct injection){.present_hooks = request->notification.data.args[1]};
        result = plan_make(&injection->plan, request, libpfm_code);
        if (result == 0 && injection->plan.site_count > 0) {
            list_add(&injections, &injection->link);
            return (int64_t)injection->plan.place;
        }
        result = result < 0 ? result : finish(injection, request);
    }
    free(injection);
    if (result < 0)
        inject_explain(request->frontend.tid, (int)-result);
    return result;
}
