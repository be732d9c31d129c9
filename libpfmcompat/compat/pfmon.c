/*
 * Recognises pfmon, and corrects the nm command with which pfmon reads symbols. Today's nm prints
 * "write@@GLIBC_2.2.5", so pfmon would find neither a trigger in a shared library nor _r_debug, by
 * which it follows dlopen.
 */
#include "compat/compat.h"

#include "support/log.h"
#include "support/sys.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Each text is split, so that a program with this library inside does not match. */
static const char *const BANNER[] = {"pfmon ", "version "};
static const char *const MAPS_FORMAT[] = {"%lx-%*x ", "%s %lx"};
static const char *const NM_COMMAND[] = {"nm -f sysv -v -C ", "--defined -D %s 2>/dev/null;"};

/* This has the same length. A version that is not the default stays, as no new program calls it. */
static const char NEW_COMMAND[] = "nm -CDfsysv --def %s 2>&-|sed 's/@@[^|]*//' ;";

#define COMMAND_SIZE (sizeof(NEW_COMMAND) - 1)

static const char *find_text(const char *program, size_t size, const char *const halves[2])
{
    char storage[64];
    struct text text = TEXT_IN(storage);

    text_add(&text, "%s%s", halves[0], halves[1]);
    return memmem(program, size, storage, text.length);
}

/* Whether pfmon has been given one of the two modules that write the whole buffer each time. */
static bool repeats_samples(pid_t monitor)
{
    FILE *words = compat_stream(compat_open_of(monitor, "cmdline", O_RDONLY));
    char *word = NULL;
    bool repeats = false;

    for (size_t size = 0; words != NULL && !repeats && getdelim(&word, &size, '\0', words) > 0;) {
        const char *value = strchr(word, '=') != NULL ? strchr(word, '=') + 1 : word;

        repeats = text_casecmp(value, "detailed") == 0 || text_casecmp(value, "raw") == 0;
    }
    free(word);
    if (words != NULL)
        fclose(words);
    return repeats;
}

/* Overwrites the command in whichever mapping has it at this offset of a file. */
static bool replace_command(FILE *maps, int memory, const char *command, uint64_t offset)
{
    char *line = NULL;
    bool is_replaced = false;

    for (size_t size = 0; !is_replaced && getline(&line, &size, maps) > 0;) {
        char *rest = NULL;
        const uint64_t start = strtoull(line, &rest, 16);
        const uint64_t end = strtoull(rest + 1, &rest, 16);
        const uint64_t address = start + offset - text_number(strchr(rest + 1, ' '), 16);
        char present[COMMAND_SIZE];

        if (address - start >= end - start || strncmp(rest, " r-", 3) != 0 ||
            SYS(pread64, memory, present, COMMAND_SIZE, address) != COMMAND_SIZE)
            continue;
        is_replaced = memcmp(present, NEW_COMMAND, COMMAND_SIZE) == 0 ||
                      (memcmp(present, command, COMMAND_SIZE) == 0 &&
                       SYS(pwrite64, memory, NEW_COMMAND, COMMAND_SIZE, address) == COMMAND_SIZE);
    }
    free(line);
    return is_replaced;
}

static void correct_command(pid_t monitor, const char *command, uint64_t offset)
{
    const int memory = compat_open_of(monitor, "mem", O_RDWR);
    FILE *maps = compat_stream(compat_open_of(monitor, "maps", O_RDONLY));

    if (maps == NULL || !replace_command(maps, memory, command, offset))
        log_warn(
            "pfmon's nm command cannot be corrected, so pfmon will find no trigger in a "
            "shared library and name nothing that dlopen loads: allow writes to /proc/PID/mem");
    if (maps != NULL)
        fclose(maps);
    if (memory >= 0)
        SYS(close, memory);
}

void compat_prepare_pfmon(pid_t monitor)
{
    const int fd = compat_open_of(monitor, "exe", O_RDONLY);
    void *program = NULL;

    if (fd < 0)
        return;

    /* pfmon is small, and other programs must not pay for a long search. */
    const size_t size = (size_t)SYS(lseek, fd, 0L, SEEK_END);
    if (size > 0 && size < 32U << 20)
        sys_map(size, PROT_READ, MAP_PRIVATE, fd, &program);
    SYS(close, fd);
    if (program == NULL)
        return;

    const bool is_pfmon =
        find_text(program, size, BANNER) != NULL && find_text(program, size, MAPS_FORMAT) != NULL;
    const char *command = is_pfmon ? find_text(program, size, NM_COMMAND) : NULL;
    if (is_pfmon)
        compat_note_pfmon(monitor, repeats_samples(monitor));
    if (command != NULL)
        correct_command(monitor, command, (uint64_t)(command - (const char *)program));
    sys_unmap(program, size);
}
