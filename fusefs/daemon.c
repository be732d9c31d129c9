/* Runs the daemon's threads, from the mount to the unmount. */
#include "daemon.h"
#include "remote/announce.h"
#include "support/descriptor_limit.h"
#include "support/own_fd.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

/* This signal makes libfuse's loop look at its exit flag. */
#define NUDGE_SIGNAL SIGUSR1

#define SESSION_CHECK_MS 1000

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

/* Returns a descriptor that is readable when it is time to unmount. */
static int take_over_signals(void)
{
    sigset_t ending;

    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGHUP);
    pthread_sigmask(SIG_SETMASK, &ending, NULL);
    signal(SIGPIPE, SIG_IGN);
    sigaction(NUDGE_SIGNAL, &(struct sigaction){.sa_handler = do_nothing}, NULL);

    const int fd = signalfd(-1, &ending, SFD_CLOEXEC);
    return fd >= 0 ? fd : own_fd_refuse(errno, "pfmfs's signals");
}

static void *serve(void *session)
{
    const intptr_t result = mount_serve(session);

    kill(getpid(), SIGTERM);
    return (void *)result;
}

/*
 * After a forced unmount libfuse's loop waits for the threads of blocked readers and does not
 * return, so the session is checked on a timer. Polling the device would wake this thread at every
 * request.
 */
static void watch_until_the_end(int watcher, int ending, struct fuse_session *session)
{
    struct pollfd watched[] = {{watcher, POLLIN, 0}, {ending, POLLIN, 0}};

    while (watched[1].revents == 0 && !fuse_session_exited(session)) {
        poll(watched, COUNT_OF(watched), SESSION_CHECK_MS);
        watcher_catch_up();
    }
}

static int stop_serving(struct fuse_session *session, pthread_t server)
{
    void *result = NULL;

    do {
        fuse_session_exit(session);
        pthread_kill(server, NUDGE_SIGNAL);
        node_end_all(); /* this ends every blocked read too */
        sys_sleep(NS_PER_MS);
    } while (pthread_tryjoin_np(server, &result) != 0);
    node_end_all();
    file_close_all();

    const int error = (int)-(intptr_t)result;
    return error <= 0 ? 0 : set_error(error, "reading /dev/fuse failed with %s", text_errno(error));
}

static int serve_mount(struct fuse_session *session, int watcher, int ending, void (*ready)(void))
{
    pthread_t server;

    if (lookout_start() < 0)
        return set_error(EAGAIN, "cannot start a thread");

    const bool has_mirrors = mirrors_start() == 0;
    const bool has_server = has_mirrors && pthread_create(&server, NULL, serve, session) == 0;
    if (has_server && ready != NULL)
        ready();
    if (has_server)
        watch_until_the_end(watcher, ending, session);
    if (has_mirrors)
        mirrors_stop();
    lookout_stop();
    return has_server ? stop_serving(session, server) : set_error(EAGAIN, "cannot start a thread");
}

int daemon_run(const char *mountpoint, void (*ready)(void))
{
    struct fuse_session *session = NULL;
    int listener = -1;

    raise_descriptor_limit();
    announce_disable();

    const int ending = take_over_signals();
    int result = ending < 0 ? ending : fixed_prepare();
    if (result == 0)
        result = handover_listen(&listener);

    const int watcher = result < 0 ? result : watcher_start(listener);
    result = watcher < 0 ? watcher : mount_begin(mountpoint, &session);
    if (result == 0) {
        result = serve_mount(session, watcher, ending, ready);
        mount_end(session);
    }
    handover_stop(listener);
    return result;
}
