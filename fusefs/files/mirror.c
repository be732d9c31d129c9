/*
 * Keeps mappings of `buffer` live. A mapping shows the kernel's page cache, so a thread copies each
 * change from the engine's memfd into that cache. A mirror is this state for one open buffer.
 */
#include "files/files.h"

#define STORE_CHUNK 65536
#define HEADER_SIZE sizeof(pfm_dfl_smpl_hdr_t)

struct mirror {
    struct mirror *next;
    struct node *node;
    fuse_ino_t inode;
    /* The memfd is read, never mapped: a peer cannot fault pfmfs, and holes stay holes. */
    int memfd;
    uint64_t size;
    unsigned handles;

    /* Under `shown_lock`. The cache holds no stale entry below this header's hdr_cur_offs. */
    bool is_mapped;
    pfm_dfl_smpl_hdr_t shown;
};

/* A store waits for any read of its page, so a read never takes `views_lock`. */
static pthread_mutex_t mirrors_lock = PTHREAD_MUTEX_INITIALIZER;
static struct mirror *mirrors;

static pthread_mutex_t shown_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_changed = PTHREAD_COND_INITIALIZER;
static unsigned mapped_mirrors;
static atomic_bool stopping;

static pthread_t refresher;

static struct mirror **link_to(fuse_ino_t inode)
{
    struct mirror **link = &mirrors;

    while (*link != NULL && (*link)->inode != inode)
        link = &(*link)->next;
    return link;
}

struct mirror *mirror_open(struct node *node, fuse_ino_t inode, int memfd, uint64_t size)
{
    pthread_mutex_lock(&mirrors_lock);
    struct mirror **link = link_to(inode);
    if (*link == NULL && (*link = malloc(sizeof(**link))) != NULL)
        **link = (struct mirror){.node = node, .inode = inode, .memfd = memfd, .size = size};
    else
        close(memfd);

    struct mirror *mirror = *link;
    if (mirror != NULL)
        mirror->handles++;
    pthread_mutex_unlock(&mirrors_lock);
    return mirror;
}

void mirror_close(struct mirror *mirror)
{
    pthread_mutex_lock(&mirrors_lock);
    const bool was_last = --mirror->handles == 0;
    if (was_last)
        *link_to(mirror->inode) = mirror->next;
    pthread_mutex_unlock(&mirrors_lock);
    if (!was_last)
        return;

    pthread_mutex_lock(&shown_lock);
    mapped_mirrors -= mirror->is_mapped;
    mirror->node->mapped_mirrors -= mirror->is_mapped;
    pthread_mutex_unlock(&shown_lock);
    close(mirror->memfd);
    free(mirror);
}

bool mirror_is_mapped(struct mirror *mirror)
{
    pthread_mutex_lock(&shown_lock);
    const bool is_mapped = mirror->is_mapped;
    pthread_mutex_unlock(&shown_lock);
    return is_mapped;
}

int64_t mirror_size(fuse_ino_t inode)
{
    pthread_mutex_lock(&mirrors_lock);
    const struct mirror *mirror = *link_to(inode);
    const int64_t size = mirror != NULL ? (int64_t)mirror->size : -ESTALE;
    pthread_mutex_unlock(&mirrors_lock);
    return size;
}

static bool read_exactly(const struct mirror *mirror, void *data, size_t size, uint64_t offset)
{
    return pread(mirror->memfd, data, size, (off_t)offset) == (ssize_t)size;
}

static bool same_header(const void *one, const void *other)
{
    return memcmp(one, other, HEADER_SIZE) == 0;
}

/* The engine may be writing the header, but two copies that agree are not torn. */
static bool read_header(const struct mirror *mirror, pfm_dfl_smpl_hdr_t *header)
{
    const int attempts = 100;
    pfm_dfl_smpl_hdr_t before = {0};

    for (int attempt = 0; attempt < attempts && read_exactly(mirror, header, HEADER_SIZE, 0);
         attempt++) {
        if (attempt > 0 && same_header(header, &before))
            return true;
        before = *header;
    }
    return false;
}

/* The kernel does not tell pfmfs of an mmap, so the first page fault stands for the mmap. */
static pfm_dfl_smpl_hdr_t header_for_mapping(struct mirror *mirror)
{
    pthread_mutex_lock(&shown_lock);
    if (!mirror->is_mapped) {
        read_header(mirror, &mirror->shown);
        mirror->is_mapped = true;
        mirror->node->mapped_mirrors++;
        mapped_mirrors++;
        pthread_cond_signal(&work_changed);
    }
    const pfm_dfl_smpl_hdr_t header = mirror->shown;
    pthread_mutex_unlock(&shown_lock);
    return header;
}

int mirror_read(struct mirror *mirror, void *data, size_t size, uint64_t offset, bool for_mapping)
{
    const pfm_dfl_smpl_hdr_t header =
        for_mapping ? header_for_mapping(mirror) : (pfm_dfl_smpl_hdr_t){0};
    const long got = sys_result(pread(mirror->memfd, data, size, (off_t)offset));

    if (got == -ENOMEM)
        return no_memory();
    if (got != (long)size)
        return set_error(EIO, "the buffer is shorter than its engine says");
    if (for_mapping && offset == 0)
        memcpy(data, &header, MIN(size, HEADER_SIZE));
    return 0;
}

static void store(const struct mirror *mirror, void *data, size_t size, uint64_t offset)
{
    struct fuse_bufvec part = FUSE_BUFVEC_INIT(size);

    part.buf[0].mem = data;
    fuse_lowlevel_notify_store(file_session, mirror->inode, (off_t)offset, &part, 0);
}

static void store_entries(const struct mirror *mirror, uint64_t from, uint64_t to)
{
    static char chunk[STORE_CHUNK]; /* under `views_lock` */

    for (uint64_t offset = from; offset < to;) {
        const size_t size = MIN(to - offset, STORE_CHUNK - offset % STORE_CHUNK);
        if (!read_exactly(mirror, chunk, size, offset))
            return;
        store(mirror, chunk, size, offset);
        offset += size;
    }
}

/* Entries are stored first, so that the header never counts a missing entry. */
static void refresh(struct mirror *mirror)
{
    pfm_dfl_smpl_hdr_t header;

    pthread_mutex_lock(&shown_lock);
    const bool is_mapped = mirror->is_mapped;
    const pfm_dfl_smpl_hdr_t shown = mirror->shown;
    pthread_mutex_unlock(&shown_lock);
    if (!is_mapped || !read_header(mirror, &header) || same_header(&header, &shown))
        return;

    const bool has_only_grown =
        header.hdr_resets == shown.hdr_resets && header.hdr_cur_offs >= shown.hdr_cur_offs;
    store_entries(mirror, has_only_grown ? MAX(shown.hdr_cur_offs, HEADER_SIZE) : HEADER_SIZE,
                  MIN(header.hdr_cur_offs, mirror->size));
    pthread_mutex_lock(&shown_lock);
    mirror->shown = header;
    pthread_mutex_unlock(&shown_lock);
    store(mirror, &header, HEADER_SIZE, 0);
}

/* NULL stands for every node. */
void mirrors_refresh(const struct node *node)
{
    if (node != NULL && node->mapped_mirrors == 0)
        return;
    pthread_mutex_lock(&mirrors_lock);
    for (struct mirror *mirror = mirrors; mirror != NULL && !stopping; mirror = mirror->next)
        if (node == NULL || mirror->node == node)
            refresh(mirror);
    pthread_mutex_unlock(&mirrors_lock);
}

static void *keep_refreshing(void *unused)
{
    while (!stopping) {
        mirrors_refresh(NULL);
        sys_sleep(NS_PER_MS);

        pthread_mutex_lock(&shown_lock);
        while (mapped_mirrors == 0 && !stopping)
            pthread_cond_wait(&work_changed, &shown_lock);
        pthread_mutex_unlock(&shown_lock);
    }
    return unused;
}

int mirrors_start(void)
{
    return -pthread_create(&refresher, NULL, keep_refreshing, NULL);
}

/* Call this while reads are still served, since a store may be waiting for a read. */
void mirrors_stop(void)
{
    pthread_mutex_lock(&shown_lock);
    stopping = true;
    pthread_cond_signal(&work_changed);
    pthread_mutex_unlock(&shown_lock);
    pthread_join(refresher, NULL);

    pthread_mutex_lock(&mirrors_lock);
    pthread_mutex_unlock(&mirrors_lock);
}
