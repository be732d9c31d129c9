pfmc_buffer(3pfmcompat)

# NAME

pfmc_buffer, pfmc_msg_t - find the sampling buffer from a descriptor or a message

# SYNOPSIS

```
#include <perfmon/pfmcompat.h>

const void *pfmc_buffer(int fd);

typedef struct {
    pfarg_msg_t msg;
    const void *buffer;
} pfmc_msg_t;
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

*pfmc_buffer*() brings the buffer of context _fd_ up to date and returns the
address of its *pfm_dfl_smpl_hdr_t*, with no *mmap*(2) by the caller. The memory
is read-only and live. The address stays the same until
*pfmc_set_buffer*(3pfmcompat), and readable until the context's last close. Do
not unmap it.

A context created with *PFMC_FL_LONG_MSG* in *ctx_flags* gives a *pfmc_msg_t*
for each *read*(2). Its _buffer_ is that same address in the process that
created the context, or NULL if there is no buffer.

Either way a signal handler needs nothing but *si_fd*: no global, and no table
of threads. The call is safe there and from any thread.

# RETURN VALUE

The header's address, or NULL with errno set.

# ERRORS

*EBADF*
	_fd_ is not a context.

*EINVAL*
	The context has no buffer, or another process created it. A forked child maps
	the descriptor instead.

*ENOMEM*
	There is no room to map it.

# EXAMPLE

```
static void on_full_buffer(int signal, siginfo_t *info, void *unused)
{
    pfmc_msg_t message;

    if (read(info->si_fd, &message, sizeof(message)) == sizeof(message)) {
        process(pfmc_iter_buffer(message.buffer));
        pfm_restart(info->si_fd);
    }
}
```

# SEE ALSO

*pfmc_iter_next*(3pfmcompat), *F_SETSIG* in *fcntl*(2)
