#include "trials.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* A trial mostly waits for the service thread to end, so several run at once. */
#define MOST_LANES 12

static struct tally {
    unsigned steps;
    unsigned calls[MOST_STEPS];
    unsigned stride;
    unsigned offset;
    atomic_uint next;
    atomic_uint faults;
    atomic_uint refusals;
    atomic_uint failures;
} * tally;

static void (*story)(void);

static void tell(void *unused)
{
    (void)unused;
    story();
}

static int hold_trial(unsigned step, unsigned nth, unsigned variant)
{
    const int log = (int)assert_ok(memfd_create("log", 0));
    int status = 0;

    assert_ok(fcntl(log, F_SETFL, O_APPEND));
    assert_ok(dup2(log, STDERR_FILENO));
    close(log);
    *trial = (struct trial){.step = step, .nth = nth, .variant = variant};
    assert_ok(waitpid(child_start(tell, NULL), &status, 0));
    if (status != 0 && status != W_EXITCODE(SKIP_STATUS, 0))
        printf("  status 0x%x in step %u, whose call %u, %s, gave %s%s\n%s", status, step, nth,
               trial->fault.in, strerror(injection_error()), variant == LASTING ? " for good" : "",
               trial_log());
    return status;
}

static void rehearse(void *unused)
{
    (void)unused;
    trial_join();

    const int status = hold_trial(REHEARSAL, UINT32_MAX, 0);
    tally->steps = trial->steps_told;
    memcpy(tally->calls, trial->calls, sizeof(tally->calls));
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

/* `call` counts through all the steps. False if there is none such. */
static bool try_call(unsigned call)
{
    unsigned step = 0;

    while (step < tally->steps && call >= tally->calls[step])
        call -= tally->calls[step++];
    for (unsigned variant = 0; step < tally->steps; variant = trial->fault.next_variant) {
        tally->failures += hold_trial(step, call + 1, variant) != 0;
        tally->faults += trial->fault.error != 0;
        tally->refusals += trial->was_refused;
        if (trial->fault.next_variant == 0)
            return true;
    }
    return false;
}

/* The first call is always tried: later ones may not come again, where timers make them. */
static void run_lane(void *unused)
{
    (void)unused;
    trial_join();
    for (bool goes_on = true; goes_on;) {
        const unsigned turn = tally->next++;
        goes_on = try_call(turn == 0 ? 0 : (turn - 1) * tally->stride + tally->offset);
    }
}

void try_each_fault(void (*chosen)(void), unsigned quick_calls)
{
    const unsigned lane_count = stress_size(4, MOST_LANES);
    struct dice dice = dice_for(0);
    pid_t lanes[MOST_LANES];
    unsigned calls = 0;
    int status = 0;

    story = chosen;
    tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ok(waitpid(child_start(rehearse, NULL), &status, 0));
    if (status == W_EXITCODE(SKIP_STATUS, 0))
        _exit(SKIP_STATUS);
    assert_int_equal(status, 0);

    for (unsigned step = 0; step < tally->steps; step++)
        calls += tally->calls[step];
    tally->stride = stress_size(calls / quick_calls + 1, 1);
    tally->offset = roll(&dice, 1, tally->stride);
    for (unsigned i = 0; i < lane_count; i++)
        lanes[i] = child_start(run_lane, NULL);
    for (unsigned i = 0; i < lane_count; i++)
        assert_child_succeeds(lanes[i]);
    figure("%u faults in %u steps; %u made the step fail", tally->faults, tally->steps,
           tally->refusals);
    assert_int_equal(tally->failures, 0);
    assert_int_not_equal(tally->faults, 0);
}
