/* perfmon2's default format: each entry has an address, a time and the PMD values asked for. */
#include "contract/contract.h"

#define PUBLISH(field) __atomic_store_n(&shared->field, header->field, __ATOMIC_RELEASE)

void default_format_read_argument(const void *argument, struct buffer_request *request)
{
    const pfm_dfl_smpl_arg_t *given = argument;

    request->size = given->buf_size;
    request->flags = given->buf_flags;
}

/* The counts come last, so that a reader never finds more than has been written. */
void default_format_write_header(const struct buffer *buffer)
{
    const pfm_dfl_smpl_hdr_t *header = &buffer->header;
    pfm_dfl_smpl_hdr_t *shared = (void *)buffer->memory;

    PUBLISH(hdr_buf_size);
    PUBLISH(hdr_min_buf_space);
    PUBLISH(hdr_version);
    PUBLISH(hdr_buf_flags);
    PUBLISH(hdr_entry_extra);
    PUBLISH(hdr_features);
    PUBLISH(hdr_smpl_pmds);
    __atomic_store_n(&shared->hdr_lost, header->hdr_lost + buffer->unreplayed, __ATOMIC_RELEASE);
    PUBLISH(hdr_cur_offs);
    PUBLISH(hdr_count);
    PUBLISH(hdr_resets);
    PUBLISH(hdr_fills);
    PUBLISH(hdr_overflows);
}

void default_format_write(void *entry, size_t entry_size, struct set *set, unsigned pmd,
                          const struct sample *sample)
{
    const struct counter *counter = counter_of(set, pmd);
    uint64_t *values = (void *)((char *)entry + entry_size);

    *(pfm_dfl_smpl_entry_t *)entry = (pfm_dfl_smpl_entry_t){
        .pid = sample->tid,
        .ovfl_pmd = (uint16_t)pmd,
        .num_pmds = (uint16_t)bit_count(counter->smpl_pmds),
        .last_reset_val = counter->last_reset,
        .ip = sample->ip,
        .tstamp = sample->time,
        .cpu = (uint16_t)sample->cpu,
        .set = set->id,
        .tgid = sample->pid,
    };
    FOR_EACH_BIT (recorded, counter->smpl_pmds) {
        if (has_bit(set->named, recorded)) {
            *values++ = *latched_of(set, recorded);
            continue;
        }

        const uint64_t value = counter_of(set, recorded)->value;
        /* A sample that came a little early leaves no residue. */
        *values++ = recorded == pmd && can_overflow(value) ? 0 : value;
    }
}

static void write_entry(void *entry, struct set *set, unsigned pmd, const struct sample *sample)
{
    default_format_write(entry, sizeof(pfm_dfl_smpl_entry_t), set, pmd, sample);
}

const struct sample_format default_format = {
    .name = PFM_DFL_SMPL_NAME,
    .arg_size = sizeof(pfm_dfl_smpl_arg_t),
    .header_size = sizeof(pfm_dfl_smpl_hdr_t),
    .entry_size = sizeof(pfm_dfl_smpl_entry_t),
    .read_argument = default_format_read_argument,
    .write_header = default_format_write_header,
    .write_entry = write_entry,
};
