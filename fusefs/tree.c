/* Serves the name space: looking up, listing, opening, mkdir and rmdir. */
#include "ctl/ctl.h"
#include "daemon.h"
#include "perf/perf.h"

#define UNCHANGING_SECONDS 86400.0

static const struct file NODE_FILES[] = {
    {".", NULL, NULL},
    {"ctl", &CTL_KIND, NULL},
    {"status", &SNAPSHOT_KIND, report_status},
    {"error", &SNAPSHOT_KIND, report_error},
    {"pmcs", &SNAPSHOT_KIND, report_pmcs},
    {"pmds", &SNAPSHOT_KIND, report_pmds},
    {"counts", &SNAPSHOT_KIND, report_counts},
    {"sets", &SNAPSHOT_KIND, report_sets},
    {"msg", &MSG_KIND, NULL},
    {"messages", &MESSAGES_KIND, NULL},
    {"buffer", &BUFFER_KIND, NULL},
    {"samples", &SNAPSHOT_KIND, report_samples},
    {"drain", &DRAIN_KIND, NULL},
    {"perf.data", &PERF_DATA_KIND, NULL},
};
_Static_assert(COUNT_OF(NODE_FILES) <= 1U << INODE_FILE_BITS, "each file needs an inode");

static time_t mounted;

/* Fills in `place`, which then holds a reference to its node, and no file for a directory. */
static int resolve(fuse_ino_t inode, struct handle *place)
{
    *place = (struct handle){.inode = inode};
    if (INODE_NODE(inode) == 0) {
        place->file = fixed_entry(inode)->file;
        return 0;
    }
    if (INODE_FILE(inode) != 0)
        place->file = &NODE_FILES[INODE_FILE(inode)];
    place->node = node_numbered(INODE_NODE(inode));
    /* ESTALE makes the kernel look the path up again: the name may be another node's by now. */
    return place->node != NULL ? 0 : -ESTALE;
}

/* cp gives a copy the same mode, and a copy of mode 0400 could not be overwritten. */
static mode_t mode_of(const struct handle *place)
{
    if (place->file == NULL)
        return S_IFDIR | (place->inode == INODE_CTX ? 0700 : 0500);
    return S_IFREG | (place->file->kind->write != NULL ? 0200 : 0600);
}

static int describe(const struct handle *place, struct stat *attributes)
{
    const bool is_buffer = place->file != NULL && place->file->kind == &BUFFER_KIND;
    const int64_t size =
        is_buffer ? buffer_size(place->node, place->inode) : (int64_t)file_size(place);
    const struct timespec born = {.tv_sec = place->node ? place->node->created : mounted};

    /* A link count of 1 tells find(1) that subdirectories are not counted. */
    *attributes = (struct stat){.st_ino = place->inode,
                                .st_mode = mode_of(place),
                                .st_nlink = 1,
                                .st_uid = geteuid(),
                                .st_gid = getegid(),
                                .st_size = size,
                                .st_blocks = howmany(size, DEV_BSIZE),
                                .st_atim = born,
                                .st_mtim = born,
                                .st_ctim = born};
    return size < 0 ? (int)size : 0;
}

static void on_getattr(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
    struct handle place;
    struct stat attributes;
    int result = resolve(inode, &place);

    (void)info;
    if (result == 0)
        result = describe(&place, &attributes);
    if (result == 0)
        fuse_reply_attr(request, &attributes, UNCHANGING_SECONDS);
    else
        fuse_reply_err(request, -result);
    node_put(place.node);
}

/* A program's context ends, and a buffer is replaced, without the kernel's knowledge. */
static bool keeps_its_name(const struct handle *place)
{
    if (place->node == NULL)
        return true;
    return place->file == NULL ? place->node->program == 0 : place->file->kind != &BUFFER_KIND;
}

/* `found` is an inode or a negative errno. */
static void reply_entry(fuse_req_t request, int64_t found)
{
    struct handle place = {0};
    struct fuse_entry_param entry = {.ino = (fuse_ino_t)found, .attr_timeout = UNCHANGING_SECONDS};
    int result = found < 0 ? (int)found : resolve(entry.ino, &place);

    if (result == 0)
        result = describe(&place, &entry.attr);
    entry.entry_timeout = keeps_its_name(&place) ? UNCHANGING_SECONDS : 0;
    if (result == 0)
        fuse_reply_entry(request, &entry);
    else
        fuse_reply_err(request, -result);
    node_put(place.node);
}

static int64_t find_fixed(fuse_ino_t parent, const char *name)
{
    for (fuse_ino_t inode = INODE_ROOT; fixed_entry(inode) != NULL; inode++)
        if (fixed_entry(inode)->parent == parent && strcmp(fixed_entry(inode)->name, name) == 0)
            return (int64_t)inode;
    return -ENOENT;
}

/* Gives the node's inode, and drops the caller's reference. */
static int64_t directory_of(struct node *node)
{
    const int64_t inode = node ? (int64_t)INODE_IN_NODE(node->number, 0, 0) : -ENOENT;

    node_put(node);
    return inode;
}

static int64_t find_in_node(uint64_t number, const char *name)
{
    unsigned file = 1;
    while (file < COUNT_OF(NODE_FILES) && strcmp(NODE_FILES[file].name, name) != 0)
        file++;
    if (file == COUNT_OF(NODE_FILES))
        return -ENOENT;

    struct node *node = node_numbered(number);
    if (node == NULL)
        return -ENOENT;

    const bool is_buffer = NODE_FILES[file].kind == &BUFFER_KIND;
    const uint32_t generation = is_buffer ? buffer_generation(node) : 0;
    node_put(node);
    return (int64_t)INODE_IN_NODE(number, generation, file);
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    if (parent == INODE_CTX) {
        watcher_catch_up();
        reply_entry(request, directory_of(node_named(name)));
    } else if (INODE_NODE(parent) == 0) {
        reply_entry(request, find_fixed(parent, name));
    } else {
        reply_entry(request, find_in_node(INODE_NODE(parent), name));
    }
}

static int64_t make_node(fuse_ino_t parent, const char *name)
{
    struct node *node = NULL;

    if (parent != INODE_CTX)
        return -EACCES;
    if (strlen(name) > NAME_MAX)
        return -ENAMETOOLONG;

    int result = node_create(name, &node);
    if (result == 0)
        result = watcher_add(node);
    if (result == 0)
        return directory_of(node);
    node_put(node);
    return result;
}

static void on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
    (void)mode;
    reply_entry(request, make_node(parent, name));
}

static void on_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct node *node = parent == INODE_CTX ? node_named(name) : NULL;
    const bool is_ours = node != NULL && node->program == 0;

    if (is_ours)
        node_end(node);
    node_put(node);
    fuse_reply_err(request, is_ours ? 0 : EPERM);
}

static void on_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                     dev_t device)
{
    (void)parent, (void)name, (void)mode, (void)device;
    fuse_reply_err(request, EACCES);
}

static void on_unlink(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    (void)parent, (void)name;
    fuse_reply_err(request, EPERM);
}

static void on_open(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
    struct handle place;

    if (resolve(inode, &place) == 0 && (place.node == NULL || !place.node->ended)) {
        file_open(request, place, info);
        return;
    }
    node_put(place.node);
    fuse_reply_err(request, ESTALE);
}

static void list(FILE *out, const char *name, fuse_ino_t inode, bool is_directory)
{
    const struct stat attributes = {.st_ino = inode, .st_mode = is_directory ? S_IFDIR : S_IFREG};
    const size_t size = fuse_add_direntry(NULL, NULL, 0, name, NULL, 0);
    char entry[2 * NAME_MAX];

    fuse_add_direntry(NULL, entry, sizeof(entry), name, &attributes, ftello(out) + (off_t)size);
    fwrite(entry, 1, size, out);
}

static void list_node(struct node *node, void *out)
{
    list(out, node->name, INODE_IN_NODE(node->number, 0, 0), true);
}

static int list_directory(const struct handle *handle, FILE *out)
{
    const fuse_ino_t directory = handle->inode;
    const uint64_t number = INODE_NODE(directory);

    list(out, ".", directory, true);
    list(out, "..", number ? INODE_CTX : MAX(fixed_entry(directory)->parent, INODE_ROOT), true);
    if (directory == INODE_CTX) {
        watcher_catch_up();
        node_each(list_node, out);
    }
    for (unsigned file = 1; number != 0 && file < COUNT_OF(NODE_FILES); file++)
        list(out, NODE_FILES[file].name, INODE_IN_NODE(number, 0, file), false);
    for (fuse_ino_t inode = INODE_ROOT; fixed_entry(inode) != NULL; inode++)
        if (fixed_entry(inode)->parent == directory)
            list(out, fixed_entry(inode)->name, inode, fixed_entry(inode)->file == NULL);
    return 0;
}

static void on_opendir(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
    static const struct file DIRECTORY = {".", &LISTING_KIND, list_directory};

    file_open(request, (struct handle){.file = &DIRECTORY, .inode = inode}, info);
}

void tree_add_operations(struct fuse_lowlevel_ops *operations)
{
    mounted = time(NULL);
    operations->lookup = on_lookup;
    operations->getattr = on_getattr;
    operations->mkdir = on_mkdir;
    operations->rmdir = on_rmdir;
    operations->mknod = on_mknod;
    operations->unlink = on_unlink;
    operations->open = on_open;
    operations->opendir = on_opendir;
}
