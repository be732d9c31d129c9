/* Looks up each line's command, and runs the commands that act on the context as a whole. */
#include "ctl/ctl.h"
#include "perf/perf.h"
#include "support/proc.h"

static int command_buffer(struct command *command)
{
    struct words *words = &command->words;
    struct buffer_request request = {.format = BUFFER_DEFAULT};
    const char *format = words_option(words, "format");

    request.flags = (uint32_t)words_count(words, words_option(words, "flags"), UINT32_MAX);
    if (!words_flag(words, "none|off"))
        request.size = words_bytes(words, words_next(words, "the size"));
    if (format == NULL && words->count > 0)
        format = words_next(words, "the format");
    if (format != NULL && !word_is(format, PFM_DFL_SMPL_NAME "|" PFMC_MEM_SMPL_NAME))
        words_reject(words, format, "is not a sampling format");
    if (words_end(words) < 0)
        return words->error;

    if (request.size == 0)
        request.format = BUFFER_NONE;
    else if (format != NULL ? word_is(format, PFMC_MEM_SMPL_NAME)
                            : command->status.buffer.format == BUFFER_MEM)
        request.format = BUFFER_MEM;
    return node_send(command->node, CALL_SET_BUFFER, &request, sizeof(request));
}

/* Takes the flag, and returns true only for NAME=no. */
static bool says_no(struct words *words, const char *name)
{
    const size_t count = words->count;

    return !words_flag(words, name) && words->count < count;
}

static bool wants_relaxed(struct words *words, bool is_relaxed)
{
    const size_t count = words->count;
    const bool relaxed = words_flag(words, "relaxed");
    if (words->count < count)
        return relaxed;

    const bool standard = words_flag(words, "default");
    return words->count < count ? !standard : is_relaxed;
}

static int command_flags(struct command *command)
{
    struct words *words = &command->words;
    uint32_t flags = command->status.flags & PFMC_FL_LONG_MSG;

    if (words->count == 0)
        words_next(words, "a flag");
    for (size_t i = 0; i < COUNT_OF(CONTEXT_FLAGS); i++)
        if (words_flag(words, CONTEXT_FLAGS[i].name))
            flags |= CONTEXT_FLAGS[i].bit;
    if (says_no(words, "none"))
        words_reject(words, "none", "cannot be turned off: name the flags");
    flags |= wants_relaxed(words, command->status.flags & PFMC_FL_RELAXED) ? PFMC_FL_RELAXED : 0;
    if (words->count == 1 && words->list[0][0] >= '0' && words->list[0][0] <= '9')
        flags |= (uint32_t)words_count(words, words_next(words, "a flag"), UINT32_MAX);
    return words_end(words) < 0 ? words->error : node_do(command->node, CALL_SET_FLAGS, flags);
}

/* The kernel translates the writer's own id for pfmfs, but not an id that is written as text. */
static int check_thread_ids(pid_t writer, bool is_self)
{
    const int shares = writer == 0 ? 0 : is_self ? 1 : sys_shares_pid_namespace(writer);

    if (shares == -ENOMEM)
        return no_memory();
    if (shares == 0)
        return set_error(ESRCH, "the writer is in another pid namespace, where thread ids differ: "
                                "run a pfmfs in that one");
    return 0;
}

static void note_target(struct node *node, pid_t target, bool is_cpu)
{
    struct thread_status thread;

    node->siblings = !is_cpu && proc_thread_status(target, &thread) == 0 ? thread.threads - 1 : 0;
    if (node->program == 0 && !is_cpu)
        node_note_command(node, target);
    recording_note_load(node);
}

/*
 * The command's words decide the flags in `kind`, so that a thread id is never taken for a CPU's
 * number. Only a context with a buffer can be asked for perf.data, and pays for the sideband.
 */
static int load_as(struct command *command, pfarg_load_t *load, uint32_t kind)
{
    struct node *node = command->node;
    const uint32_t before = command->status.flags;
    const bool may_record = node->program == 0 && command->status.buffer.format != BUFFER_NONE;
    const uint32_t decided = PFM_FL_SYSTEM_WIDE | PFMC_FL_FOLLOW | CONTEXT_FL_SIDEBAND;
    const uint32_t flags = (before & ~decided) | kind | (may_record ? CONTEXT_FL_SIDEBAND : 0);

    recording_prepare_load(node);

    int result = flags != before ? node_do(node, CALL_SET_FLAGS, flags) : 0;
    if (result < 0)
        return result;
    result = node_send(node, CALL_LOAD, load, sizeof(*load));
    if (result == 0)
        note_target(node, (pid_t)load->load_pid, kind == PFM_FL_SYSTEM_WIDE);
    else if (flags != before)
        node_do(node, CALL_SET_FLAGS, before);
    return result;
}

static int attach(struct command *command, uint32_t kind)
{
    struct words *words = &command->words;
    pfarg_load_t load = {.load_set =
                             (uint16_t)words_count(words, words_option(words, "set"), UINT16_MAX)};
    const bool is_cpu = kind == 0 && words_flag(words, "cpu");
    const bool is_self = !is_cpu && words_flag(words, "self");

    load.load_pid = is_self
                        ? (uint32_t)command->writer
                        : (uint32_t)words_count(words, words_next(words, "the target"), INT32_MAX);
    if (words_end(words) < 0)
        return words->error;

    const int result = is_cpu ? 0 : check_thread_ids(command->writer, is_self);
    return result < 0 ? result : load_as(command, &load, is_cpu ? PFM_FL_SYSTEM_WIDE : kind);
}

static int command_load(struct command *command)
{
    return attach(command, 0);
}

static int command_follow(struct command *command)
{
    return attach(command, PFMC_FL_FOLLOW);
}

static int command_start(struct command *command)
{
    struct words *words = &command->words;
    const char *set = words_option(words, "set");
    pfarg_start_t start = {.start_set = (uint16_t)words_count(words, set, UINT16_MAX)};

    if (words_end(words) < 0)
        return words->error;
    return node_send(command->node, CALL_START, &start, set != NULL ? sizeof(start) : 0);
}

static int without_arguments(struct command *command, enum call_op op, uint64_t arg)
{
    const int result = words_end(&command->words);

    return result < 0 ? result : node_do(command->node, op, arg);
}

static int command_stop(struct command *command)
{
    return without_arguments(command, CALL_STOP, 0);
}

static int command_unload(struct command *command)
{
    return without_arguments(command, CALL_UNLOAD, 0);
}

static int command_restart(struct command *command)
{
    const int result = without_arguments(command, CALL_RESTART, 0);

    if (result == 0)
        recording_discard(command->node, &command->status);
    return result;
}

static int command_reset(struct command *command)
{
    struct words *words = &command->words;
    unsigned what = 0;

    if (words->count == 0)
        what = PFMC_RESET_PERIODS |
               (command->status.buffer.format != BUFFER_NONE ? PFMC_RESET_BUFFER : 0);
    if (words_flag(words, "buffer"))
        what |= PFMC_RESET_BUFFER;
    if (words_flag(words, "periods"))
        what |= PFMC_RESET_PERIODS;
    if (words_end(words) == 0 && what == 0)
        return set_error(EINVAL, "that leaves nothing to reset; usage: %s", words->usage);

    const int result = without_arguments(command, CALL_RESET, what);
    if (result == 0 && (what & PFMC_RESET_BUFFER))
        recording_discard(command->node, &command->status);
    return result;
}

static const struct verb {
    const char *name;
    int (*run)(struct command *command);
    const char *usage;
} VERBS[] = {
    {"event", command_event, "event N NAME [set=S]"},
    {"pmc", command_pmc, "pmc N VALUE [no-emul64] [set=S]"},
    {"pmd", command_pmd,
     "pmd N VALUE [reset=V] [long=V] [short=V] [notify] [random=MASK] [smpl-pmds=LIST] "
     "[reset-pmds=LIST] [switch=COUNT] [eventid=ID] [set=S]"},
    {"period", command_period, "period N EVENTS|TIME [smpl-pmds=LIST] [set=S]"},
    {"buffer", command_buffer, "buffer BYTES|none [default|mem] [flags=N]"},
    {"flags", command_flags, "flags none|[notify-block] [system-wide] [no-msg] [relaxed|default]"},
    {"set", command_set, "set S [timeout=TIME|switch=overflow|switch=none|delete]"},
    {"multiplex", command_multiplex, "multiplex [timeout=TIME] NAME..."},
    {"load", command_load, "load TID|self|cpu N [set=S]"},
    {"follow", command_follow, "follow PID|self [set=S]"},
    {"start", command_start, "start [set=S]"},
    {"stop", command_stop, "stop"},
    {"restart", command_restart, "restart"},
    {"reset", command_reset, "reset [buffer|periods]"},
    {"unload", command_unload, "unload"},
};

static int refuse_verb(const char *name)
{
    char storage[EXPLANATION_SIZE];
    struct text names = TEXT_IN(storage);

    for (size_t i = 0; i < COUNT_OF(VERBS); i++)
        text_add(&names, " %s", VERBS[i].name);
    return set_error(EINVAL, "\"%.*s\" is not a command; they are:%s", 80, name, storage);
}

int command_run(struct node *node, pid_t writer, const char *line)
{
    struct command command = {.node = node, .writer = writer};

    words_split(&command.words, line);
    if (command.words.count == 0)
        return 0;

    const char *name = words_next(&command.words, "the command");
    const struct verb *verb = VERBS;
    while (!word_is(name, verb->name))
        if (++verb == VERBS + COUNT_OF(VERBS))
            return refuse_verb(name);
    command.words.usage = verb->usage;

    /* Asking for the status first also keeps a command out of a stopped program's queue. */
    int result = node_status(node, &command.status);
    if (result < 0 || !word_is(verb->name, "event|pmc|set|multiplex"))
        return result < 0 ? result : verb->run(&command);

    /* Samples that are still unread must keep the name of the event that they were taken on. */
    result = recording_begin_change(node, &command.status);
    if (result == 0)
        result = verb->run(&command);
    recording_end_change(node);
    return result;
}
