/* Finds the places where a program makes the system calls that the injected hooks need. */
#include "seccomp/inject.h"

#include "support/sys.h"

#define JUMP_SIZE    5
#define BRANCH_REACH 65536 /* no function is larger */
#define MAX_DISTANCE 8     /* instructions from the loading of the number to the call */

struct pattern {
    bool is_i386;
    bool is_syscall_function;
    uint8_t size;
    uint8_t bytes[8];
};

static const struct pattern CALL_INSTRUCTIONS[] = {
    {false, false, 2, {0x0f, 0x05}},                     /* syscall */
    {true, false, 2, {0xcd, 0x80}},                      /* int $0x80 */
    {true, false, 7, {0x65, 0xff, 0x15, 0x10, 0, 0, 0}}, /* call *%gs:0x10 */
};

/* How glibc leads up to a call whose number is a variable. */
static const struct pattern VARIABLE_CALLS[] = {
    {false, true, 5, {0x4c, 0x8b, 0x4c, 0x24, 0x08}},  /* syscall() */
    {false, false, 5, {0x4c, 0x8b, 0x4c, 0x24, 0x10}}, /* cancellable, from 2.41 */
    {false, false, 5, {0x48, 0x8b, 0x44, 0x24, 0x10}}, /* the same with one thread */
    {true, true, 8, {0x8b, 0x5c, 0x24, 0x18, 0x8b, 0x44, 0x24, 0x14}}, /* syscall() */
    {true, false, 5, {0x8b, 0x1f, 0x8b, 0x6f, 0x08}},                  /* with six arguments */
};

/* Whether the instruction moves a constant to EAX or RAX, and which. */
static bool loads_number(const uint8_t *code, bool is_i386, uint32_t *number)
{
    const bool is_wide = !is_i386 && memcmp(code, "\x48\xc7\xc0", 3) == 0;

    if (code[0] == 0xb8 || is_wide)
        memcpy(number, code + (is_wide ? 3 : 1), sizeof(*number));
    return code[0] == 0xb8 || is_wide;
}

static const struct pattern *variable_call(const uint8_t *code, size_t size, bool is_i386)
{
    for (const struct pattern *each = VARIABLE_CALLS;
         each < VARIABLE_CALLS + COUNT_OF(VARIABLE_CALLS); each++)
        if (each->is_i386 == is_i386 && each->size <= size &&
            memcmp(code, each->bytes, each->size) == 0)
            return each;
    return NULL;
}

/* Whether any bytes nearby could be a branch to an offset after `start` and before `end`. */
static bool may_be_entered(const struct x86_code *code, size_t start, size_t end)
{
    for (size_t at = start > BRANCH_REACH ? start - BRANCH_REACH : 1;
         at + JUMP_SIZE <= code->size && at < end + BRANCH_REACH; at++) {
        const uint8_t *bytes = code->bytes + at;
        int32_t distance = 0;
        size_t target = 0;

        memcpy(&distance, bytes + 1, sizeof(distance));
        if (bytes[0] >> 4 == 7 || bytes[0] == 0xeb)
            target = at + 2 + (size_t)(int8_t)bytes[1];
        else if (bytes[0] == 0xe8 || bytes[0] == 0xe9 || (bytes[-1] == 0x0f && bytes[0] >> 4 == 8))
            target = at + JUMP_SIZE + (size_t)distance;
        if (target > start && target < end)
            return true;
    }
    return false;
}

static bool is_hooked(uint32_t number, bool is_i386)
{
    return hooked_call(number, is_i386) != NULL || number - PERFMON_SYSCALL_BASE < PERFMON_CALLS;
}

/*
 * Goes back from the system call instruction at `call` to the start of its site, if it has one. A
 * call whose number is not seen starts at any instruction that a jump fits over, if `choice`
 * allows.
 */
static bool find_start(const struct x86_code *code, size_t call, enum site_choice choice,
                       struct call_site *site)
{
    size_t trail[X86_TRAIL_SIZE];
    size_t count = 0;

    *site = (struct call_site){0};
    if (!x86_starts_instruction(code, call, trail, &count))
        return false;
    for (size_t back = 1, end = call; back <= count && back <= MAX_DISTANCE;
         end = trail[count - back++]) {
        const size_t start = trail[count - back];
        const struct pattern *variable =
            variable_call(code->bytes + start, call - start, code->is_i386);
        uint32_t number = 0;
        const bool is_constant = loads_number(code->bytes + start, code->is_i386, &number);

        if (call - start > MAX_SITE_SIZE)
            break;
        if (is_constant || variable != NULL ||
            (choice != SITES_OF_GLIBC && site->size == 0 && end - start >= JUMP_SIZE))
            site->size = (uint8_t)(call - start);
        site->is_syscall_function =
            variable != NULL && variable->is_syscall_function && variable->size == site->size;
        if (is_constant || variable != NULL)
            return !is_constant || is_hooked(number, code->is_i386);
    }
    for (size_t back = 1; choice == SITES_ALL && site->size == 0 && back <= count; back++) {
        const size_t start = trail[count - back];

        if (call - start >= JUMP_SIZE && call - start <= MAX_SITE_SIZE &&
            !may_be_entered(code, start, start + JUMP_SIZE))
            site->size = (uint8_t)(call - start);
    }
    return site->size > 0;
}

static void add_sites(struct plan *plan, const struct x86_code *code, uint64_t address,
                      enum site_choice choice)
{
    for (size_t i = 0; i < COUNT_OF(CALL_INSTRUCTIONS); i++) {
        const struct pattern *call = &CALL_INSTRUCTIONS[i];
        const uint8_t *at = code->bytes;

        while (call->is_i386 == plan->is_i386 && plan->site_count < MAX_SITES &&
               (at = memmem(at, code->size - (size_t)(at - code->bytes), call->bytes,
                            call->size)) != NULL) {
            const size_t offset = (size_t)(at++ - code->bytes);
            struct call_site *site = &plan->sites[plan->site_count];

            if (find_start(code, offset, choice, site)) {
                memcpy(site->code, code->bytes + offset - site->size, site->size);
                site->address = address + offset - site->size;
                site->call_size = call->size;
                plan->site_count++;
            }
        }
    }
}

bool sites_have_syscall_function(const struct plan *plan)
{
    for (size_t i = 0; i < plan->site_count; i++)
        if (plan->sites[i].is_syscall_function)
            return true;
    return false;
}

void sites_find(struct plan *plan, const struct x86_code *code, uint64_t address,
                enum site_choice choice)
{
    const size_t earlier = plan->site_count;

    add_sites(plan, code, address, choice == SITES_ALL ? SITES_ALL : SITES_OF_GLIBC);
    /* Another C library, such as musl, keeps call numbers in registers. */
    if (choice == SITES_OF_ANY_LIBC && !sites_have_syscall_function(plan)) {
        plan->site_count = earlier;
        add_sites(plan, code, address, choice);
    }
}
