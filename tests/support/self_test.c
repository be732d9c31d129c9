/* The helpers are checked against perf_event itself, since every exact count rests on them. */
#include "support.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static void assert_only_its_faults_count(struct worker worker)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof(attr),
                                   .config = PERF_COUNT_SW_PAGE_FAULTS,
                                   .exclude_kernel = 1};
    const int fd = (int)assert_ok(syscall(SYS_perf_event_open, &attr, worker.tid, -1, -1, 0L));
    uint64_t count = 0;

    worker_cause(&worker, EVENT_FAULTS, 1000);
    worker_cause(&worker, EVENT_B, 10);
    worker_cause(&worker, EVENT_CLOCK, MILLISECOND);
    worker_cause(&worker, EVENT_FAULTS, 7);
    assert_ok(read(fd, &count, sizeof(count)));
    assert_int_equal(count, 1007);
    close(fd);
    worker_end(&worker);
}

CASE(a_worker_process_faults_exactly_as_told)
{
    need_counting();
    assert_only_its_faults_count(worker_process());
}

CASE(a_worker_thread_faults_exactly_as_told)
{
    need_counting();
    assert_only_its_faults_count(worker_thread());
}

CASE(a_worker_goes_on_after_exec)
{
    need_counting();
    const struct worker worker = worker_process();

    worker_exec(&worker);
    assert_only_its_faults_count(worker);
}

CASE(each_kind_of_leak_is_seen)
{
    const struct resources before = resources_now();
    const int fd = (int)assert_ok(memfd_create("leak", 0));
    void *mapping = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);

    assert_int_equal(resources_now().descriptors, before.descriptors + 1);
    assert_int_equal(resources_now().buffers, before.buffers + 1);
    struct worker worker = worker_thread();
    assert_true(resources_now().threads > before.threads);
    worker_end(&worker);
    munmap(mapping, 1);
    close(fd);
}

CASE(the_librarys_lines_are_read_back)
{
    static const char LINES[] = "pfmcompat: one thing\nanother thing\n";

    assert_ok(write(STDERR_FILENO, LINES, sizeof(LINES) - 1));
    assert_int_equal(logged_lines("thing"), 1);
}
