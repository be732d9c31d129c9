/* Observes the order in which calls check their descriptor, count and pointer. */
#include "transcript.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

static const struct vector_call {
    const char *name;
    enum call call;
    int size, most;
} CALLS[] = {
    {"write_pmcs", WRITE_PMCS, 48, 85},       {"write_pmds", WRITE_PMDS, 176, 23},
    {"read_pmds", READ_PMDS, 176, 23},        {"create_evtsets", CREATE_SETS, 64, 64},
    {"getinfo_evtsets", QUERY_SETS, 200, 20}, {"delete_evtsets", DELETE_SETS, 64, 20},
};

static char zeros[40000];

static void attempt(const struct vector_call *call, const char *what, int fd, void *vector,
                    long count)
{
    memset(zeros, 0, sizeof(zeros));
    say("%s, %s = %s", call->name, what, outcome(call_with(call->call, fd, vector, count)));
}

static void bad_descriptors(const struct vector_call *call, int socket)
{
    const int null = open("/dev/null", O_RDONLY);

    attempt(call, "closed fd", CLOSED_FD, zeros, 1);
    attempt(call, "fd -1", -1, zeros, 1);
    attempt(call, "/dev/null", null, zeros, 1);
    attempt(call, "a socket", socket, zeros, 1);
    attempt(call, "closed fd, count -1", CLOSED_FD, zeros, -1);
    attempt(call, "closed fd, count 0", CLOSED_FD, zeros, 0);
    attempt(call, "closed fd, count 1000", CLOSED_FD, zeros, 1000);
    attempt(call, "closed fd, bad pointer", CLOSED_FD, BAD_POINTER, 1);
    attempt(call, "closed fd, count INT_MAX/size", CLOSED_FD, zeros, INT_MAX / call->size);
    close(null);
}

static void bad_vectors(const struct vector_call *call)
{
    char *pages = mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const int fd = create(0);

    mprotect(pages, PAGE, PROT_READ);
    mprotect(pages + 2 * PAGE, PAGE, PROT_NONE);
    write_pmd(fd, PMD(0));
    attempt(call, "count INT_MAX/size - 1", fd, zeros, INT_MAX / call->size - 1);
    attempt(call, "count 0", fd, zeros, 0);
    attempt(call, "count 0, NULL", fd, NULL, 0);
    attempt(call, "count 0, bad pointer", fd, BAD_POINTER, 0);
    attempt(call, "count 2^32", fd, zeros, (long)BIT(32));
    attempt(call, "NULL", fd, NULL, 1);
    attempt(call, "bad pointer, count 1000", fd, BAD_POINTER, 1000);
    attempt(call, "one too many", fd, zeros, call->most + 1);
    if (call->call != DELETE_SETS)
        attempt(call, "the most", fd, zeros, call->most);
    attempt(call, "across the end of a page", fd, pages + 2 * PAGE - call->size - 8, 2);
    if (call->call != DELETE_SETS)
        attempt(call, "read-only vector", fd, pages, 1);
    close(fd);
}

static void while_loaded(const struct vector_call *call)
{
    const int fd = create(0);

    load(fd, gettid());
    attempt(call, "loaded, count 0", fd, zeros, 0);
    attempt(call, "loaded, bad pointer", fd, BAD_POINTER, 1);
    attempt(call, "loaded, count 1000", fd, zeros, 1000);
    close(fd);
}

void observe_vectors(void)
{
    static const enum call PLAIN_CALLS[] = {START, STOP, RESTART, UNLOAD};
    int sockets[2];

    socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets);
    for (size_t i = 0; i < COUNT_OF(CALLS); i++) {
        bad_descriptors(&CALLS[i], sockets[0]);
        bad_vectors(&CALLS[i]);
        while_loaded(&CALLS[i]);
    }
    for (size_t i = 0; i < COUNT_OF(PLAIN_CALLS); i++)
        say("call %d: closed fd %s, socket %s", PLAIN_CALLS[i],
            outcome(call_on(PLAIN_CALLS[i], CLOSED_FD)),
            outcome(call_on(PLAIN_CALLS[i], sockets[0])));

    const int fd = create(0);
    say_result("load, closed fd, NULL", call_on(LOAD, CLOSED_FD));
    say_result("load, closed fd", load(CLOSED_FD, gettid()));
    say_result("load, closed fd, no such pid", load(CLOSED_FD, NO_SUCH_PID));
    say_result("start, closed fd, bad pointer", call_with(START, CLOSED_FD, BAD_POINTER, 0));
    say_result("start, unloaded, bad pointer", call_with(START, fd, BAD_POINTER, 0));
    say_result("base + 12", raw_call(CALL_COUNT, fd, NULL, 0, 0));
}
