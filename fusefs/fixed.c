/* Lists the part of the tree that never changes shape: the root, `events` and sys/. */
#include "daemon.h"
#include "pmu/explain.h"
#include "pmu/model.h"
#include "pmu/pmu.h"
#include "sysfs/sysfs.h"

static struct fixed_entry *entries;
static size_t entry_count;
static const struct model *model;

const struct fixed_entry *fixed_entry(fuse_ino_t inode)
{
    return inode - INODE_ROOT < entry_count ? &entries[inode - INODE_ROOT] : NULL;
}

static struct sysfs_facts current_facts(void)
{
    const struct engine_usage usage = engine_usage();

    return (struct sysfs_facts){.model = model,
                                .thread_contexts = usage.thread_contexts,
                                .cpu_contexts = usage.cpu_contexts,
                                .buffer_bytes = usage.buffer_bytes};
}

static int print_sysfs_file(const struct handle *handle, FILE *out)
{
    const struct sysfs_facts facts = current_facts();
    char content[SYSFS_CONTENT_SIZE];
    const ssize_t length = sysfs_tree_read(&facts, fixed_entry(handle->inode)->sysfs_path, content);

    if (length < 0)
        return (int)length;
    fwrite(content, 1, (size_t)length, out);
    return 0;
}

static void print_event(const struct explanation *event, void *out)
{
    if (event->verdict != VERDICT_REFUSED)
        fprintf(out, "%s %s %s %s\n", event->name, event->source, verdict_name(event->verdict),
                event->counted);
}

static int print_events(const struct handle *handle, FILE *out)
{
    (void)handle;
    fputs("# name source match counted\n", out);
    return explain_each(EXPLAIN_MODEL | EXPLAIN_GENERIC | EXPLAIN_NATIVE, print_event, out);
}

static const struct file EVENTS_FILE = {"events", &SNAPSHOT_KIND, print_events};
static const struct file SYSFS_FILE = {"sys", &SNAPSHOT_KIND, print_sysfs_file};

static int add_entry(struct fixed_entry entry)
{
    struct fixed_entry *grown = reallocarray(entries, entry_count + 1, sizeof(entry));

    if (grown == NULL) {
        free(entry.sysfs_path);
        return no_memory();
    }
    entries = grown;
    entries[entry_count++] = entry;
    return 0;
}

static int add_sysfs_entry(const struct sysfs_node *entry, void *parent)
{
    char *path = strdup(entry->path);
    if (path == NULL)
        return no_memory();

    return add_entry((struct fixed_entry){.parent = *(const fuse_ino_t *)parent,
                                          .name = path + strlen(path) - strlen(entry->name),
                                          .file = entry->content != NULL ? &SYSFS_FILE : NULL,
                                          .sysfs_path = path});
}

int fixed_prepare(void)
{
    static const struct fixed_entry TOP[] = {
        {0, "", NULL, NULL},
        {INODE_ROOT, "ctx", NULL, NULL},
        {INODE_ROOT, "events", &EVENTS_FILE, NULL},
        {INODE_ROOT, "sys", NULL, NULL},
    };
    int result = pmu_prepare();

    if (result == 0)
        result = model_current(&model);
    for (size_t i = 0; result == 0 && i < COUNT_OF(TOP); i++)
        result = add_entry(TOP[i]);
    if (result == 0)
        entries[INODE_SYS - INODE_ROOT].sysfs_path = "";

    const struct sysfs_facts facts = current_facts();
    for (fuse_ino_t inode = INODE_SYS; result == 0 && inode <= entry_count; inode++)
        if (fixed_entry(inode)->file == NULL)
            result =
                sysfs_tree_list(&facts, fixed_entry(inode)->sysfs_path, add_sysfs_entry, &inode);
    return result;
}
