/* Rules 1 to 9: creating a context. */
#include "frontends.h"
#include "support.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

#define OFFSET_OF_2_2_DESCRIPTOR 20
#define UNDEFINED_FLAG           0x00200000
#define LARGEST_BUFFER           (UINT64_C(1) << 30)

static int create_with_buffer(const char *name, uint64_t buffer_size, size_t argument_size)
{
    pfm_dfl_smpl_arg_t argument[2] = {{.buf_size = buffer_size}};

    return pfm_create_context(&(pfarg_ctx_t){0}, name, argument, argument_size);
}

CASE(rule_001_creation_gives_an_inheritable_descriptor_and_leaves_its_argument)
{
    pfarg_ctx_t context = {0};
    pfarg_ctx_t expected = {0};
    const int fd = (int)assert_ok(pfm_create_context(&context, NULL, NULL, 0));

    assert_int_equal(fcntl(fd, F_GETFD), 0);
    if (frontend()->raw)
        memcpy((char *)&expected + OFFSET_OF_2_2_DESCRIPTOR, &fd, sizeof(fd));
    assert_memory_equal(&context, &expected, sizeof(context));
    close(fd);
}

CASE(rule_001_the_descriptor_is_the_lowest_free_one)
{
    const int lowest = (int)assert_ok(dup(STDERR_FILENO));

    close(lowest);
    assert_int_equal(new_context(0), lowest);
    assert_int_equal(new_sampling_context(0, 4096), lowest + 1);
    close(lowest);
    close(lowest + 1);
}

CASE(rule_002_a_null_context_is_efault)
{
    assert_errno(pfm_create_context(NULL, NULL, NULL, 0), EFAULT);
    assert_errno(pfm_create_context(NULL, "no such format", NULL, 0), EFAULT);
}

CASE(rule_003_system_wide_cannot_block)
{
    pfarg_ctx_t context = {.ctx_flags = PFM_FL_SYSTEM_WIDE | PFM_FL_NOTIFY_BLOCK};

    assert_errno(pfm_create_context(&context, NULL, NULL, 0), EINVAL);
}

CASE(rule_004_undefined_flags_and_reserved_fields_are_ignored)
{
    pfarg_ctx_t context;

    memset(&context, 0x5a, sizeof(context));
    context.ctx_flags = UNDEFINED_FLAG;
    const int fd = (int)assert_ok(pfm_create_context(&context, NULL, NULL, 0));
    program_counter(fd, 0, EVENT_A);
    load_and_start(fd, gettid());
    cause(EVENT_A, 3);
    assert_int_equal(pmd_value(fd, 0), 3);
    close(fd);
}

CASE(rule_005_an_unknown_format_is_einval)
{
    static const char *const NAMES[] = {"unknown", "Default", "default ", "defaul", ""};

    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        assert_errno(create_with_buffer(NAMES[i], 4096, sizeof(pfm_dfl_smpl_arg_t)), EINVAL);
}

CASE(rule_006_the_format_argument_has_one_size)
{
    assert_errno(create_with_buffer(PFM_DFL_SMPL_NAME, 4096, 63), EINVAL);
    assert_errno(create_with_buffer(PFM_DFL_SMPL_NAME, 4096, 65), EINVAL);
    close((int)assert_ok(create_with_buffer(PFM_DFL_SMPL_NAME, 4096, 64)));
    close((int)assert_ok(create_with_buffer(PFM_DFL_SMPL_NAME, 4096, (size_t)-1)));
}

CASE(rule_007_a_null_format_argument_is_efault)
{
    assert_errno(pfm_create_context(&(pfarg_ctx_t){0}, PFM_DFL_SMPL_NAME, NULL, 64), EFAULT);
}

CASE(rule_008_a_buffer_has_room_for_the_largest_entry)
{
    const uint64_t smallest = HEADER_SIZE + min_buffer_space();

    assert_errno(create_with_buffer(PFM_DFL_SMPL_NAME, smallest - 1, 64), EINVAL);
    close(new_sampling_context(0, smallest));
}

CASE(rule_009_differs_buffers_are_not_charged_to_memlock)
{
    struct rlimit limit;

    assert_ok(getrlimit(RLIMIT_MEMLOCK, &limit));
    limit.rlim_cur = 0;
    assert_ok(setrlimit(RLIMIT_MEMLOCK, &limit));
    close(new_sampling_context(0, 1 << 24));
}

CASE(rule_009_differs_a_buffer_above_one_gibibyte_is_enomem)
{
    close(new_sampling_context(0, LARGEST_BUFFER));
    assert_errno(create_with_buffer(PFM_DFL_SMPL_NAME, LARGEST_BUFFER + 1, 64), ENOMEM);
    assert_errno(create_with_buffer(PFM_DFL_SMPL_NAME, UINT64_MAX, 64), ENOMEM);
}
