pfmc_last_error(3pfmcompat)

# NAME

pfmc_last_error - say why a call failed

# SYNOPSIS

```
#include <perfmon/pfmcompat.h>

const char *pfmc_last_error(void);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

An errno says little: EINVAL may mean an event that this host cannot count, and
EPERM a paranoid level or a container's filter. *pfmc_last_error*() returns one
line on the calling thread's latest failed call, with the cause and, where there
is one, the remedy.

The text is kept whatever *PFMCOMPAT_LOG* says. A call that succeeds leaves it
alone. The function is safe in a signal handler.

# RETURN VALUE

A string that belongs to the calling thread and that its next failed call
overwrites. It is empty, never NULL, if no call has failed.

# EXAMPLE

```
if (pfm_load_context(fd, &load) == -1)
    fprintf(stderr, "cannot attach: %s\\n", pfmc_last_error());
```
