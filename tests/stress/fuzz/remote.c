/*
 * Both ends of the remote call protocol. An odd first byte makes the rest an engine's answer.
 * Otherwise the rest is requests: quirks (1 byte), call (1), argument (8), length (2), data.
 */
#include "sandbox.h"

#include "remote/protocol.h"
#include "remote/remote.h"
#include "support/packet.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define MOST_DATA 4096

enum quirk {
    NAMES_TARGET = 0x01, /* in the data's first word */
    WORKS_AFTER = 0x02,
    OWN_SIZE = 0x04,   /* 8 more bytes of input */
    OWN_CALLER = 0x08, /* likewise */
    UNSEALED = 0x10,
    NO_DATA_FILE = 0x20,
    DATA_IS_PACKET = 0x40,
};

static int file_with(const void *data, size_t size, bool is_sealed)
{
    const int file = memfd_create("call", MFD_ALLOW_SEALING);

    check(write(file, data, size) == (ssize_t)size);
    check(!is_sealed || fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    return file;
}

static ssize_t await_packet(int socket, void *data, size_t size, int fds[PACKET_FDS])
{
    while (poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, -1) < 0)
        continue;
    return packet_receive(socket, data, size, fds);
}

static void take_answer(int socket)
{
    struct wire_answer answer;
    int given[PACKET_FDS];
    const ssize_t size = await_packet(socket, &answer, sizeof(answer), given);

    packet_close(given);
    check(size == 0 || size == sizeof(answer));
    if (size > 0 && answer.result < 0)
        check(answer.result >= -EHWPOISON && answer.explanation[0] != '\0');
}

static void make_request(int fd, struct input *input)
{
    static char data[MOST_DATA];
    const unsigned quirks = (unsigned)take_number(input, 1);
    struct wire_request request = {.protocol = REMOTE_PROTOCOL, .tid = gettid(), .fd = fd};
    int answers[PACKET_FDS];

    request.op = (uint32_t)take_number(input, 1);
    request.arg = take_number(input, 8);
    const size_t length = request.size = take_number(input, 2) % MOST_DATA;
    take_bytes(input, data, length);
    if (quirks & NAMES_TARGET)
        memcpy(data, &(pid_t){sandbox_target()}, sizeof(pid_t));
    if (quirks & OWN_SIZE)
        request.size = take_number(input, 8);
    if (quirks & OWN_CALLER) {
        request.tid = (int32_t)take_number(input, 4);
        request.fd = (int32_t)take_number(input, 4);
    }

    check(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, answers) == 0);
    const int fds[PACKET_FDS] = {
        answers[1], quirks & NO_DATA_FILE ? -1 : file_with(data, length, !(quirks & UNSEALED))};
    check((quirks & DATA_IS_PACKET ? packet_send(fd, data, length, fds)
                                   : packet_send(fd, &request, sizeof(request), fds)) == 0);
    packet_close(fds);
    take_answer(answers[0]);
    close(answers[0]);
    if (quirks & WORKS_AFTER)
        sandbox_work(200);
}

static void fuzz_engine(struct input *input)
{
    context_id id = 0;
    const int fd =
        engine_create(&(struct caller){gettid(), getpid(), -1}, &(struct creation){0}, &id);

    check(fd >= 0);
    engine_expect_other_processes();
    while (input->left > 0)
        make_request(fd, input);
    sandbox_check(id);
    sandbox_close(fd, id);
}

struct false_engine {
    int socket;
    struct input *input;
    bool gives_descriptor;
};

static void *answer_falsely(void *argument)
{
    const struct false_engine *engine = argument;
    struct wire_request request;
    int fds[PACKET_FDS];

    check(await_packet(engine->socket, &request, sizeof(request), fds) == sizeof(request));
    packet_send(fds[REMOTE_FD_ANSWER], engine->input->next, engine->input->left,
                (int[PACKET_FDS]){engine->gives_descriptor ? STDERR_FILENO : -1, -1});
    packet_close(fds);
    return NULL;
}

static void fuzz_caller(struct input *input, bool gives_descriptor)
{
    struct call call = {.op = take_number(input, 1) % CALL_OP_COUNT, .descriptor = -1};
    int ends[PACKET_FDS];
    pthread_t thread;

    call.size = take_number(input, 1);
    call.data = calloc(1, call.size);
    check(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    struct false_engine engine = {ends[1], input, gives_descriptor};
    check(pthread_create(&thread, NULL, answer_falsely, &engine) == 0);

    /* The mark names the serving thread, whose end would tell the caller to give up. */
    const int mark = REMOTE_MARK | gettid();
    setsockopt(ends[0], SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof(mark));

    const int64_t result = remote_call(ends[0], &(struct caller){gettid(), getpid(), ends[0]},
                                       &call, REMOTE_WAIT_WHILE_ALIVE);
    pthread_join(thread, NULL);
    check(result >= -EHWPOISON && (call.op != CALL_DRAIN || result <= (int64_t)call.size));
    check((call.descriptor >= 0) == (call.op == CALL_MAP_BUFFER && result == 0));
    check(strchr(pfmc_last_error(), '\n') == NULL);
    if (call.descriptor >= 0)
        close(call.descriptor);
    packet_close(ends);
    free(call.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    const uint64_t form = take_number(&input, 1);

    sandbox_enter(&SCRIPTED_SKYLAKE);
    if (form % 2 == 0)
        fuzz_engine(&input);
    else
        fuzz_caller(&input, (form & 2) != 0);
    return 0;
}
