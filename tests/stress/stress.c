#include "stress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

unsigned stress_size(unsigned quick, unsigned full)
{
    const char *form = getenv("STRESS_FORM");

    return form != NULL && strcmp(form, "long") == 0 ? full : quick;
}

void figure(const char *format, ...)
{
    va_list arguments;

    printf("figure: ");
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
}

void sleep_us(unsigned microseconds)
{
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000L}, NULL);
}

static uint64_t statm_bytes(unsigned field)
{
    FILE *file = fopen("/proc/self/statm", "re");
    char line[128] = "";
    char *rest = line;
    uint64_t pages = 0;

    assert_non_null(file);
    assert_non_null(fgets(line, sizeof(line), file));
    fclose(file);
    for (unsigned i = 0; i <= field; i++)
        pages = strtoull(rest, &rest, 10);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

void cap_memory(uint64_t bytes)
{
    const rlim_t cap = statm_bytes(0) + bytes;

    if (!IS_SANITIZED)
        assert_ok(setrlimit(RLIMIT_AS, &(struct rlimit){cap, cap}));
}

uint64_t resident_bytes(void)
{
    return statm_bytes(1);
}

uint64_t process_cpu_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

void need_descriptors(unsigned count)
{
    struct rlimit limit;

    assert_ok(getrlimit(RLIMIT_NOFILE, &limit));
    require(limit.rlim_max >= count, "the hard limit on descriptors is too low");
    limit.rlim_cur = limit.rlim_max;
    assert_ok(setrlimit(RLIMIT_NOFILE, &limit));
}

void become_user_with_locked_memory(uint64_t bytes)
{
    require(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){bytes, bytes}) == 0,
            "the hard limit on locked memory is too low");
    if (paranoid_level() < 0 || paranoid_level() > 2)
        skip_because("at this perf_event_paranoid, users have no limit or cannot count");
    become_unprivileged();
}
