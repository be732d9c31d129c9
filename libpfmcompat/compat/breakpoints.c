/*
 * Moves a hardware breakpoint from an address in a program's file to the running program. Tracers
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
/* In place of a debug register: the record says that this monitor has had a breakpoint moved. */
#define AS_MONITOR ADDRESS_REGISTERS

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

static int open_of(pid_t tid, const char *name)
{
    char storage[48];
    struct text path = TEXT_IN(storage);

    text_add(&path, "/proc/%d/%s", tid, name);
    return SYS_INT(openat, AT_FDCWD, storage, O_RDONLY | O_CLOEXEC);
}

/* The entry address of the running program, or 0. An i386 tracee's words have 4 bytes. */
static uint64_t running_entry(pid_t tracee, size_t word)
{
    char vector[1024];
    const int fd = open_of(tracee, "auxv");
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

/* Defines a function that gives the load bias, if the file is relocatable and has `address`. */
#define DEFINE_BIAS(bits)                                                                          \
    static uint64_t bias_##bits(pid_t tracee, int file, uint64_t address)                          \
    {                                                                                              \
        Elf##bits##_Ehdr header = {0};                                                             \
        Elf##bits##_Phdr segment = {0};                                                            \
                                                                                                   \
        SYS(pread64, file, &header, sizeof(header), 0L);                                           \
        if (header.e_ident[EI_CLASS] != ELFCLASS##bits || header.e_type != ET_DYN)                 \
            return 0;                                                                              \
        for (size_t i = 0; i < header.e_phnum; i++) {                                              \
            SYS(pread64, file, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment));   \
            if (segment.p_type != PT_LOAD || address - segment.p_vaddr >= segment.p_memsz)         \
                continue;                                                                          \
            const uint64_t entry = running_entry(tracee, sizeof(header.e_entry));                  \
            return entry != 0 ? entry - header.e_entry : 0;                                        \
        }                                                                                          \
        return 0;                                                                                  \
    }

DEFINE_BIAS(32)
DEFINE_BIAS(64)

/* An address at which the tracee may have something is meant as it stands. */
static bool is_below_all_mappings(pid_t tracee, uint64_t address)
{
    char first[24] = "";
    const int fd = open_of(tracee, "maps");

    if (fd >= 0) {
        SYS(read, fd, first, sizeof(first) - 1);
        SYS(close, fd);
    }
    return address < text_number(first, 16);
}

static uint64_t bias_for(pid_t tracee, uint64_t address)
{
    /* Writing 0 clears a register. */
    const int file = address != 0 ? open_of(tracee, "exe") : -1;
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

uint64_t compat_breakpoint_address(pid_t monitor, pid_t tracee, int debug_register,
                                   uint64_t written)
{
    const int saved_errno = errno;
    const uint64_t bias = bias_for(tracee, written);
    struct record *record = find(key_of(tracee, debug_register));

    if (record != NULL)
        record->key = 0;
    if (bias != 0 && !compat_has_moved_breakpoint(monitor))
        take(key_of(monitor, AS_MONITOR));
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

bool compat_has_moved_breakpoint(pid_t monitor)
{
    return find(key_of(monitor, AS_MONITOR)) != NULL;
}
