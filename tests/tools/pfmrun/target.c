/*
 * A large program that makes no perfmon call, but imports what an old libpfm does. With "inspect"
 * it says what has been done to its memory, and with "open" whether it finds the file that its next
 * argument or the variable FILE names.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define PAGE 4096U
#define MIB  (1024U * 1024U)

/* A page fault maps at most 2 MiB, so no fault on a neighbour reaches the middle. */
static const char UNUSED[6 * MIB] = {1};

/* The tests write other texts over this one, in a copy of the file. */
char variable_text[] = "placeholder";

static unsigned present_pages(const char *start, size_t size)
{
    const int pagemap = open("/proc/self/pagemap", O_RDONLY);
    unsigned count = 0;

    for (uintptr_t at = (uintptr_t)start; at < (uintptr_t)start + size; at += PAGE) {
        uint64_t entry = 0;

        if (pread(pagemap, &entry, sizeof(entry), (off_t)(at / PAGE * sizeof(entry))) <= 0)
            exit(1);
        count += (unsigned)(entry >> 63);
    }
    return count;
}

/* Counts the mappings of code that have pages of their own, as a patch or the hooks give them. */
static unsigned changed_mappings(void)
{
    FILE *maps = fopen("/proc/self/smaps", "r");
    const char *permissions = NULL;
    unsigned count = 0;
    char *line = NULL;
    int is_code = 0;

    for (size_t size = 0; getline(&line, &size, maps) > 0;) {
        permissions = strchr(line, ' ');
        if (permissions[-1] != ':')
            is_code = strncmp(permissions, " r-xp", 5) == 0;
        else if (is_code && strncmp(line, "Anonymous:", 10) == 0)
            count += strtol(permissions, NULL, 10) > 0;
    }
    return count;
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    struct utsname system;

    if (uname(&system) < 0 || syscall(SYS_getpid) < 0)
        return 1;
    if (strcmp(what, "inspect") == 0)
        printf("%u unused pages are present, %u mappings are changed\n",
               present_pages(UNUSED + 5 * MIB / 2, MIB), changed_mappings());
    if (strcmp(what, "open") == 0)
        puts(open(argc > 2 ? argv[2] : getenv("FILE"), O_RDONLY) >= 0 ? "found" : "missing");
    return 0;
}
