pfmc_iter_next(3pfmcompat)

# NAME

pfmc_iter_next, pfmc_iter_buffer, pfmc_iter_drained, pfmc_iter_pmds - walk sample entries

# SYNOPSIS

```
#include <perfmon/pfmcompat.h>

pfmc_iter_t pfmc_iter_buffer(const void *header);
pfmc_iter_t pfmc_iter_drained(const void *header,
                              const void *entries, size_t size);
const pfm_dfl_smpl_entry_t *pfmc_iter_next(pfmc_iter_t *it);
const uint64_t *pfmc_iter_pmds(const pfmc_iter_t *it,
                               const pfm_dfl_smpl_entry_t *entry);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

Entries differ in size, since each is followed by the values of its counter's
*reg_smpl_pmds*. An entry's *num_pmds* says how many those are, and the header's
*hdr_smpl_pmds* is the most in any entry so far. These inline functions walk
entries of the "default" and the "mem" format, and are safe in a signal handler.

*pfmc_iter_buffer*()
	starts on the entries that the buffer at _header_ holds now. Later ones are
	not visited. The buffer must not be emptied during the walk.

*pfmc_iter_drained*()
	starts on _size_ bytes that *pfmc_drain*(3pfmcompat) took from that buffer.

*pfmc_iter_next*()
	returns the next entry, or NULL at the end. It never reads past the end: if
	the last entry is cut short, _it->left_ is not 0 afterwards.

*pfmc_iter_pmds*()
	returns the entry's *num_pmds* values, lowest PMD first.

# EXAMPLE

```
pfmc_iter_t it = pfmc_iter_buffer(pfmc_buffer(fd));
const pfm_dfl_smpl_entry_t *entry;

while ((entry = pfmc_iter_next(&it)) != NULL)
    use(entry->ip, pfmc_iter_pmds(&it, entry), entry->num_pmds);
```

# SEE ALSO

*pfmc_buffer*(3pfmcompat), *pfmc_mem_entry_t*(3pfmcompat)
