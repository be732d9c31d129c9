/* The lives of contexts, and finding them by name and number. */
#include "context.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t registry = PTHREAD_MUTEX_INITIALIZER;
static void *by_name; /* holds a reference to each */
static void *by_number;
static uint64_t last_number;

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct context *)left)->name, ((const struct context *)right)->name);
}

static int compare_numbers(const void *left, const void *right)
{
    const uint64_t a = ((const struct context *)left)->number;
    const uint64_t b = ((const struct context *)right)->number;

    return (a > b) - (a < b);
}

static struct context *find(const struct context *key, void **tree, __compar_fn_t compare)
{
    pthread_mutex_lock(&registry);
    struct context **node = tfind(key, tree, compare);
    struct context *context = node != NULL ? *node : NULL;
    if (context != NULL)
        context->references++;
    pthread_mutex_unlock(&registry);
    return context;
}

struct context *context_named(const char *name)
{
    return find(&(struct context){.name = (char *)name}, &by_name, compare_names);
}

struct context *context_numbered(uint64_t number)
{
    return find(&(struct context){.number = number}, &by_number, compare_numbers);
}

static void destroy_own(struct context *context)
{
    pthread_rwlock_wrlock(&context->in_use);
    close(context->fd);
    context->fd = -1;
    pthread_rwlock_unlock(&context->in_use);
    engine_collect(context->id);
}

static void discard(struct context *context)
{
    if (context->fd >= 0)
        close(context->fd);
    free(context->drained.entries);
    free(context->error);
    free(context->name);
    free(context);
}

void context_put(struct context *context)
{
    if (context == NULL)
        return;

    pthread_mutex_lock(&registry);
    const bool was_last = --context->references == 0;
    if (was_last)
        tdelete(context, &by_number, compare_numbers);
    pthread_mutex_unlock(&registry);
    if (was_last)
        discard(context);
}

struct walk {
    void (*visit)(struct context *context, void *data);
    void *data;
};

static void visit_in_order(const void *node, VISIT when, void *data)
{
    const struct walk *walk = data;

    if (when == postorder || when == leaf)
        walk->visit(*(struct context *const *)node, walk->data);
}

void context_each(void (*visit)(struct context *context, void *data), void *data)
{
    pthread_mutex_lock(&registry);
    twalk_r(by_name, visit_in_order, &(struct walk){visit, data});
    pthread_mutex_unlock(&registry);
}

static struct context *allocate(void)
{
    struct context *context = malloc(sizeof(*context));

    if (context != NULL)
        *context = (struct context){
            .created = time(NULL),
            .fd = -1,
            .references = 2, /* the name's and the caller's */
            .in_use = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
            .commands = PTHREAD_MUTEX_INITIALIZER,
            .drained.lock = PTHREAD_MUTEX_INITIALIZER,
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .changed = PTHREAD_COND_INITIALIZER,
        };
    return context;
}

static int enter_locked(struct context *context)
{
    struct context **node = tsearch(context, &by_name, compare_names);
    if (node == NULL)
        return no_memory();
    if (*node != context)
        return set_error(EEXIST, "a context has that name");

    context->number = ++last_number;
    if (tsearch(context, &by_number, compare_numbers) != NULL)
        return 0;
    tdelete(context, &by_name, compare_names);
    return no_memory();
}

static int enter(struct context *context, const char *name)
{
    free(context->name);
    context->name = strdup(name);
    if (context->name == NULL)
        return no_memory();

    pthread_mutex_lock(&registry);
    const int result = enter_locked(context);
    pthread_mutex_unlock(&registry);
    return result;
}

static int settle(struct context *context, int result, struct context **out)
{
    if (result < 0)
        discard(context);
    else
        *out = context;
    return result;
}

int context_create(const char *name, struct context **created)
{
    struct context *context = allocate();
    if (context == NULL)
        return no_memory();

    const struct caller caller = {.tid = gettid(), .pid = getpid(), .fd = -1};
    context->fd =
        engine_create(&caller, &(struct creation){.flags = PFMC_FL_RELAXED}, &context->id);
    return settle(context, context->fd < 0 ? context->fd : enter(context, name), created);
}

int context_adopt(int link, pid_t program, uint32_t number, struct context **adopted)
{
    struct context *context = allocate();
    if (context == NULL) {
        close(link);
        return no_memory();
    }
    context->fd = link;
    context->program = program;

    int result = -EEXIST;
    for (; result == -EEXIST; number++) {
        char name[32];
        snprintf(name, sizeof(name), "%d.%u", program, number);
        result = enter(context, name);
    }
    return settle(context, result, adopted);
}

void context_end(struct context *context)
{
    if (atomic_exchange(&context->ended, true))
        return;

    pthread_mutex_lock(&registry);
    tdelete(context, &by_name, compare_names);
    pthread_mutex_unlock(&registry);
    if (context->program == 0)
        destroy_own(context);
    context_wake(context);
    context_put(context);
}

static void hold_one(struct context *context, void *data)
{
    struct context **held = data;

    if (*held == NULL && !context->ended) {
        context->references++;
        *held = context;
    }
}

void context_end_all(void)
{
    for (;;) {
        struct context *context = NULL;
        context_each(hold_one, &context);
        if (context == NULL)
            return;
        context_end(context);
        context_put(context); // NOLINT(clang-analyzer-unix.Malloc): hold_one took a reference
    }
}
