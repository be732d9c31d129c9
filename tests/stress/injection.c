#include "injection.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct plan {
    _Atomic enum victim victim;
    _Atomic pid_t caller;
    unsigned nth;
    unsigned variant;
    atomic_uint countdown;
    atomic_bool is_armed;
    atomic_bool has_struck; /* and `fault` says how */
    struct fault fault;
} * plan;

bool injection_is_in_tool;

void *shared_memory(const char *variable, size_t size)
{
    const char *path = getenv(variable);
    const int fd = path != NULL ? open(path, O_RDWR) : memfd_create(variable, MFD_CLOEXEC);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    char name[64];

    if (memory == MAP_FAILED || ftruncate(fd, (off_t)size) < 0) {
        perror(variable);
        abort();
    }
    snprintf(name, sizeof(name), "/proc/%d/fd/%d", getpid(), fd);
    if (path != NULL)
        close(fd);
    else
        setenv(variable, name, 1);
    return memory;
}

void injection_prepare(void)
{
    plan = shared_memory("FAULTS_PLAN", sizeof(*plan));
}

void injection_arm(enum victim victim, unsigned nth, unsigned variant)
{
    plan->has_struck = false;
    plan->fault = (struct fault){.in = "nothing"};
    plan->victim = victim;
    plan->caller = gettid();
    plan->nth = nth;
    plan->variant = variant;
    plan->is_armed = true;
    plan->countdown = nth;
}

struct fault injection_disarm(void)
{
    const unsigned left = atomic_exchange(&plan->countdown, 0);

    plan->is_armed = false;
    while (left == 0 && !plan->has_struck)
        sched_yield();
    plan->fault.calls = plan->nth - left;
    return plan->fault;
}

int injection_error(void)
{
    return plan->has_struck ? plan->fault.error : 0;
}

static bool is_victim(bool is_service_thread)
{
    if (plan->victim == VICTIM_CALLER)
        return gettid() == plan->caller;
    return plan->victim == VICTIM_SERVICE ? is_service_thread
                                          : injection_is_in_tool && !is_service_thread;
}

static void record(const struct failures *failures)
{
    /* Where threads race, the nth call may not be the one that it was for the last variant. */
    const bool is_known = plan->variant != LASTING && failures->errors[plan->variant] != 0;

    strncpy(plan->fault.in, failures->name, sizeof(plan->fault.in) - 1);
    plan->fault.error = failures->errors[is_known ? plan->variant : 0];
    if (is_known && failures->errors[plan->variant + 1] != 0)
        plan->fault.next_variant = plan->variant + 1;
    else if (is_known && failures->errors[0] == EMFILE)
        plan->fault.next_variant = LASTING;
    plan->has_struck = true;
}

static bool counts_down_to_zero(void)
{
    unsigned left = plan->countdown;

    while (left > 0 && !atomic_compare_exchange_weak(&plan->countdown, &left, left - 1))
        continue;
    return left == 1;
}

bool injection_strikes(struct failures failures, bool is_service_thread)
{
    if (plan == NULL || !plan->is_armed || failures.errors[0] == 0 || !is_victim(is_service_thread))
        return false;
    if (counts_down_to_zero())
        record(&failures);
    else if (plan->variant != LASTING || injection_error() != EMFILE ||
             failures.errors[0] != EMFILE)
        return false;
    errno = plan->fault.error;
    return true;
}
