/* Creates and finds contexts. */
#include "engine/ops.h"

#include "engine/fastpath.h"
#include "remote/server.h"
#include "support/lock.h"
#include "support/loop.h"
#include "support/own_fd.h"
#include "support/slab.h"
#include "support/sys.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>

static void prepare_once(void)
{
    table_prepare();
    service_prepare();
    fork_prepare();
}

static int prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const int result = pmu_prepare();

    if (result == 0)
        pthread_once(&once, prepare_once);
    return result;
}

int engine_available(regmask *pmcs, regmask *pmds)
{
    const int result = prepare();

    *pmcs = result == 0 ? pmu_registers()->pmcs : 0;
    *pmds = result == 0 ? pmu_all_pmds() : 0;
    return result;
}

void engine_describe_pmc(unsigned pmc, uint64_t value, struct text *text)
{
    if (!has_bit(pmu_registers()->pmcs, pmc))
        return;
    text_add(text, " ");
    pmu_describe_pmc(pmc, value, text);
}

int engine_check_format(const char *name, uint64_t arg_size, enum buffer_format *format)
{
    return formats_check(name, arg_size, format);
}

void engine_read_format(const void *argument, bool is_32_bit, struct buffer_request *request)
{
    const struct sample_format *format = formats_find(request->format);

    format->read_argument(argument, request);
    if (format->is_pebs)
        request->word_size = is_32_bit ? sizeof(uint32_t) : sizeof(uint64_t);
}

void engine_call_before_messages(void (*prepare_message)(void))
{
    message_call_before(prepare_message);
}

/* Takes over `socket`, the engine's end. */
static int furnish(struct context *context, const struct caller *caller,
                   const struct creation *creation, int socket)
{
    const pfarg_setdesc_t first = {0};
    struct set *set = NULL;

    if ((context->notify = slab_take(sizeof(*context->notify))) == NULL) {
        SYS(close, socket);
        return -ENOMEM;
    }
    *context->notify = (struct notify_state){
        .socket = own_fd_adopt(socket),
        .watcher = -1,
        .creator = caller->pid,
        .fd_owner = {caller->pid, -1},
        .image = -1,
    };
    context->target = (struct target){.tid = -1, .cpu = -1};
    context->random_state = context->inode;

    int result = driver_create(context);
    if (result < 0 || (result = ops_set_flags(context, creation->flags)) < 0 ||
        (result = sets_prepare(context, &first, &set)) < 0)
        return result;
    state_define_set(context, set, &first);
    return driver_replace_buffer(context, &creation->buffer);
}

static int create(const struct caller *caller, const struct creation *creation, context_id *id)
{
    int ends[PACKET_FDS];
    int result = SYS_INT(socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0L, ends);
    if (result < 0)
        return own_fd_refuse(-result, "a context");

    struct context *context = table_take(sys_socket_inode(ends[0]));
    if (context == NULL) {
        packet_close(ends);
        return -ENOMEM;
    }
    /*
     * Only the service thread sees another process's last close. A context that is sure to need
     * the thread starts it now, where that is safe, and not in a call from a signal handler.
     */
    if ((result = furnish(context, caller, creation, ends[1])) == 0)
        result = caller->pid != table_process() || has_buffer(context)
                     ? watch_begin(context, ends[0])
                     : remote_prepare(ends[0], context->notify->socket, 0);
    if (result < 0) {
        SYS(close, ends[0]);
        teardown_end(context);
        return result;
    }
    SYS(fcntl, ends[0], F_SETFD, 0L);
    watch_offer_to_pfmfs(context, ends[0]);
    if (caller->pid == table_process())
        context->notify->fd_owner.fd = ends[0];
    *id = context->id;
    return ends[0];
}

static void collect_if_unwatched(struct context *context)
{
    if (!driver_is_served(context))
        teardown_collect(context);
}

int engine_create(const struct caller *caller, const struct creation *creation, context_id *id)
{
    static size_t count_at_sweep;
    sigset_t mask;
    int result = prepare();
    if (result < 0)
        return result;

    engine_lock(&mask);
    if (table_count() == 0)
        table_set_process(known_tid != 0 && caller->tid == known_tid ? caller->pid : getpid());
    /* Contexts that were closed behind the hooks are looked for whenever the table has doubled. */
    if (table_count() >= 2 * count_at_sweep) {
        table_for_each(collect_if_unwatched);
        count_at_sweep = table_count();
    }
    count_at_sweep = count_at_sweep < table_count() ? count_at_sweep : table_count();
    result = create(caller, creation, id);
    engine_unlock(&mask);
    return result;
}

void engine_keep_across_exec(context_id id)
{
    sigset_t mask;

    engine_lock(&mask);
    struct context *context = table_find_id(id);
    if (context != NULL)
        signal_keep_across_exec(context);
    engine_unlock(&mask);
}

struct snapshot *engine_snapshot(context_id id)
{
    return snapshot_of(id);
}

bool engine_has(context_id id)
{
    return table_find_id(id) != NULL;
}

bool engine_is_in_handler_of(context_id id)
{
    return id != 0 && id == handler_context && engine_has(id);
}

context_id engine_find(uint64_t socket_inode)
{
    if (table_count() == 0 || socket_inode == 0)
        return 0;

    sigset_t mask;
    engine_lock(&mask);
    const struct context *context = table_find_inode(socket_inode);
    const context_id id = context != NULL ? context->id : 0;
    engine_unlock(&mask);
    return id;
}

/* The context's thread may have unloaded it through the fast path. */
static bool is_loaded(struct context *context)
{
    driver_enter(context);
    driver_sync(context);
    return context->state != CONTEXT_UNLOADED;
}

static context_id loaded_on(pid_t tid, int cpu)
{
    FOR_EACH_LINK (link, table_on_target(tid, cpu)) {
        struct context *context = OWNER_OF(link, struct context, by_target);
        if (context->target.tid == tid && context->target.cpu == cpu && is_loaded(context))
            return context->id;
    }
    return 0;
}

context_id engine_find_loaded(pid_t tid, int cpu)
{
    sigset_t mask;

    engine_lock(&mask);
    context_id id = loaded_on(tid, -1);
    if (id == 0)
        id = loaded_on(-1, cpu);
    engine_unlock(&mask);
    return id;
}

bool engine_has_contexts(void)
{
    return table_count() > 0;
}

bool engine_has_unwatched(void)
{
    return table_count() > loop_users();
}

void engine_collect(context_id id)
{
    sigset_t mask;

    engine_lock(&mask);
    struct context *context = table_find_id(id);
    if (context != NULL)
        teardown_collect(context);
    if (id == 0)
        table_for_each(collect_if_unwatched);
    engine_unlock(&mask);
}

void engine_forbid_user_reads(void)
{
    sigset_t mask;

    engine_lock(&mask);
    driver_forbid_user_reads();
    engine_unlock(&mask);
}

static struct engine_usage usage;

static void add_to_usage(struct context *context)
{
    if (teardown_collect(context))
        return;
    usage.buffer_bytes += driver_buffer_bytes(&context->buffer);
    if (!is_loaded(context))
        return;
    if (context->target.cpu >= 0)
        usage.cpu_contexts++;
    else
        usage.thread_contexts++;
}

struct engine_usage engine_usage(void)
{
    sigset_t mask;

    engine_lock(&mask);
    usage = (struct engine_usage){0};
    table_for_each(add_to_usage);
    const struct engine_usage result = usage;
    engine_unlock(&mask);
    return result;
}
