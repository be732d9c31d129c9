/* The extensions that choose what the engine opens lend a less privileged holder no rights. */
#include "support.h"

#include <perfmon/pfmcompat.h>

static void change_the_buffer(void *fd)
{
    pfm_dfl_smpl_arg_t size = {.buf_size = 65536};

    drop_capabilities();
    assert_errno(pfmc_set_buffer(*(int *)fd, "mem", &size, sizeof(size)), EPERM);
}

CASE(a_child_without_capabilities_cannot_choose_a_sampling_format)
{
    if (geteuid() != 0)
        skip_because("only root has capabilities to give up");

    int fd = counting_context(gettid());
    assert_child_succeeds(child_start(change_the_buffer, &fd));
    close(fd);
}
