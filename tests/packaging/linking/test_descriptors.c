/* The hooks on mmap, close and dup, with the real library. */
#include "support.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>

#define SIZE        8192
#define SCANNED_FDS 2048
#define HITS        5

static bool is_open(int fd)
{
    return fcntl(fd, F_GETFD) >= 0;
}

static int highest_open(void)
{
    int fd = SCANNED_FDS;

    while (!is_open(fd))
        fd--;
    return fd;
}

static void assert_still_counts(int fd)
{
    const uint64_t before = pmd_value(fd, 0);

    cause(EVENT_A, HITS);
    assert_int_equal(pmd_value(fd, 0), before + HITS);
}

CASE(a_context_maps_as_its_buffer_at_any_aligned_offset)
{
    const int fd = new_sampling_context(0, SIZE);
    pfm_dfl_smpl_hdr_t *private = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE, fd, 1 << 20);
    pfm_dfl_smpl_hdr_t *shared = mmap64(NULL, SIZE, PROT_READ, MAP_SHARED, fd, 0);

    assert_true(private != MAP_FAILED && shared != MAP_FAILED);
    assert_int_equal(private->hdr_buf_size, SIZE);
    assert_int_equal(shared->hdr_buf_size, SIZE);
    assert_errno(mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0), EINVAL);
    assert_errno(mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), EACCES);
    assert_errno(mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE, fd, 100), EINVAL);
    munmap(private, SIZE);
    munmap(shared, SIZE);
    close(fd);
}

CASE(other_mappings_are_left_alone)
{
    const int context = new_sampling_context(0, SIZE);
    const int file = memfd_create("other", 0);
    const long page = sysconf(_SC_PAGESIZE);

    assert_int_equal(pwrite(file, "x", 1, page), 1);
    errno = ENOTTY;
    char *mapped = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file, page);
    assert_int_equal(errno, ENOTTY);
    assert_int_equal(mapped[0], 'x');

    char *anonymous = mmap(NULL, SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, context, 0);
    assert_true(anonymous != MAP_FAILED);
    munmap(anonymous, SIZE);
    munmap(mapped, 1);
    close(file);
    assert_errno(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file, 0), EBADF);
    close(context);
}

CASE(our_descriptors_cannot_be_closed_copied_or_replaced)
{
    const int fd = counting_context(gettid());
    const int ours = highest_open();

    assert_true(ours > fd);
    assert_errno(close(ours), EBADF);
    assert_errno(dup2(ours, fd), EBADF);
    assert_errno(dup3(ours, fd, 0), EBADF);
    assert_errno(dup2(STDERR_FILENO, ours), EBUSY);
    assert_errno(dup3(STDERR_FILENO, ours, O_CLOEXEC), EBUSY);
    assert_logged("cannot be replaced");
    assert_still_counts(fd);
    close(fd);
}

CASE(closing_a_range_closes_the_programs_descriptors_around_ours)
{
    const int fd = counting_context(gettid());
    const int ours = highest_open();

    for (int way = 0; way < 2; way++) {
        const int below = (int)assert_ok(fcntl(STDERR_FILENO, F_DUPFD, fd + 1));
        const int above = (int)assert_ok(fcntl(STDERR_FILENO, F_DUPFD, ours + 1));
        if (way == 0)
            assert_ok(close_range(fd + 1, UINT_MAX, 0));
        else
            closefrom(fd + 1);
        assert_false(is_open(below) || is_open(above));
        assert_true(is_open(ours));
        assert_still_counts(fd);
    }
    assert_ok(close_range(ours, ours, 0));
    assert_errno(close_range(ours, ours - 1, 0), EINVAL);
    assert_still_counts(fd);
    close(fd);
}

CASE(marking_a_range_close_on_exec_skips_ours)
{
    static int flags[SCANNED_FDS];

    assert_ok(close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_CLOEXEC)); /* the inherited */
    const int fd = new_context(0);

    for (int other = fd + 1; other < SCANNED_FDS; other++)
        flags[other] = fcntl(other, F_GETFD);
    assert_ok(close_range(fd, UINT_MAX, CLOSE_RANGE_CLOEXEC));
    assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
    for (int other = fd + 1; other < SCANNED_FDS; other++)
        assert_int_equal(fcntl(other, F_GETFD), flags[other]);
    close(fd);
}

CASE(a_number_stops_being_a_context_however_it_is_closed)
{
    for (int way = 0; way < 5; way++) {
        pfarg_pmd_t pmd = {0};
        const int fd = counting_context(gettid());

        assert_still_counts(fd);
        if (way == 0)
            close(fd);
        else if (way == 1)
            close_range(fd, fd, 0);
        else if (way == 2)
            closefrom(fd);
        else
            assert_ok(way == 3 ? dup2(STDERR_FILENO, fd) : dup3(STDERR_FILENO, fd, 0));
        assert_errno(pfm_read_pmds(fd, &pmd, 1), EBADF);
        close(fd);
    }
}

CASE(dup2_onto_itself_keeps_the_context)
{
    const int fd = counting_context(gettid());

    assert_int_equal(dup2(fd, fd), fd);
    assert_errno(dup3(fd, fd, 0), EINVAL);
    assert_errno(dup2(fd, -1), EBADF);
    assert_still_counts(fd);
    close(fd);
}
