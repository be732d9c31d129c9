#include "kernel/user_read.h"

bool user_read_is_allowed(void)
{
    return false;
}

void user_read_request(struct perf_event_attr *attr)
{
    (void)attr;
}

bool user_read_count(const struct perf_event_mmap_page *page, uint64_t *count)
{
    struct user_times times;

    return user_read_timed(page, count, &times);
}

bool user_read_timed(const struct perf_event_mmap_page *page, uint64_t *count,
                     struct user_times *times)
{
    (void)page;
    (void)count;
    (void)times;
    return false;
}
