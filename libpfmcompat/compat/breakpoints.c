/*
 * Leads an old monitor's hardware breakpoints to where the running program has the code. Tracers
 * call ptrace in signal handlers, so nothing here allocates or locks.
 */
#include "compat/compat.h"

#include "support/log.h"
#include "support/sys.h"
#include "support/text.h"

#include <elf.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>

#define ADDRESS_REGISTERS 4
/* offsetof(struct user, u_debugreg) */
#define DEBUG_OFFSET_X86_64 848
#define DEBUG_OFFSET_I386   252

#define MAX_RECORDS 16384
/* In place of a debug register: what is known about the monitor with this id. */
#define AS_MONITOR  ADDRESS_REGISTERS
#define AS_PFMON    (ADDRESS_REGISTERS + 1)
#define AS_REPEATER (ADDRESS_REGISTERS + 2)

/*
 * pfmon knows a trigger by the address that it reads back, so each move is remembered. Only a
 * tracee's tracer uses the tracee's records, so the key alone needs to be atomic.
 */
struct record {
    _Atomic uint64_t key; /* 0 while the record is free */
    uint64_t written;
    uint64_t real;
};

static struct record records[MAX_RECORDS];
static atomic_size_t records_begun;

int compat_debug_register(uint64_t offset, bool monitor_is_i386)
{
    const uint64_t word = monitor_is_i386 ? sizeof(uint32_t) : sizeof(uint64_t);

    offset -= monitor_is_i386 ? DEBUG_OFFSET_I386 : DEBUG_OFFSET_X86_64;
    return offset % word == 0 && offset / word < ADDRESS_REGISTERS ? (int)(offset / word) : -1;
}

/* The entry address of the running program, or 0. An i386 tracee's words have 4 bytes. */
static uint64_t running_entry(pid_t tracee, size_t word)
{
    char vector[1024];
    const int fd = compat_open_of(tracee, "auxv", O_RDONLY);
    const long size = fd >= 0 ? SYS(read, fd, vector, sizeof(vector)) : 0;

    if (fd >= 0)
        SYS(close, fd);
    for (const char *at = vector; at + 2 * word <= vector + (size > 0 ? size : 0); at += 2 * word) {
        uint64_t type = 0;
        uint64_t value = 0;
        memcpy(&type, at, word);
        memcpy(&value, at + word, word);
        if (type == AT_ENTRY)
            return value;
    }
    return 0;
}

/*
 * Defines two functions for a class of ELF file. bias gives the load bias, if the file is
 * relocatable and has `address`. loader_hook gives the function that the loader calls at each
 * dlopen, or 0.
 */
#define DEFINE_READERS(bits)                                                                       \
    static bool find_segment_##bits(int file, uint32_t type, const uint64_t *address,              \
                                    Elf##bits##_Ehdr *header, Elf##bits##_Phdr *segment)           \
    {                                                                                              \
        if (SYS(pread64, file, header, sizeof(*header), 0L) != sizeof(*header) ||                  \
            header->e_ident[EI_CLASS] != ELFCLASS##bits)                                           \
            return false;                                                                          \
        for (size_t i = 0; i < header->e_phnum; i++)                                               \
            if (SYS(pread64, file, segment, sizeof(*segment),                                      \
                    header->e_phoff + i * sizeof(*segment)) == sizeof(*segment) &&                 \
                segment->p_type == type &&                                                         \
                (address == NULL || *address - segment->p_vaddr < segment->p_memsz))               \
                return true;                                                                       \
        return false;                                                                              \
    }                                                                                              \
                                                                                                   \
    static uint64_t bias_##bits(pid_t tracee, int file, uint64_t address)                          \
    {                                                                                              \
        Elf##bits##_Ehdr header;                                                                   \
        Elf##bits##_Phdr segment;                                                                  \
                                                                                                   \
        if (!find_segment_##bits(file, PT_LOAD, &address, &header, &segment) ||                    \
            header.e_type != ET_DYN)                                                               \
            return 0;                                                                              \
                                                                                                   \
        const uint64_t entry = running_entry(tracee, sizeof(header.e_entry));                      \
        return entry != 0 ? entry - header.e_entry : 0;                                            \
    }                                                                                              \
                                                                                                   \
    static uint64_t loader_hook_##bits(pid_t tracee, int file, int memory)                         \
    {                                                                                              \
        Elf##bits##_Ehdr header;                                                                   \
        Elf##bits##_Phdr segment;                                                                  \
        Elf##bits##_Dyn entry = {.d_tag = DT_NEEDED};                                              \
        Elf##bits##_Addr r_debug[3] = {0}; /* r_version, r_map and r_brk */                        \
                                                                                                   \
        if (!find_segment_##bits(file, PT_DYNAMIC, NULL, &header, &segment))                       \
            return 0;                                                                              \
        for (uint64_t at = segment.p_vaddr + bias_##bits(tracee, file, segment.p_vaddr);           \
             entry.d_tag != DT_DEBUG; at += sizeof(entry))                                         \
            if (SYS(pread64, memory, &entry, sizeof(entry), at) <= 0 || entry.d_tag == DT_NULL)    \
                return 0;                                                                          \
        SYS(pread64, memory, r_debug, sizeof(r_debug), (uint64_t)entry.d_un.d_ptr);                \
        return r_debug[2];                                                                         \
    }

DEFINE_READERS(32)
DEFINE_READERS(64)

/* An address at which the tracee may have something is meant as it stands. */
static bool is_below_all_mappings(pid_t tracee, uint64_t address)
{
    char first[24] = "";
    const int fd = compat_open_of(tracee, "maps", O_RDONLY);

    if (fd >= 0) {
        SYS(read, fd, first, sizeof(first) - 1);
        SYS(close, fd);
    }
    return address < text_number(first, 16);
}

static uint64_t bias_for(pid_t tracee, uint64_t address)
{
    /* Writing 0 clears a register. */
    const int file = address != 0 ? compat_open_of(tracee, "exe", O_RDONLY) : -1;
    if (file < 0)
        return 0;

    const uint64_t bias = bias_64(tracee, file, address) + bias_32(tracee, file, address);
    SYS(close, file);
    return bias != 0 && is_below_all_mappings(tracee, address) ? bias : 0;
}

static uint64_t key_of(pid_t tid, int debug_register)
{
    return (uint64_t)tid << 8 | (uint64_t)(debug_register + 1);
}

static struct record *find(uint64_t key)
{
    for (size_t i = 0; i < records_begun && i < MAX_RECORDS; i++)
        if (records[i].key == key)
            return &records[i];
    return NULL;
}

/* Takes a free record, or the record of a thread that has ended. NULL if there is none. */
static struct record *take(uint64_t key)
{
    for (size_t i = 0; i < MAX_RECORDS; i++) {
        uint64_t held = records[i].key;
        size_t begun = i;

        atomic_compare_exchange_strong(&records_begun, &begun, i + 1);
        if ((held == 0 || SYS(kill, (long)(held >> 8), 0L) == -ESRCH) &&
            atomic_compare_exchange_strong(&records[i].key, &held, key))
            return &records[i];
    }
    log_warn("more than %d breakpoints need moving, so a traced program will not reach its own: "
             "follow fewer programs at a time",
             MAX_RECORDS);
    return NULL;
}

static void mark(pid_t monitor, int as)
{
    if (find(key_of(monitor, as)) == NULL)
        take(key_of(monitor, as));
}

uint64_t compat_breakpoint_address(pid_t monitor, pid_t tracee, int debug_register,
                                   uint64_t written)
{
    const int saved_errno = errno;
    const uint64_t bias = bias_for(tracee, written);
    struct record *record = find(key_of(tracee, debug_register));

    if (record != NULL)
        record->key = 0;
    if (bias != 0)
        mark(monitor, AS_MONITOR);
    record = bias != 0 ? take(key_of(tracee, debug_register)) : NULL;
    errno = saved_errno;
    if (record == NULL)
        return written;
    record->written = written;
    return record->real = written + bias;
}

uint64_t compat_breakpoint_as_written(pid_t tracee, int debug_register, uint64_t real)
{
    const struct record *record = find(key_of(tracee, debug_register));

    return record != NULL && record->real == real ? record->written : real;
}

bool compat_failed_peek(pid_t monitor, pid_t tracee, uint64_t *word)
{
    if (find(key_of(monitor, AS_PFMON)) == NULL)
        return false;

    const int saved_errno = errno;
    const int file = compat_open_of(tracee, "exe", O_RDONLY);
    const int memory = compat_open_of(tracee, "mem", O_RDONLY);

    *word = loader_hook_64(tracee, file, memory) + loader_hook_32(tracee, file, memory);
    if (file >= 0)
        SYS(close, file);
    if (memory >= 0)
        SYS(close, memory);
    errno = saved_errno;
    return true;
}

void compat_note_pfmon(pid_t monitor, bool repeats_samples)
{
    mark(monitor, AS_PFMON);
    if (repeats_samples)
        mark(monitor, AS_REPEATER);
}

bool compat_needs_early_restart(pid_t monitor)
{
    return find(key_of(monitor, AS_REPEATER)) != NULL;
}

bool compat_is_old_monitor(pid_t monitor)
{
    return find(key_of(monitor, AS_MONITOR)) != NULL || find(key_of(monitor, AS_PFMON)) != NULL;
}
