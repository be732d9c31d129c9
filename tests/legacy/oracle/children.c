/* Observes the sampling and blocking of a child. */
#include "transcript.h"

#include <sys/wait.h>

static pid_t sampled_worker(int fd, pfarg_pmd_t pmd)
{
    const pid_t child = traced_worker();

    add_sampler(fd, pmd);
    start_and_release(fd, child);
    return child;
}

static void two_batches(uint32_t flags)
{
    const int fd = create_buffered(flags, 400);
    const header_t *header = map_buffer(fd, 400);

    add_counter(fd, 0, 1);

    const pid_t child =
        sampled_worker(fd, PMD(NOTIFIES, .reg_value = -3 * PERIOD, .reg_short_reset = -PERIOD,
                               .reg_long_reset = -2 * PERIOD));
    const pfarg_ovfl_msg_t message = take_message(fd);
    say("type %u, the child's ids %d", message.msg_type,
        message.msg_ovfl_pid == (uint32_t)child && message.msg_ovfl_tid == (uint32_t)child);
    say_header("full", header);
    say_entries("full", header, sizeof(entry_t));
    nap(50);

    const uint64_t before = value_of(fd, 0, 1);
    say_whether("the child runs", worker_runs());
    say_whether("it is counted", value_of(fd, 0, 1) != before);
    say_result("waitpid WUNTRACED", waitpid(child, NULL, WNOHANG | WUNTRACED) != 0);
    say_result("restart", call_on(RESTART, fd));
    take_message(fd);
    say_header("full again", header);
    say_entries("full again", header, sizeof(entry_t));
    kill_and_reap(child);
    say("killed while masked: message %u", take_message(fd).msg_type);
    say_header("after the end", header);
    say_result("restart", call_on(RESTART, fd));
    close_buffered(fd, header);
}

static void ends_of_a_block(void)
{
    int fd = create(PFM_FL_NOTIFY_BLOCK);
    pid_t child = sampled_worker(fd, PMD(NOTIFIES, EVERY(PERIOD)));

    take_message(fd);
    nap(50);
    close(fd);
    say_whether("blocked, last close: the child runs", worker_runs());
    kill_and_reap(child);

    fd = create(PFM_FL_NOTIFY_BLOCK);
    child = sampled_worker(fd, PMD(EVERY(PERIOD)));
    await_worker_rounds(10);
    say_whether("NOTIFY_BLOCK without OVFL_NOTIFY: the child runs", worker_runs());
    kill_and_reap(child);
    close(fd);

    fd = create(PFM_FL_NOTIFY_BLOCK);
    child = sampled_worker(fd, PMD(NOTIFIES, EVERY(PERIOD)));
    take_message(fd);
    nap(50);
    kill(child, SIGTERM);
    nap(300);

    const bool has_ended = waitpid(child, NULL, WNOHANG) == child;
    say_whether("blocked, SIGTERM ends the child", has_ended);
    if (!has_ended)
        kill_and_reap(child);
    close(fd);
}

static void exit_before_full(void)
{
    const int fd = create_buffered(0, PAGE);
    const header_t *header = map_buffer(fd, PAGE);

    add_counter(fd, 0, 1);

    const pid_t child = sampled_worker(fd, PMD(NOTIFIES, .reg_value = -PERIOD));
    await_worker_rounds(10);
    order_worker_to_exit();
    say("exit with a partly filled buffer: message %u", take_message(fd).msg_type);
    waitpid(child, NULL, 0);
    say_header("at the end", header);
    say("final count is kept %d, more messages %d", value_of(fd, 0, 1) > PERIOD, drain(fd));
    say_set("at the end", fd, 0);
    close_buffered(fd, header);
}

static void never_started(void)
{
    const pid_t child = traced_worker();
    const int fd = create(0);

    add_counter(fd, 0, 0);
    load(fd, child);
    release(child);
    await_worker_rounds(5);
    kill_and_reap(child);
    take_message(fd);
    say("never started: value %ju", value_of(fd, 0, 0));
    say_set("never started", fd, 0);
}

void observe_sampled_child(void)
{
    two_batches(0);
    group_name = "count.child, blocking";
    two_batches(PFM_FL_NOTIFY_BLOCK);
    group_name = "count.child";
    ends_of_a_block();
    exit_before_full();
    never_started();
}

void observe_sleeping_child(void)
{
    const int fd = create_buffered(0, 400);
    const header_t *header = map_buffer(fd, 400);
    const pid_t child = fork_traced();

    if (child == 0)
        exec_as("--work-and-sleep", 20);
    add_sampler(fd, PMD(NOTIFIES, EVERY(PERIOD)));
    start_and_release(fd, child);
    say("sampled across the target's exec: message %u", take_message(fd).msg_type);
    nap(500);
    say_result("restart while it sleeps", call_on(RESTART, fd));
    say_header("restarted", header);
    kill_and_reap(child);
}
