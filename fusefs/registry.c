/* Creates and ends the nodes, and finds them by name and by number. */
#include "node.h"

#include <search.h>
#include <stdio.h>

static pthread_mutex_t registry = PTHREAD_MUTEX_INITIALIZER;
static void *by_name; /* holds a reference to each node */
static void *by_number;
static uint64_t last_number;

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct node *)left)->name, ((const struct node *)right)->name);
}

static int compare_numbers(const void *left, const void *right)
{
    const uint64_t a = ((const struct node *)left)->number;
    const uint64_t b = ((const struct node *)right)->number;

    return (a > b) - (a < b);
}

static struct node *find(const struct node *key, void **tree, __compar_fn_t compare)
{
    pthread_mutex_lock(&registry);
    struct node **found = tfind(key, tree, compare);
    struct node *node = found != NULL ? *found : NULL;
    if (node != NULL)
        node->references++;
    pthread_mutex_unlock(&registry);
    return node;
}

struct node *node_named(const char *name)
{
    struct node key = {0};

    if (snprintf(key.name, sizeof(key.name), "%s", name) > NAME_MAX)
        return NULL;
    return find(&key, &by_name, compare_names);
}

struct node *node_numbered(uint64_t number)
{
    return find(&(struct node){.number = number}, &by_number, compare_numbers);
}

static void destroy_own(struct node *node)
{
    pthread_rwlock_wrlock(&node->in_use);
    close(node->fd);
    node->fd = -1;
    pthread_rwlock_unlock(&node->in_use);
    engine_collect(node->id);
}

static void discard(struct node *node)
{
    if (node->fd >= 0)
        close(node->fd);
    if (node->drained.recording != NULL)
        node->drained.free_recording(node->drained.recording);
    free(node->drained.entries);
    free(node->farewell.data);
    free(node->error);

    free(node);
}

void node_put(struct node *node)
{
    if (node == NULL)
        return;

    pthread_mutex_lock(&registry);
    const bool was_last = --node->references == 0;
    if (was_last)
        tdelete(node, &by_number, compare_numbers);
    pthread_mutex_unlock(&registry);
    if (was_last)
        discard(node);
}

struct walk {
    void (*visit)(struct node *node, void *data);
    void *data;
};

static void visit_in_order(const void *found, VISIT when, void *data)
{
    const struct walk *walk = data;

    if (when == postorder || when == leaf)
        walk->visit(*(struct node *const *)found, walk->data);
}

void node_each(void (*visit)(struct node *node, void *data), void *data)
{
    pthread_mutex_lock(&registry);
    twalk_r(by_name, visit_in_order, &(struct walk){visit, data});
    pthread_mutex_unlock(&registry);
}

static struct node *allocate(void)
{
    struct node *node = malloc(sizeof(*node));

    if (node != NULL)
        *node = (struct node){
            .created = time(NULL),
            .fd = -1,
            .references = 2, /* the name's and the caller's */
            .in_use = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
            .commands = PTHREAD_MUTEX_INITIALIZER,
            .drained.lock = PTHREAD_MUTEX_INITIALIZER,
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .changed = PTHREAD_COND_INITIALIZER,
            .sampled = PTHREAD_COND_INITIALIZER,
        };
    return node;
}

static int enter(struct node *node)
{
    int result = 0;

    pthread_mutex_lock(&registry);
    node->number = ++last_number;
    struct node **found = tsearch(node, &by_name, compare_names);
    if (found != NULL && *found != node) {
        result = set_error(EEXIST, "a context has that name");
    } else if (found == NULL || tsearch(node, &by_number, compare_numbers) == NULL) {
        tdelete(node, &by_name, compare_names);
        result = no_memory();
    }
    pthread_mutex_unlock(&registry);
    return result;
}

static int settle(struct node *node, int result, struct node **out)
{
    if (result < 0)
        discard(node);
    else
        *out = node;
    return result;
}

int node_create(const char *name, struct node **created)
{
    struct node *node = allocate();
    if (node == NULL)
        return no_memory();

    const struct caller caller = {.tid = gettid(), .pid = getpid(), .fd = -1};
    node->fd = engine_create(&caller, &(struct creation){.flags = PFMC_FL_RELAXED}, &node->id);
    snprintf(node->name, sizeof(node->name), "%s", name);
    return settle(node, node->fd < 0 ? node->fd : enter(node), created);
}

int node_adopt(int link, pid_t program, uint32_t number, struct node **adopted)
{
    struct node *node = allocate();
    if (node == NULL) {
        close(link);
        return no_memory();
    }
    node->fd = link;
    node->program = program;

    int result = -EEXIST;
    for (; result == -EEXIST; number++) {
        snprintf(node->name, sizeof(node->name), "%d.%u", program, number);
        result = enter(node);
    }
    return settle(node, result, adopted);
}

void node_end(struct node *node)
{
    if (atomic_exchange(&node->ended, true))
        return;

    pthread_mutex_lock(&registry);
    tdelete(node, &by_name, compare_names);
    pthread_mutex_unlock(&registry);
    if (node->program == 0)
        destroy_own(node);
    node_wake(node);
    node_put(node);
}

static void note_number(struct node *node, void *number)
{
    *(uint64_t *)number = node->number;
}

void node_end_all(void)
{
    for (uint64_t number = 0; node_each(note_number, &number), number != 0; number = 0) {
        struct node *node = node_numbered(number);
        if (node != NULL)
            node_end(node);
        node_put(node); // NOLINT(clang-analyzer-unix.Malloc): node_numbered gave a reference
    }
}
