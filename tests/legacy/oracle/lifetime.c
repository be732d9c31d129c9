/* Observes a context across fork, exec, and the ends of threads and processes. */
#include "transcript.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>

static _Atomic pid_t ended_thread;

static void *read_from_sibling(void *fd)
{
    say_result("a sibling reads our context", try_read(*(int *)fd, 0, 0));
    return NULL;
}

static void *count_and_end(void *fd)
{
    ended_thread = gettid();
    start_on_self(*(int *)fd);
    work(2);
    return NULL;
}

static void in_thread(void *(*function)(void *), int fd)
{
    pthread_t thread;

    pthread_create(&thread, NULL, function, &fd);
    pthread_join(thread, NULL);
}

static void shared_with_children(int fd)
{
    if (fork() == 0) {
        say_result("child writes an unloaded context",
                   write_pmd(fd, PMD(.reg_num = 1, .reg_value = 9)));
        say_result("child loads it on itself", load(fd, gettid()));
        _exit(0);
    }
    wait(NULL);
    nap(50);
    say("parent reads %ju, messages %d", value_of(fd, 0, 1), drain(fd));
    say_result("parent loads it", load(fd, gettid()));
    call_on(START, fd);
    if (fork() == 0) {
        say_result("child reads the parent's loaded context", try_read(fd, 0, 0));
        say_result("child queries it", try_query(fd, 0));
        say_result("child restarts it", call_on(RESTART, fd));
        close(fd);
        say_result("child loads one of its own", load(create(0), gettid()));
        _exit(0);
    }
    wait(NULL);
}

static void shared_with_threads(int fd)
{
    in_thread(read_from_sibling, fd);
    say_result("parent stops", call_on(STOP, fd));
    call_on(UNLOAD, fd);
    in_thread(count_and_end, fd);
    AWAIT(tgkill(getpid(), ended_thread, 0) != 0);
    nap(50);
    say("a self-loaded thread has exited: messages %d", drain(fd));
    say_result("stop", call_on(STOP, fd));
    say_result("load", load(fd, gettid()));
}

static void after_the_creator(void)
{
    int done[2];

    if (pipe(done) != 0)
        return;
    if (fork() == 0) {
        const pid_t creator = getpid();
        const int fd = create(0);

        write_pmd(fd, PMD(.reg_value = 3));
        if (fork() == 0) {
            AWAIT(kill(creator, 0) != 0);
            say_result("the creator has exited, read_pmds", try_read(fd, 0, 0));
        }
        _exit(0);
    }
    close(done[1]);
    wait(NULL);
    has_message(done[0], PATIENCE_MS);
}

void observe_lifetime(void)
{
    const int fd = create(0);

    add_counter(fd, 0, 0);
    shared_with_children(fd);
    shared_with_threads(fd);
    close(fd);
    after_the_creator();
}

void observe_exec(void)
{
    const int fd = create(0);

    add_counter(fd, 0, 0);
    start_on_self(fd);
    exec_as("--after-exec", fd);
}

void observe_after_exec(int fd)
{
    group_name = "exec";
    say_result("new image, F_GETFD", fcntl(fd, F_GETFD));
    say_result("new image, read_pmds", try_read(fd, 0, 0));
    say_result("new image, stop", call_on(STOP, fd));
    say_result("new image, a second context", load(create(0), gettid()));
}
