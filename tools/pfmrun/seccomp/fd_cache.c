#include "seccomp/shortcut.h"

#include "seccomp/process.h"

#include "support/own_fd.h"
#include "support/sys.h"
#include "support/text.h"

#include <fcntl.h>
#include <string.h>

#define SLOTS 251

static struct shortcut shortcuts[SLOTS];

static struct shortcut *slot_of(pid_t tid, int fd)
{
    return &shortcuts[((unsigned)tid * 16 + (unsigned)fd) % SLOTS];
}

static void forget_memory(struct shortcut *shortcut)
{
    own_fd_close(&shortcut->memory);
    shortcut->vector_size = 0;
}

static void discard(struct shortcut *shortcut)
{
    if (shortcut->tid != 0) {
        forget_memory(shortcut);
        own_fd_close(&shortcut->fdinfo);
    }
    shortcut->tid = 0;
}

static inline ssize_t transfer(long call, int file, const void *data, size_t size, uint64_t at)
{
    return sys_inline(call, file, (long)data, (long)size, (long)at);
}

/* It names the file system and the inode. It fails once the descriptor or the thread is gone. */
static inline bool describe(const struct shortcut *shortcut, char *description)
{
    const ssize_t size =
        transfer(SYS_pread64, shortcut->fdinfo, description, sizeof(shortcut->description) - 1, 0);

    description[size > 0 ? size : 0] = '\0';
    return size > 0;
}

struct shortcut *shortcut_find(pid_t tid, int fd)
{
    struct shortcut *shortcut = slot_of(tid, fd);
    char description[sizeof(shortcut->description)];

    if (shortcut->tid != tid || shortcut->fd != fd)
        return NULL;
    if (describe(shortcut, description) && strcmp(description, shortcut->description) == 0)
        return shortcut;
    discard(shortcut);
    return NULL;
}

struct shortcut *shortcut_make(const struct caller *caller, context_id id, uint64_t inode)
{
    struct shortcut *shortcut = slot_of(caller->tid, caller->fd);
    char entry[32];
    char inode_line[32];
    struct text text = TEXT_IN(entry);

    text_add(&text, "fdinfo/%d", caller->fd);
    text = TEXT_IN(inode_line);
    text_add(&text, "\nino:\t%lu\n", inode);

    discard(shortcut);
    *shortcut = (struct shortcut){
        .tid = caller->tid,
        .pid = caller->pid,
        .fd = caller->fd,
        .id = id,
        .fdinfo = open(process_path(caller->tid, entry).text, O_RDONLY | O_CLOEXEC),
        .memory = -1,
    };
    if (describe(shortcut, shortcut->description) &&
        strstr(shortcut->description, inode_line) != NULL)
        return shortcut;
    discard(shortcut);
    return NULL;
}

static bool serves(const struct shortcut *shortcut, uint64_t address, size_t size)
{
    return shortcut != NULL && shortcut->memory >= 0 && address == shortcut->vector &&
           size <= shortcut->vector_size;
}

/* Whether all was copied. If not the file is dropped: after an exec it has nothing to give. */
static bool settle_copy(struct shortcut *shortcut, ssize_t copied, size_t size)
{
    if (copied != (ssize_t)size)
        forget_memory(shortcut);
    return copied == (ssize_t)size;
}

bool shortcut_read(struct shortcut *shortcut, void *to, uint64_t from, size_t size)
{
    return serves(shortcut, from, size) &&
           settle_copy(shortcut, transfer(SYS_pread64, shortcut->memory, to, size, from), size);
}

bool shortcut_write(struct shortcut *shortcut, uint64_t to, const void *from, size_t size)
{
    return serves(shortcut, to, size) &&
           settle_copy(shortcut, transfer(SYS_pwrite64, shortcut->memory, from, size, to), size);
}

void shortcut_note_written(struct shortcut *shortcut, uint64_t address, size_t size)
{
    if (shortcut == NULL)
        return;
    /* Only a vector that comes again is worth the file. */
    if (shortcut->memory < 0 && address == shortcut->vector)
        shortcut->memory = open(process_path(shortcut->tid, "mem").text, O_RDWR | O_CLOEXEC);
    shortcut->vector = address;
    shortcut->vector_size = size;
}

void shortcuts_forget_memory(pid_t tid)
{
    for (size_t i = 0; i < SLOTS; i++)
        if (shortcuts[i].tid == tid)
            forget_memory(&shortcuts[i]);
}
