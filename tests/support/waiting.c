#include "waiting.h"

#include <stdlib.h>
#include <time.h>

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

uint64_t now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t thread_cpu_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

unsigned number_from_environment(const char *name, unsigned otherwise)
{
    const char *text = getenv(name);
    const unsigned number = text != NULL ? (unsigned)strtoul(text, NULL, 0) : 0;

    return number != 0 ? number : otherwise;
}

uint64_t deadline_in(unsigned seconds)
{
    return now_ns() + seconds * SECOND * number_from_environment("TEST_SLOWDOWN", 1);
}

void sleep_ms(unsigned milliseconds)
{
    struct timespec left = {(time_t)(milliseconds / 1000), (long)(milliseconds % 1000) * 1000000};

    while (nanosleep(&left, &left) != 0)
        continue;
}

void pause_or_give_up(uint64_t deadline, const char *condition, const char *file, int line)
{
    if (now_ns() > deadline)
        fail_at(file, line, "waited in vain for %s", condition);
    sleep_ms(1);
}
