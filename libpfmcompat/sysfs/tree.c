/* Makes up the files of /sys/kernel/perfmon, and finds one by its path. */
#include "sysfs/sysfs.h"

#include "support/text.h"

#include <perfmon/pfmcompat.h>

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* The state of one pass over the whole tree. */
struct walk {
    sysfs_visitor *visit;
    void *argument;
    int result;
    char directory[SYSFS_PATH_SIZE]; /* "" or ending in a slash */
};

static void add_node(struct walk *walk, const char *name, const char *content)
{
    char path[SYSFS_PATH_SIZE];
    struct text text = TEXT_IN(path);

    text_add(&text, "%s%s", walk->directory, name);
    const char *slash = strrchr(path, '/');
    const struct sysfs_node node = {path, slash != NULL ? slash + 1 : path, content};
    if (walk->result == 0)
        walk->result = walk->visit(&node, walk->argument);
}

PRINTF_LIKE(3) static void add_file(struct walk *walk, const char *name, const char *format, ...)
{
    char content[SYSFS_CONTENT_SIZE];
    struct text text = TEXT_IN(content);
    va_list arguments;

    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    add_node(walk, name, content);
}

/* Adds a directory by its whole path. The files that are added next go there. */
static void add_directory(struct walk *walk, const char *path)
{
    struct text directory = TEXT_IN(walk->directory);

    add_node(walk, path, NULL);
    text_add(&directory, "%s/", path);
}

static void add_controls(struct walk *walk, const struct sysfs_facts *facts)
{
#define VERSION_OF(id, version, ...) [id] = version,
    static const char *const VERSIONS[] = {ALL_ABIS(VERSION_OF)};

    add_file(walk, "version", "%s\n", VERSIONS[facts->abi]);
    add_file(walk, "syscall", "%d\n", PERFMON_SYSCALL_BASE);
    add_file(walk, "task_sessions_count", "%u\n", facts->thread_contexts);
    add_file(walk, "sys_sessions_count", "%u\n", facts->cpu_contexts);
    add_file(walk, "smpl_buffer_mem_cur", "%" PRIu64 "\n", facts->buffer_bytes);
    add_file(walk, "smpl_buffer_mem_max", "%" PRIu64 "\n", UINT64_MAX);
    add_file(walk, "arg_mem_max", "%d\n", ARG_MEM_MAX);
    add_file(walk, "sys_group", "-1\n");
    add_file(walk, "task_group", "-1\n");
    add_file(walk, "debug", "0\n");
    add_file(walk, "mode", "0\n");
    add_file(walk, "reset_stats", "0"); /* perfmon2 ended only this file with no newline */
}

static void add_format(struct walk *walk, const char *path)
{
    add_directory(walk, path);
    add_file(walk, "version", "%u.%u\n", PFM_DFL_SMPL_VERSION_MAJ, PFM_DFL_SMPL_VERSION_MIN);
}

static void add_registers(struct walk *walk, const char *kind,
                          const struct model_register *registers, size_t count)
{
    for (const struct model_register *reg = registers; reg < registers + count; reg++) {
        char path[SYSFS_PATH_SIZE];
        struct text text = TEXT_IN(path);

        text_add(&text, "pmu_desc/%s%u", kind, reg->number);
        add_directory(walk, path);
        add_file(walk, "name", "%s\n", reg->name);
        add_file(walk, "dfl_val", "0x%" PRIx64 "\n", reg->default_value);
        add_file(walk, "rsvd_msk", "0x%" PRIx64 "\n", reg->reserved);
        add_file(walk, "addr", "0x%" PRIx64 "\n", reg->address);
        add_file(walk, "width", "%u\n", reg->width);
    }
}

int sysfs_tree_walk(const struct sysfs_facts *facts, sysfs_visitor *visit, void *argument)
{
    const struct model *model = facts->model;
    struct walk walk = {.visit = visit, .argument = argument};

    add_controls(&walk, facts);
    add_directory(&walk, "formats");
    add_format(&walk, "formats/" PFM_DFL_SMPL_NAME);
    add_format(&walk, "formats/" PFMC_MEM_SMPL_NAME);
    if (model_pmc(model, PEBS_PMC) != NULL) {
        add_format(&walk, "formats/pebs");
        add_format(&walk, "formats/pebs_core");
    }
    add_directory(&walk, "pmu_desc");
    add_file(&walk, "model", "%s\n", model->kernel_name);
    add_registers(&walk, "pmc", model->pmcs, model->pmc_count);
    add_registers(&walk, "pmd", model->pmds, model->pmd_count);
    return walk.result;
}

int sysfs_tree_normalise(const char *path, char normal[SYSFS_PATH_SIZE])
{
    size_t used = 0;

    for (size_t length; *path != '\0'; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length == 2 && path[0] == '.' && path[1] == '.') {
            while (used > 0 && normal[--used] != '/') {
            }
        } else if (length > 1 || (length == 1 && path[0] != '.')) {
            if (used + length + 2 > SYSFS_PATH_SIZE)
                return -ENOENT;
            if (used > 0)
                normal[used++] = '/';
            memcpy(normal + used, path, length);
            used += length;
        }
    }
    normal[used] = '\0';
    return 0;
}

struct lookup {
    const char *path;
    bool wants_directory;
    char *content;
};

#define FOUND_FILE 1

static int match_node(const struct sysfs_node *node, void *argument)
{
    const struct lookup *lookup = argument;
    const size_t length = strlen(node->path);

    if (strncmp(lookup->path, node->path, length) != 0)
        return 0;
    if (lookup->path[length] != '\0')
        return lookup->path[length] == '/' && node->content != NULL ? -ENOTDIR : 0;
    if (node->content == NULL)
        return -EISDIR;
    memcpy(lookup->content, node->content, strlen(node->content) + 1);
    return lookup->wants_directory ? -ENOTDIR : FOUND_FILE;
}

ssize_t sysfs_tree_read(const struct sysfs_facts *facts, const char *path,
                        char content[SYSFS_CONTENT_SIZE])
{
    char normal[SYSFS_PATH_SIZE];

    if (sysfs_tree_normalise(path, normal) < 0)
        return -ENOENT;
    if (normal[0] == '\0')
        return -EISDIR;

    struct lookup lookup = {normal, path[strlen(path) - 1] == '/', content};
    const int result = sysfs_tree_walk(facts, match_node, &lookup);
    if (strcmp(normal, "pmu_desc/model") == 0)
        model_note_asked();
    if (result == FOUND_FILE)
        return (ssize_t)strlen(content);
    return result == 0 ? -ENOENT : result;
}

struct listing {
    char directory[SYSFS_PATH_SIZE];
    sysfs_visitor *visit;
    void *argument;
};

static int list_node(const struct sysfs_node *node, void *argument)
{
    const struct listing *listing = argument;
    const size_t parent_length =
        node->name == node->path ? 0 : (size_t)(node->name - node->path) - 1;

    if (parent_length != strlen(listing->directory) ||
        strncmp(node->path, listing->directory, parent_length) != 0)
        return 0;
    return listing->visit(node, listing->argument);
}

int sysfs_tree_list(const struct sysfs_facts *facts, const char *path, sysfs_visitor *visit,
                    void *argument)
{
    struct listing listing = {.visit = visit, .argument = argument};
    char content[SYSFS_CONTENT_SIZE];
    const ssize_t kind = sysfs_tree_read(facts, path, content);

    if (kind != -EISDIR)
        return kind < 0 ? (int)kind : -ENOTDIR;
    sysfs_tree_normalise(path, listing.directory);
    return sysfs_tree_walk(facts, list_node, &listing);
}
