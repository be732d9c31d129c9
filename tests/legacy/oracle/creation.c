/* Observes pfm_create_context: its arguments, the order of its errors, and its limits. */
#include "transcript.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

#define ARGUMENT_SIZE sizeof(pfm_dfl_smpl_arg_t)
#define BAD_FLAGS     (PFM_FL_NOTIFY_BLOCK | PFM_FL_SYSTEM_WIDE)

static pfm_dfl_smpl_arg_t good_argument = {.buf_size = 4096};

static long try_format(uint32_t flags, const char *name, void *argument, size_t size)
{
    return closed(create_with(&(pfarg_ctx_t){.ctx_flags = flags}, name, argument, size));
}

static void contexts(void)
{
    static const pfarg_ctx_t ZEROS = {.ctx_flags = 0};
    pfarg_ctx_t context = ZEROS;
    const int fd = (int)create_with(&context, NULL, NULL, 0);

    say("first descriptor = %d, FD_CLOEXEC %d", fd, fcntl(fd, F_GETFD));
    say_whether("argument unchanged", memcmp(&context, &ZEROS, sizeof(context)) == 0);
    say("next open = %d", open("/dev/null", O_RDONLY));
    say_result("NULL context", create_with(NULL, NULL, NULL, 0));
    say_result("bad context", create_with(BAD_POINTER, NULL, NULL, 0));
    say_result("NULL context, unknown name",
               create_with(NULL, "nosuch", &good_argument, ARGUMENT_SIZE));
    for (int bit = 0; bit < 32; bit++)
        say("flag bit %d = %s", bit, outcome(closed(create(1U << bit))));
    say_result("SYSTEM_WIDE and NOTIFY_BLOCK", create(BAD_FLAGS));
    say_result("every flag but SYSTEM_WIDE", closed(create(~(uint32_t)PFM_FL_SYSTEM_WIDE)));
    memset(&context, 0x5a, sizeof(context));
    context.ctx_flags = 0;
    say_result("junk in reserved fields", closed(create_with(&context, NULL, NULL, 0)));
    say_result("no name, bad argument", try_format(0, NULL, BAD_POINTER, 77));
    say_result("no name, good argument", try_format(0, NULL, &good_argument, ARGUMENT_SIZE));
    say_result("read-only context", closed(create_with((pfarg_ctx_t *)&ZEROS, NULL, NULL, 0)));
}

static void formats(void)
{
    static const char *const NAMES[] = {"default", "Default",     "default ", "defaul",
                                        "nosuch",  "default-old", "pebs",     "pebs_core"};
    static const long SIZES[] = {0, 8, 63, 64, 65, 4096, -1};

    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        say("name \"%s\" = %s", NAMES[i],
            outcome(try_format(0, NAMES[i], &good_argument, ARGUMENT_SIZE)));
    for (size_t i = 0; i < COUNT_OF(SIZES); i++)
        say("argument size %ld = %s", SIZES[i],
            outcome(try_format(0, "default", &good_argument, (size_t)SIZES[i])));
    say_result("NULL argument", try_format(0, "default", NULL, ARGUMENT_SIZE));
    say_result("NULL argument, size 0", try_format(0, "default", NULL, 0));
    say_result("bad argument, size 63", try_format(0, "default", BAD_POINTER, 63));
    say_result("bad argument, unknown name", try_format(0, "nosuch", BAD_POINTER, ARGUMENT_SIZE));
    say_result("bad flags, bad argument",
               try_format(BAD_FLAGS, "default", BAD_POINTER, ARGUMENT_SIZE));
    say_result("bad flags, small buffer", create_buffered(BAD_FLAGS, 8));
}

static void buffers(void)
{
    static const uint64_t SIZES[] = {0, 128, 199, 200, 201, 4097, BIT(40), BIT(63)};
    pfm_dfl_smpl_arg_t argument;
    int dirty = 0;

    for (size_t i = 0; i < COUNT_OF(SIZES); i++)
        say("buffer of %ju = %s", SIZES[i], outcome(closed(create_buffered(0, SIZES[i]))));
    memset(&argument, 0xff, sizeof(argument));
    argument.buf_size = 5000;

    const long fd = create_with(&(pfarg_ctx_t){0}, "default", &argument, sizeof(argument));
    const header_t *header = map_buffer((int)fd, 5000);
    say("header: count %ju offs %ju overflows %ju size %ju min %ju version %#x flags %#x",
        header->hdr_count, header->hdr_cur_offs, header->hdr_overflows, header->hdr_buf_size,
        header->hdr_min_buf_space, header->hdr_version, header->hdr_buf_flags);
    for (size_t i = 48; i < 2 * PAGE; i++)
        dirty += ((const volatile char *)header)[i] != 0;
    say("non-zero bytes from hdr_reserved to the end of the page = %d", dirty);
}

static void limits(void)
{
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){16384, 16384});
    say_result("buffer above RLIMIT_MEMLOCK", closed(create_buffered(0, 32768)));
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){8, 8});
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
    say_result("no descriptor left", create(0));
}

void observe_creation(void)
{
    contexts();
    formats();
    buffers();
    limits();
}
