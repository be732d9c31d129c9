/* Holds libpfm4's tables of events for this CPU, which are read when a name first needs them. */
#include "pmu/host.h"
#include "pmu/libpfm4.h"

#include <errno.h>

static struct table tables[PMU_MAX_CORE_TYPES];

/* libpfm4 asks the processor itself, and that answer serves for a CPU that the lists lack. */
static int load_table(unsigned type)
{
    const char *name = host()->cores[type].known.table;
    const int result = name != NULL ? libpfm4_read_table(name, &tables[type]) : -ENOENT;

    if (result != -ENOENT || host()->core_types > 1 || kernel != &linux_kernel)
        return result;
    name = libpfm4_detected();
    return name != NULL ? libpfm4_read_table(name, &tables[type]) : -ENOENT;
}

/* After a failure, the tables that are whole are kept. */
static int load_tables(void)
{
    for (unsigned type = 0; host()->has_pmu && type < host()->core_types; type++)
        if (tables[type].count == 0 && load_table(type) == -ENOMEM)
            return -ENOMEM;
    return 0;
}

const struct table *table_of_host(unsigned core_type)
{
    static const struct table EMPTY;
    static struct once once;

    return resource_error_note(once_until_done(&once, load_tables)) == 0 ? &tables[core_type]
                                                                         : &EMPTY;
}
