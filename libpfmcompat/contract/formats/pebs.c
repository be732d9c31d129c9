/* The formats "pebs" and "pebs_core", whose entries are the PEBS records of an old Intel CPU. */
#include "contract/contract.h"

#include "support/sys.h"

#include <linux/perf_event.h>
#include <perfmon/perfmon_pebs_smpl.h>
#include <string.h>

/* The two headers each define this type, as libpfm 3's did. */
#define pfm_pebs_core_smpl_entry_t core_entry_again
#include <perfmon/perfmon_pebs_core_smpl.h>
#undef pfm_pebs_core_smpl_entry_t

/* Core 2 wanted its records aligned to this. */
#define CORE_FIRST_ENTRY 256
#define CORE_WIDTH       40
#define NEHALEM_WIDTH    48

/* The order of PEBS_REGISTERS in a sample. */
enum {
    AX,
    BX,
    CX,
    DX,
    SI,
    DI,
    BP,
    SP,
    IP,
    FLAGS,
    R8,
    REGISTER_COUNT = R8 + 8
};

/* The kernel keeps marks of its own in these reserved flags. */
#define KERNEL_FLAGS UINT64_C(0x28)

/* pfm_pebs_core_smpl_hdr_t as a program with words of this type sees it. */
#define CORE_HEADER(word)                                                                          \
    struct {                                                                                       \
        uint64_t overflows;                                                                        \
        word buf_size, start_offs;                                                                 \
        uint32_t version, reserved[11];                                                            \
        pfm_ds_area_core_t ds;                                                                     \
    }

typedef CORE_HEADER(uint32_t) core_header_32;
typedef CORE_HEADER(uint64_t) core_header_64;

#define PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

/* The hardware took only as many bits as its counters had. */
static uint64_t widen(uint64_t reset, unsigned width)
{
    return has_bit(reset, width - 1) ? reset | UINT64_MAX << width : 0;
}

static void read_argument(const void *argument, struct buffer_request *request)
{
    const pfm_pebs_smpl_arg_t *given = argument;

    request->size = given->buf_size;
    memcpy(request->resets, given->cnt_reset, sizeof(request->resets));
}

static void read_core_argument(const void *argument, struct buffer_request *request)
{
    const pfm_pebs_core_smpl_arg_t *given = argument;

    request->size = given->buf_size;
    request->resets[0] = given->cnt_reset;
    request->threshold = given->intr_thres > 0 ? given->intr_thres : 1;
}

static void plan(struct buffer *buffer)
{
    struct buffer_request *request = &buffer->request;
    const bool is_long = request->format == BUFFER_PEBS && pebs_has_latency();
    const size_t first = buffer->format->header_size;

    if (is_long)
        buffer->entry_size = sizeof(pfm_pebs_nhm_smpl_entry_t);
    for (size_t pmd = 0; pmd < COUNT_OF(request->resets); pmd++)
        request->resets[pmd] = widen(request->resets[pmd], is_long ? NEHALEM_WIDTH : CORE_WIDTH);
    if (request->threshold != 0 && request->size > first && request->size <= MAX_BUFFER_SIZE &&
        request->threshold < (request->size - first) / buffer->entry_size)
        buffer->header.hdr_buf_size = first + request->threshold * buffer->entry_size;
}

static void write_header(const struct buffer *buffer)
{
    pfm_pebs_smpl_hdr_t *shared = (void *)buffer->memory;

    shared->buf_size = buffer->request.size;
    shared->pebs_size = buffer->request.size - sizeof(*shared);
    shared->version = PFM_PEBS_SMPL_VERSION;
    shared->entry_size = (uint32_t)buffer->entry_size;
    PUBLISH(shared->count, buffer->header.hdr_count);
    PUBLISH(shared->overflows, buffer->header.hdr_overflows);
}

/* Programs only subtract the debug store's addresses, so offsets in the buffer stand for them. */
static void write_core_header(const struct buffer *buffer)
{
    core_header_32 *narrow = (void *)buffer->memory;
    core_header_64 *wide = (void *)buffer->memory;
    const bool is_narrow = buffer->request.word_size == sizeof(uint32_t);
    pfm_ds_area_core_t *ds = is_narrow ? &narrow->ds : &wide->ds;

    if (is_narrow) {
        narrow->buf_size = (uint32_t)buffer->request.size;
        narrow->start_offs = CORE_FIRST_ENTRY - sizeof(*narrow);
        narrow->version = PFM_PEBS_CORE_SMPL_VERSION;
    } else {
        wide->buf_size = buffer->request.size;
        wide->start_offs = CORE_FIRST_ENTRY - sizeof(*wide);
        wide->version = PFM_PEBS_CORE_SMPL_VERSION;
    }
    ds->pebs_buf_base = CORE_FIRST_ENTRY;
    ds->pebs_abs_max = buffer->request.size + 1;
    ds->pebs_intr_thres = buffer->header.hdr_buf_size -
                          (buffer->header.hdr_buf_size - CORE_FIRST_ENTRY) % buffer->entry_size;
    ds->pebs_cnt_reset = buffer->request.resets[0];
    PUBLISH(ds->pebs_index, buffer->header.hdr_cur_offs);
    PUBLISH(wide->overflows, buffer->header.hdr_overflows);
}

static void write_core_entry(void *at, struct set *set, unsigned pmd, const struct sample *sample)
{
    pfm_pebs_core_smpl_entry_t *entry = at;
    const uint64_t *registers = sample->payload->words;

    (void)set, (void)pmd;
    entry->eflags = registers[FLAGS] & ~KERNEL_FLAGS;
    entry->ip = registers[IP];
    memcpy((char *)at + offsetof(pfm_pebs_core_smpl_entry_t, eax), registers + AX,
           IP * sizeof(*registers));
    memcpy((char *)at + offsetof(pfm_pebs_core_smpl_entry_t, r8), registers + R8,
           (REGISTER_COUNT - R8) * sizeof(*registers));
}

/* As pfm_nhm_data_src_desc numbers them. No later CPU tells a line's new state. */
static uint64_t old_source(uint64_t data_source)
{
    pfmc_mem_entry_t digest;
    const union perf_mem_data_src source = {.val = data_source};

    mem_format_digest(data_source, &digest);

    const bool is_remote = (digest.flags & PFMC_MEM_REMOTE) != 0;
    switch (digest.level) {
    case PFMC_MEM_LEVEL_L1:
        return 0x1;
    case PFMC_MEM_LEVEL_FILL_BUFFER:
        return 0x2;
    case PFMC_MEM_LEVEL_L2:
        return 0x3;
    case PFMC_MEM_LEVEL_L3:
    case PFMC_MEM_LEVEL_L4:
    case PFMC_MEM_LEVEL_OTHER_CACHE:
        if ((digest.flags & PFMC_MEM_MISS) != 0)
            return 0x0;
        if (is_remote)
            return 0x8;
        if ((digest.flags & PFMC_MEM_MODIFIED) != 0)
            return 0x6;
        return (source.mem_snoop & (PERF_MEM_SNOOP_HIT | PERF_MEM_SNOOP_MISS)) != 0 ||
                       source.mem_snoopx != 0
                   ? 0x5
                   : 0x4;
    case PFMC_MEM_LEVEL_RAM:
    case PFMC_MEM_LEVEL_PERSISTENT:
        return is_remote ? 0xb : 0xa;
    case PFMC_MEM_LEVEL_IO:
        return 0xe;
    case PFMC_MEM_LEVEL_UNCACHED:
        return 0xf;
    default:
        return 0x0;
    }
}

static void write_entry(void *at, struct set *set, unsigned pmd, const struct sample *sample)
{
    pfm_pebs_nhm_smpl_entry_t *entry = at;

    write_core_entry(at, set, pmd, sample);
    if (!pebs_has_latency())
        return;

    const bool is_load = pebs_is_load_latency(*pmc_of(set, pmd));
    entry->ia32_perf_global_status = BIT(pmd);
    entry->daddr = is_load ? sample->address : 0;
    entry->dsrc_enc = is_load ? old_source(sample->data_source) : 0;
    entry->latency = is_load ? sample->latency : 0;
}

const struct sample_format pebs_format = {
    .name = PFM_PEBS_SMPL_NAME,
    .arg_size = sizeof(pfm_pebs_smpl_arg_t),
    .sample_type =
        PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC,
    .header_size = sizeof(pfm_pebs_smpl_hdr_t),
    .entry_size = sizeof(pfm_pebs_core_smpl_entry_t),
    .is_pebs = true,
    .read_argument = read_argument,
    .plan = plan,
    .write_header = write_header,
    .write_entry = write_entry,
};

const struct sample_format pebs_core_format = {
    .name = PFM_PEBS_CORE_SMPL_NAME,
    .arg_size = sizeof(pfm_pebs_core_smpl_arg_t),
    .sample_type = PERF_SAMPLE_REGS_INTR,
    .header_size = CORE_FIRST_ENTRY,
    .entry_size = sizeof(pfm_pebs_core_smpl_entry_t),
    .is_pebs = true,
    .read_argument = read_core_argument,
    .plan = plan,
    .write_header = write_core_header,
    .write_entry = write_core_entry,
};
