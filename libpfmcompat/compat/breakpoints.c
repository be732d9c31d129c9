/* Moves a hardware breakpoint from an address in a program's file to the running program. */
#include "compat/compat.h"

#include "support/sys.h"
#include "support/text.h"

#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ADDRESS_REGISTERS 4
/* offsetof(struct user, u_debugreg) */
#define DEBUG_OFFSET_X86_64 848
#define DEBUG_OFFSET_I386   252

/* pfmon knows a trigger by the address that it reads back, so each move is remembered. */
struct move {
    struct move *next;
    pid_t monitor;
    pid_t tracee;
    int debug_register;
    uint64_t written;
    uint64_t real;
};

static struct move *moves;
static pthread_mutex_t moves_lock = PTHREAD_MUTEX_INITIALIZER;
/* Until a breakpoint has moved no lock is taken, so other tracers stay safe in signal handlers. */
static atomic_bool has_moves;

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

/* An address that the tracee has mapped is meant as it stands. */
static bool is_mapped(pid_t tracee, uint64_t address)
{
    const int fd = open_of(tracee, "maps");
    FILE *maps = fd >= 0 ? fdopen(fd, "r") : NULL;
    char *line = NULL;
    size_t size = 0;
    bool found = maps == NULL;

    while (!found && getline(&line, &size, maps) > 0 && text_number(line, 16) <= address)
        found = address < text_number(line + strcspn(line, "-") + 1, 16);
    free(line);
    if (maps != NULL)
        fclose(maps);
    else if (fd >= 0)
        SYS(close, fd);
    return found;
}

static uint64_t bias_for(pid_t tracee, uint64_t address)
{
    /* Writing 0 clears a register. */
    const int file = address != 0 ? open_of(tracee, "exe") : -1;
    if (file < 0)
        return 0;

    const uint64_t bias = bias_64(tracee, file, address) + bias_32(tracee, file, address);
    SYS(close, file);
    return bias != 0 && !is_mapped(tracee, address) ? bias : 0;
}

static bool has_exited(pid_t tid)
{
    return kill(tid, 0) < 0 && errno == ESRCH;
}

/*
 * Marks a register's earlier move as overwritten. Such a record, like that of an ended tracee, is
 * kept only while it is the monitor's sole evidence for compat_has_moved_breakpoint.
 */
static void retire(pid_t monitor, pid_t tracee, int debug_register, bool has_newer)
{
    for (struct move **link = &moves, *move; (move = *link) != NULL;) {
        if (move->tracee == tracee && move->debug_register == debug_register)
            move->debug_register = -1;
        if (has_newer &&
            (move->monitor == monitor ? move->debug_register < 0 || has_exited(move->tracee)
                                      : has_exited(move->monitor))) {
            *link = move->next;
            free(move);
        } else {
            link = &move->next;
        }
    }
}

uint64_t compat_breakpoint_address(pid_t monitor, pid_t tracee, int debug_register,
                                   uint64_t written)
{
    const int saved_errno = errno;
    const uint64_t bias = bias_for(tracee, written);

    errno = saved_errno;
    if (bias == 0 && !has_moves)
        return written;

    struct move *move = bias != 0 ? malloc(sizeof(*move)) : NULL;
    has_moves = true;
    pthread_mutex_lock(&moves_lock);
    retire(monitor, tracee, debug_register, move != NULL);
    if (move != NULL) {
        *move = (struct move){moves, monitor, tracee, debug_register, written, written + bias};
        moves = move;
    }
    pthread_mutex_unlock(&moves_lock);
    errno = saved_errno;
    return written + bias;
}

uint64_t compat_breakpoint_as_written(pid_t tracee, int debug_register, uint64_t real)
{
    uint64_t written = real;

    if (!has_moves)
        return real;
    pthread_mutex_lock(&moves_lock);
    for (const struct move *move = moves; move != NULL; move = move->next)
        if (move->tracee == tracee && move->debug_register == debug_register && move->real == real)
            written = move->written;
    pthread_mutex_unlock(&moves_lock);
    return written;
}

bool compat_has_moved_breakpoint(pid_t monitor)
{
    bool found = false;

    pthread_mutex_lock(&moves_lock);
    for (const struct move *move = moves; move != NULL && !found; move = move->next)
        found = move->monitor == monitor;
    pthread_mutex_unlock(&moves_lock);
    return found;
}
