/* Observes mmap on a context. */
#include "transcript.h"

#include <sys/mman.h>
#include <sys/wait.h>

#define BUFFER_SIZE 5000

static long try_map(int fd, size_t size, int protection, int flags, off_t offset)
{
    void *mapping = mmap(NULL, size, protection, flags, fd, offset);

    return mapping == MAP_FAILED ? -1 : munmap(mapping, size);
}

static bool is_the_header(const header_t *header)
{
    return header != MAP_FAILED && header->hdr_buf_size == BUFFER_SIZE;
}

static void arguments(int fd)
{
    static const size_t SIZES[] = {0, 1, 4096, 5000, 8192, 8193};

    for (size_t i = 0; i < COUNT_OF(SIZES); i++)
        say("length %zu = %s", SIZES[i], outcome(try_map(fd, SIZES[i], PROT_READ, MAP_PRIVATE, 0)));
    for (int protection = 0; protection < 6; protection++) {
        say("prot %d, private = %s", protection,
            outcome(try_map(fd, PAGE, protection, MAP_PRIVATE, 0)));
        say("prot %d, shared = %s", protection,
            outcome(try_map(fd, PAGE, protection, MAP_SHARED, 0)));
    }
    say_result("neither private nor shared", try_map(fd, PAGE, PROT_READ, 0, 0));
    say_result("MAP_POPULATE", try_map(fd, PAGE, PROT_READ, MAP_PRIVATE | MAP_POPULATE, 0));
    say_result("MAP_LOCKED", try_map(fd, PAGE, PROT_READ, MAP_PRIVATE | MAP_LOCKED, 0));
    say_result("offset 100", try_map(fd, PAGE, PROT_READ, MAP_PRIVATE, 100));
    for (off_t offset = PAGE; offset <= 1 << 20; offset <<= 8) {
        const header_t *header = mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE, fd, offset);
        const char *content = is_the_header(header) ? "the header" : "something else";

        say("offset %ld = %s", (long)offset, header == MAP_FAILED ? outcome(-1) : content);
    }
}

static void later_uses(int fd)
{
    void *place = mmap(NULL, 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    say_whether("MAP_FIXED",
                mmap(place, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) == place);
    say_result(
        "mprotect a shared mapping for writing",
        mprotect(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0), PAGE, PROT_READ | PROT_WRITE));
    say_result("mprotect a private mapping for writing",
               mprotect((void *)map_buffer(fd, PAGE), PAGE, PROT_READ | PROT_WRITE));

    const header_t *header = map_buffer(dup(fd), PAGE);
    say_whether("through a duplicate", is_the_header(header));
    if (fork() == 0) {
        say_whether("inherited by a child", is_the_header(header));
        say_whether("mapped by a child", is_the_header(map_buffer(fd, PAGE)));
        _exit(0);
    }
    wait(NULL);
}

static void after_close(int other)
{
    const int fd = create_buffered(0, BUFFER_SIZE);
    const header_t *header = map_buffer(fd, PAGE);

    load(fd, gettid());
    close(fd);
    say_whether("readable after close", is_the_header(header));
    say_result("another context while it is mapped", load(other, gettid()));
    call_on(UNLOAD, other);
    munmap((void *)header, PAGE);
    say_result("another context after munmap", load(other, gettid()));
}

void observe_mapping(void)
{
    const int plain = create(0), fd = create_buffered(0, BUFFER_SIZE);

    say_result("no buffer", try_map(plain, PAGE, PROT_READ, MAP_PRIVATE, 0));
    say_result("no buffer, shared and writable",
               try_map(plain, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, 0));
    arguments(fd);
    later_uses(fd);
    after_close(plain);
}
