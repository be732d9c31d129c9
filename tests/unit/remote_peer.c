/* A remote caller shares its request's memory with the engine, and may write to it at any time. */
#include "engine/engine.h"
#include "support.h"

#include "remote/protocol.h"
#include "support/packet.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define EVENT "RETIRED_BRANCH_INSTRUCTIONS"

static struct event_request *shared;
static void (*_Atomic after_unlock)(void);
static void (*_Atomic before_encoding)(void);

static void run_once(void (*_Atomic *step)(void))
{
    void (*run)(void) = *step;

    *step = NULL;
    if (run != NULL)
        run();
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
void __real_engine_unlock(const sigset_t *mask);
int __real_pmu_encode_event(const char *name, unsigned pmd, uint64_t *value);

void __wrap_engine_unlock(const sigset_t *mask)
{
    __real_engine_unlock(mask);
    run_once(&after_unlock);
}

int __wrap_pmu_encode_event(const char *name, unsigned pmd, uint64_t *value)
{
    run_once(&before_encoding);
    return __real_pmu_encode_event(name, pmd, value);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Has EVENT encoded for PMD 0, with `change` made to the request at `step`. */
static struct wire_answer encode(void (*_Atomic *step)(void), void (*change)(void), uint64_t *value)
{
    const struct wire_request request = {.protocol = REMOTE_PROTOCOL,
                                         .size = sizeof(*shared),
                                         .op = CALL_ENCODE_EVENT,
                                         .tid = gettid(),
                                         .fd = -1};
    const int context = new_context(0);
    const int data = (int)assert_ok(memfd_create("call", MFD_ALLOW_SEALING));
    struct wire_answer answer;
    int answers[2];

    assert_ok(ftruncate(data, sizeof(*shared)));
    assert_ok(fcntl(data, F_ADD_SEALS, F_SEAL_SHRINK));
    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, data, 0);
    assert_true(shared != MAP_FAILED);
    *shared = (struct event_request){.name = EVENT};
    assert_ok(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, answers));

    engine_expect_other_processes();
    *step = change;
    assert_int_equal(
        packet_send(context, &request, sizeof(request), (int[PACKET_FDS]){answers[1], data}), 0);
    assert_int_equal(read(answers[0], &answer, sizeof(answer)), sizeof(answer));
    assert_true(*step == NULL);
    *value = shared->pmc_value;

    munmap(shared, sizeof(*shared));
    close(answers[0]);
    close(answers[1]);
    close(data);
    close(context);
    return answer;
}

static void name_a_missing_pmd(void)
{
    shared->pmd = 200;
}

CASE(a_pmd_that_changes_after_the_contexts_check_is_checked_again)
{
    uint64_t value;

    need_breakpoints();

    const struct wire_answer answer = encode(&after_unlock, name_a_missing_pmd, &value);
    assert_true(answer.result == -EINVAL);
    assert_true(strstr(answer.explanation, "has no PMD 200") != NULL);
}

static void take_the_names_end_away(void)
{
    memset(shared->name, 'x', sizeof(shared->name));
}

CASE(a_name_that_changes_after_its_check_is_not_read_again)
{
    uint64_t value;

    need_breakpoints();
    assert_int_equal(encode(&before_encoding, take_the_names_end_away, &value).result, 0);
    assert_int_equal(value & 0xff, EVENT_A);
}
