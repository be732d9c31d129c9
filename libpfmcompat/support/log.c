/* Keeps each thread's latest explanation, and writes log lines without harming the program. */
#include "support/log.h"

#include "support/sys.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#define REMEMBERED_CAUSES 1024
#define LINE_SIZE         1024
/* If the reader of stderr stalls for this long, the line is dropped so that the program goes on. */
#define STALLED_READER_MS 200

static THREAD_LOCAL char last_error[EXPLANATION_SIZE];
static THREAD_LOCAL bool errors_are_silent;
static _Atomic uint64_t causes[REMEMBERED_CAUSES];
static _Atomic enum log_level level;
static const char *_Atomic file_pattern;

void log_configure(enum log_level new_level, const char *file)
{
    file_pattern = file;
    level = new_level;
}

static uint64_t cause_of(const char *message)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */

    for (const char *at = message; *at != '\0'; at++) {
        hash = (hash ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
        if (*at == ' ' && strncmp(at + 1, "0x", 2) != 0)
            at += strspn(at + 1, "-0123456789");
    }
    return hash | 1;
}

static bool is_new_cause(const char *message)
{
    const uint64_t cause = cause_of(message);

    for (size_t i = 0; i < REMEMBERED_CAUSES; i++) {
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&causes[(cause + i) % REMEMBERED_CAUSES], &held, cause))
            return true;
        if (held == cause)
            return false;
    }
    return true;
}

/* A closed pipe, a full file or a terminal with `tostop` must raise no signal in the program. */
static void write_harmlessly(int fd, const struct text *line)
{
    const uint64_t held = SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ) | SIGNAL_BIT(SIGTTOU);
    const struct timespec at_once = {0, 0};
    uint64_t mask = 0;

    if (sys_poll(fd, POLLOUT, STALLED_READER_MS) == 0)
        return;
    SYS(rt_sigprocmask, SIG_BLOCK, &held, &mask, sizeof(mask));

    const long written = SYS(write, fd, line->start, line->length);
    const uint64_t raised = written == -EPIPE ? SIGNAL_BIT(SIGPIPE) : SIGNAL_BIT(SIGXFSZ);
    if (written == -EPIPE || written == -EFBIG)
        SYS(rt_sigtimedwait, &raised, NULL, &at_once, sizeof(raised));
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
}

/* The file is opened for each line, so that no descriptor stays open and %p follows a fork. */
static __attribute__((noinline)) int open_log_file(const char *pattern)
{
    char path[PATH_MAX];
    size_t length = 0;

    for (const char *at = pattern; *at != '\0' && length + 1 < sizeof(path); at++) {
        if (at[0] == '%' && at[1] == 'p') {
            struct text pid = text_in(path + length, sizeof(path) - length);
            text_add(&pid, "%d", getpid());
            length += pid.length;
            at++;
        } else {
            path[length++] = *at;
        }
    }
    path[length] = '\0';
    return SYS_INT(openat, AT_FDCWD, path,
                   O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
}

void log_line(const char *message)
{
    const int saved_errno = errno;
    const char *path = file_pattern;
    const int file = path != NULL ? open_log_file(path) : -1;
    char storage[LINE_SIZE];
    struct text line = text_in(storage, sizeof(storage) - 1);

    text_add(&line, "pfmcompat: %s", message);
    if (path != NULL && file < 0)
        text_add(&line, " (PFMCOMPAT_LOG_FILE=%s cannot be written: %s)", path, text_errno(-file));
    storage[line.length++] = '\n';
    write_harmlessly(file >= 0 ? file : STDERR_FILENO, &line);
    if (file >= 0)
        SYS(close, file);
    errno = saved_errno;
}

static void warn_once(const char *message)
{
    if (level != LOG_LEVEL_QUIET && is_new_cause(message))
        log_line(message);
}

/* The text is built in a copy, since an argument may be the previous explanation. */
int set_error(int error, const char *format, ...)
{
    char storage[EXPLANATION_SIZE];
    struct text message = TEXT_IN(storage);
    va_list arguments;

    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    memcpy(last_error, storage, message.length + 1);
    return -error;
}

int log_refusal(int result)
{
    if (!errors_are_silent)
        warn_once(last_error);
    return result;
}

void log_silence_errors(bool on)
{
    errors_are_silent = on;
}

void log_warn(const char *format, ...)
{
    char storage[EXPLANATION_SIZE];
    struct text message = TEXT_IN(storage);
    va_list arguments;

    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    warn_once(storage);
}

bool log_is_tracing(void)
{
    return level == LOG_LEVEL_TRACE;
}

const char *log_last_error(void)
{
    return last_error;
}
