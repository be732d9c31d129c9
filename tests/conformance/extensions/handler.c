/* A signal handler that has only si_fd and the message. */
#include "samples.h"

#include <fcntl.h>
#include <signal.h>

#define THREADS 8
#define BATCH   5 /* entries in a full buffer */
#define BATCHES 20

/* What the handler found, for the test alone. */
static _Thread_local unsigned entries_seen;
static _Thread_local unsigned values_seen;

static void take_batch(int fd, const pfm_dfl_smpl_hdr_t *header)
{
    pfmc_iter_t it = pfmc_iter_buffer(header);

    for (const pfm_dfl_smpl_entry_t *entry; (entry = pfmc_iter_next(&it)) != NULL;) {
        assert_int_equal(entry->pid, gettid());
        assert_int_equal(entry->num_pmds, header->hdr_smpl_pmds);
        for (unsigned i = 0; i < entry->num_pmds; i++)
            assert_int_equal(pfmc_iter_pmds(&it, entry)[i], gettid() + i);
        entries_seen++;
        values_seen += entry->num_pmds;
    }
    assert_ok(pfm_restart(fd));
}

static void handle_long_message(int signal, siginfo_t *info, void *unused)
{
    pfmc_msg_t message;

    (void)signal, (void)unused;
    assert_int_equal(read(info->si_fd, &message, sizeof(message)), sizeof(message));
    assert_int_equal(message.msg.type, PFM_MSG_OVFL);
    take_batch(info->si_fd, message.buffer);
}

static void handle_bare_signal(int signal, siginfo_t *info, void *unused)
{
    (void)signal, (void)unused;
    take_batch(info->si_fd, header_of(info->si_fd));
}

struct self_sampler {
    pthread_t thread;
    uint32_t flags;
    unsigned index;
};

/* Threads differ in period, and in how many values they record: idle PMDs that name the thread. */
static void *sample_self(void *argument)
{
    const struct self_sampler *sampler = argument;
    const unsigned values = sampler->index % 4;
    const uint64_t period = 3 + sampler->index;
    const int fd = new_sampling_context(sampler->flags, buffer_size_for(BATCH, values));
    pfarg_pmd_t pmd = sampling_pmd(0, period);

    for (unsigned i = 0; i < values; i++) {
        write_pmd(fd, (pfarg_pmd_t){.reg_num = (uint16_t)(1 + i), .reg_value = gettid() + i});
        pmd.reg_smpl_pmds[0] |= BIT(1 + i);
    }
    program(fd, EVENT_A, pmd);
    request_signal(fd, gettid(), SIGRTMIN);
    load_and_start(fd, gettid());
    cause(EVENT_A, period * BATCH * BATCHES);
    assert_ok(pfm_stop(fd));

    assert_int_equal(entries_seen, BATCH * BATCHES);
    assert_int_equal(values_seen, BATCH * BATCHES * values);
    close(fd);
    return NULL;
}

static void run_threads(uint32_t flags, void (*handler)(int, siginfo_t *, void *))
{
    const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct self_sampler samplers[THREADS];

    need_breakpoints();
    assert_ok(sigaction(SIGRTMIN, &action, NULL));
    for (unsigned i = 0; i < THREADS; i++) {
        samplers[i] = (struct self_sampler){.flags = flags, .index = i};
        assert_int_equal(pthread_create(&samplers[i].thread, NULL, sample_self, &samplers[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(samplers[i].thread, NULL);
}

CASE(each_threads_handler_finds_its_buffer_in_the_message)
{
    run_threads(PFMC_FL_LONG_MSG, handle_long_message);
}

CASE(each_threads_handler_finds_its_buffer_by_descriptor)
{
    run_threads(PFM_FL_OVFL_NO_MSG, handle_bare_signal);
}

static pfmc_msg_t next_long_message(int fd, uint32_t type)
{
    pfmc_msg_t messages[2];

    WAIT_UNTIL(has_message(fd));
    assert_int_equal(read(fd, messages, sizeof(messages)), sizeof(messages[0]));
    assert_int_equal(messages[0].msg.type, type);
    return messages[0];
}

CASE(long_messages_name_the_buffer_of_the_moment)
{
    struct worker worker = worker_process();
    const int fd = new_context(PFMC_FL_LONG_MSG);

    program_sampler(fd, 0, EVENT_FAULTS, 1000);
    load_and_start(fd, worker.tid);
    worker_cause(&worker, EVENT_FAULTS, 1000);
    assert_null(next_long_message(fd, PFM_MSG_OVFL).buffer);
    assert_ok(pfm_restart(fd));

    assert_ok(try_set_buffer(fd, PFM_DFL_SMPL_NAME, buffer_size_for(2, 0)));
    worker_cause(&worker, EVENT_FAULTS, 2000);
    assert_ptr_equal(next_long_message(fd, PFM_MSG_OVFL).buffer, header_of(fd));
    worker_end(&worker);
    assert_ptr_equal(next_long_message(fd, PFM_MSG_END).buffer, header_of(fd));
    close(fd);
}

CASE(the_buffer_is_one_live_address_for_every_copy_of_the_descriptor)
{
    struct sampled sampled = sampled_start(10, 100);
    const volatile pfm_dfl_smpl_hdr_t *header = header_of(sampled.fd);
    const int copy = (int)assert_ok(dup(sampled.fd));

    assert_true(header_of(copy) == header);
    close(copy);
    worker_cause(&sampled.worker, EVENT_FAULTS, 30);
    WAIT_UNTIL(header->hdr_count == 3);
    sampled_end(&sampled);
}

CASE(the_buffer_cannot_be_written_through_that_address)
{
    const int fd = new_sampling_context(0, 4096);
    const int zeros = (int)assert_ok(open("/dev/zero", O_RDONLY));

    assert_errno(read(zeros, (void *)header_of(fd), 1), EFAULT);
    close(zeros);
    close(fd);
}

CASE(there_is_no_address_without_a_buffer)
{
    const int fd = new_context(0);

    assert_null(pfmc_buffer(fd));
    assert_int_equal(errno, EINVAL);
    assert_null(pfmc_buffer(STDERR_FILENO));
    assert_int_equal(errno, EBADF);
    close(fd);
}

CASE(the_iterator_walks_entries_of_different_sizes)
{
    const int fd = new_sampling_context(0, 4096);
    pfarg_pmd_t with_values = sampling_pmd(1, 10);

    with_values.reg_smpl_pmds[0] = BIT(2) | BIT(3);
    program_sampler(fd, 0, EVENT_A, 10);
    program(fd, EVENT_B, with_values);
    load_and_start(fd, gettid());
    for (unsigned i = 0; i < 6; i++)
        cause(i % 2 == 0 ? EVENT_A : EVENT_B, 10);

    pfmc_iter_t it = pfmc_iter_buffer(header_of(fd));
    for (unsigned i = 0; i < 6; i++) {
        const pfm_dfl_smpl_entry_t *entry = pfmc_iter_next(&it);
        assert_true(entry != NULL && entry->ovfl_pmd == i % 2 && entry->num_pmds == i % 2 * 2);
    }
    assert_null(pfmc_iter_next(&it));
    assert_int_equal(it.left, 0);
    assert_int_equal(header_of(fd)->hdr_smpl_pmds, 2);
    close(fd);
}

CASE(the_iterator_stops_before_an_entry_that_is_cut_short)
{
    const pfm_dfl_smpl_hdr_t header = {0};
    const struct {
        pfm_dfl_smpl_entry_t entry;
        uint64_t value;
    } entries[2] = {{.entry.num_pmds = 1}, {.entry.num_pmds = 1}};

    for (size_t size = NUMBERED_SIZE; size < sizeof(entries); size++) {
        pfmc_iter_t it = pfmc_iter_drained(&header, entries, size);
        assert_ptr_equal(pfmc_iter_next(&it), entries);
        assert_null(pfmc_iter_next(&it));
        assert_int_equal(it.left, size - NUMBERED_SIZE);
    }
}
