/* A source that is built with PFMLIB_OLD_PFMV2, or with PFMLIB_VERSION_22, gets those layouts. */
#include "support.h"

#include <perfmon/pfmcompat.h>
#include <string.h>

_Static_assert(sizeof(pfarg_setinfo_t) == 192 && offsetof(pfarg_setinfo_t, set_avail_pmcs) == 80,
               "as in libpfm");
_Static_assert(sizeof(pfm_msg_t) == 56 && offsetof(pfm_ovfl_msg_t, msg_ovfl_pmds) == 8,
               "as in libpfm");

static int create(uint32_t flags)
{
    return pfm_create_context(&(pfarg_ctx_t){.ctx_flags = flags}, NULL, NULL, 0);
}

CASE(messages_have_56_bytes_in_the_old_order)
{
    struct worker worker = worker_process();
    const int fd = (int)assert_ok(create(0));
    pfm_msg_t messages[2];

    program_sampler(fd, 1, EVENT_A, 10);
    load_and_start(fd, worker.tid);
    worker_cause(&worker, EVENT_A, 10);
    assert_int_equal(read(fd, messages, sizeof(messages)), 56);
    assert_int_equal(messages[0].type, PFM_MSG_OVFL);
    assert_int_equal(messages[0].pfm_ovfl_msg.msg_ovfl_pmds[0], BIT(1));
    assert_int_equal(messages[0].pfm_ovfl_msg.msg_ovfl_pid, worker.tid);
    assert_int_equal(messages[0].pfm_ovfl_msg.msg_ovfl_tid, worker.tid);
    assert_true(is_workload_address(messages[0].pfm_ovfl_msg.msg_ovfl_ip));
    worker_end(&worker);
    assert_int_equal(read(fd, messages, sizeof(messages)), 56);
    assert_int_equal(messages[0].type, PFM_MSG_END);
    close(fd);
}

CASE(a_vector_of_set_information_has_the_old_stride_and_order)
{
    pfarg_setdesc_t second = {
        .set_id = 5, .set_flags = PFM_SETFL_TIME_SWITCH, .set_timeout = SECOND};
    pfarg_setinfo_t infos[2] = {{.set_id = 0}, {.set_id = 5}};
    const int fd = (int)assert_ok(create(0));

    assert_ok(pfm_create_evtsets(fd, &second, 1));
    assert_ok(pfm_getinfo_evtsets(fd, infos, 2));
    assert_int_equal(infos[1].set_flags, PFM_SETFL_TIME_SWITCH);
    for (size_t i = 0; i < COUNT_OF(infos); i++) {
        assert_int_equal(infos[i].set_mmap_offset, 0);
        assert_int_equal(infos[i].set_avail_pmcs[0] & 0xf, 0xf);
        assert_int_equal(infos[i].set_avail_pmds[0] & 0xf, 0xf);
    }
    close(fd);
}

CASE(mapped_sets_and_an_explicit_next_set_are_refused)
{
    const int fd = (int)assert_ok(create(0));

    assert_errno(create(PFM_FL_MAP_SETS), EINVAL);
    assert_logged("PFM_FL_MAP_SETS");
    assert_errno(pfm_create_evtsets(fd, &(pfarg_setdesc_t){.set_flags = PFM_SETFL_EXPL_NEXT}, 1),
                 EINVAL);
    assert_logged("PFM_SETFL_EXPL_NEXT");
    close(fd);
}

CASE(a_long_message_has_the_buffer_after_its_56_bytes)
{
    pfm_dfl_smpl_arg_t format = {.buf_size = buffer_size_for(1, 0)};
    pfarg_ctx_t context = {.ctx_flags = PFMC_FL_LONG_MSG};
    pfmc_msg_t message;

#ifdef PFMLIB_VERSION_22
    memcpy(context.ctx_smpl_buf_id, (unsigned char[])PFM_DFL_SMPL_UUID, 16);
#endif
    const int fd =
        (int)assert_ok(pfm_create_context(&context, PFM_DFL_SMPL_NAME, &format, sizeof(format)));
#ifdef PFMLIB_VERSION_22
    assert_int_equal(context.ctx_fd, fd);
    assert_int_equal(context.ctx_smpl_buf_size, format.buf_size);
#endif
    program_sampler(fd, 0, EVENT_A, 10);
    load_and_start(fd, gettid());
    cause(EVENT_A, 10);
    assert_int_equal(read(fd, &message, sizeof(message)), 64);
    assert_true(message.buffer != NULL && message.buffer == pfmc_buffer(fd));
    close(fd);
}
