/* A file of samples, as pfmreport reads it. A refusal, which would end that program, returns here.
 */
#include "fuzz.h"

#include "pfmreport/pfmreport.h"

#include <setjmp.h>

static jmp_buf refused;

void __wrap_fail(int status, const char *format, ...)
{
    (void)status, (void)format;
    longjmp(refused, 1);
}

void __wrap_warning(const char *format, ...)
{
    (void)format;
}

static void read_and_check(struct source *source, struct profile *profile, size_t size)
{
    uint64_t listed = 0;

    if (!stream_read(source, profile))
        saved_read(source, profile);
    profile_finish(profile);
    for (struct section section = {0}; profile_next_section(profile, &section);)
        listed += section.rows[0]->list == LIST_ADDRESS ? section.samples : 0;
    check(listed == profile->samples && listed <= size / sizeof(struct perf_sample_record));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct source source;
    static struct profile profile;

    profile = (struct profile){0};
    source = (struct source){.path = "input", .file = fmemopen((void *)data, size, "r")};
    check(source.file != NULL);
    if (setjmp(refused) == 0)
        read_and_check(&source, &profile, size);
    tdestroy(profile.tree, free);
    tdestroy(profile.counters, free);
    free((void *)profile.rows);
    free(source.bytes);
    fclose(source.file);
    return 0;
}
