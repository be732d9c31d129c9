#include "scenes.h"

#include "waiting.h"

#include <unistd.h>

int counting_context(pid_t target)
{
    const int fd = new_context(0);

    program_counter(fd, 0, EVENT_A);
    load_and_start(fd, target);
    return fd;
}

int notifying_context(pid_t target, uint32_t flags)
{
    const int fd = new_context(flags);

    program_sampler(fd, 0, EVENT_A, SCENE_PERIOD);
    program_counter(fd, 1, EVENT_B);
    load_and_start(fd, target);
    return fd;
}

int masked_context(void)
{
    const int fd = notifying_context(gettid(), 0);

    cause(EVENT_A, SCENE_PERIOD);
    next_message(fd, PFM_MSG_OVFL);
    return fd;
}

struct sampler new_sampler(uint32_t flags, unsigned entries, unsigned values)
{
    const uint64_t size = buffer_size_for(entries, values);
    const int fd = new_sampling_context(flags, size);

    return (struct sampler){fd, map_buffer(fd, size)};
}

struct sampler running_sampler(pid_t target, uint32_t flags, unsigned entries)
{
    const struct sampler sampler = new_sampler(flags, entries, 0);

    program_sampler(sampler.fd, 0, EVENT_A, SCENE_PERIOD);
    load_and_start(sampler.fd, target);
    return sampler;
}

void close_sampler(const struct sampler *sampler)
{
    unmap_buffer(sampler->header);
    assert_ok(close(sampler->fd));
}

uint64_t samples_in(const struct sampler *sampler)
{
    set_info(sampler->fd, 0);
    return sampler->header->hdr_count;
}

void assert_no_message(int fd)
{
    set_info(fd, 0);
    sleep_ms(5);
    assert_false(has_message(fd));
}
