/* Runs the transcript's group that the argument names. */
#include "transcript.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static const struct {
    const char *name;
    void (*observe)(void);
} GROUPS[] = {
    {"sysfs", observe_sysfs},
    {"create", observe_creation},
    {"vector", observe_vectors},
    {"regs", observe_registers},
    {"self", observe_own_states},
    {"other", observe_other_states},
    {"sets", observe_sets},
    {"fd", observe_descriptor},
    {"mmap", observe_mapping},
    {"life", observe_lifetime},
    {"exec", observe_exec},
    {"edges", observe_edges},
    {"cpu", observe_system_wide},
    {"count.basic", observe_counting},
    {"count.self", observe_own_masked_states},
    {"count.other", observe_other_masked_state},
    {"count.overflow", observe_overflow},
    {"count.buffer", observe_buffer},
    {"count.child", observe_sampled_child},
    {"count.asleep", observe_sleeping_child},
    {"count.sets", observe_switching},
    {"count.mixed", observe_combinations},
    {"load", observe_loading},
};

static const char *program_path;

void exec_as(const char *role, int number)
{
    char text[16];

    snprintf(text, sizeof(text), "%d", number);
    execl(program_path, program_path, role, text, (char *)NULL);
    _exit(EXIT_FAILURE);
}

static void play(const char *role, int number)
{
    if (strcmp(role, "--after-exec") == 0) {
        observe_after_exec(number);
        return;
    }
    if (number > 0) /* "--work-and-sleep" */
        work(number);
    pause();
}

int main(int argc, char **argv)
{
    program_path = argv[0];
    if (!find_calls()) {
        fputs("there is no perfmon2 here\n", stderr);
        return EXIT_FAILURE;
    }
    if (argc == 3) {
        play(argv[1], (int)strtol(argv[2], NULL, 10));
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; argc == 2 && i < COUNT_OF(GROUPS); i++) {
        group_name = GROUPS[i].name;
        if (strcmp(argv[1], group_name) == 0) {
            int status = 0;

            if (fork() == 0) {
                GROUPS[i].observe();
                _exit(0);
            }
            wait(&status);
            if (status != 0)
                say("ended with status %#x", status);
        }
    }
    return argc == 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
