/* Faults in pfmrun, as it starts and serves a static program. The stories are in faults_guest.c. */
#include "trials.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define FAILURE_OF_PFMRUN  125
#define FAILURE_CANNOT_RUN 126

static const char *story;

static void be_pfmrun(void *unused)
{
    (void)unused;
    assert_ok(execl(FAULTY_PFMRUN, "pfmrun", FAULTY_GUEST, story, NULL));
}

/* Its exit status, once no process of it is left. */
static int run_pfmrun(void)
{
    int status = 0;

    assert_ok(prctl(PR_SET_CHILD_SUBREAPER, 1L));
    assert_ok(waitpid(child_start(be_pfmrun, NULL), &status, 0));
    WAIT_UNTIL(waitpid(-1, NULL, WNOHANG) < 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void serve_guest(void)
{
    _exit(run_pfmrun());
}

static void try_in_server(const char *name, unsigned quick_calls)
{
    need_ptrace();
    story = name;
    try_each_fault(serve_guest, quick_calls);
}

/* A command has a status in the place of an errno. */
static int start_guest(void)
{
    const int status = run_pfmrun();

    expect(status == 0 || status == FAILURE_OF_PFMRUN || status == FAILURE_CANNOT_RUN);
    expect((status == 0) == (strstr(trial_log(), GUEST_HAS_BEGUN) != NULL));
    errno = injection_error();
    return status == 0 ? 0 : -1;
}

static void start_up(void)
{
    STEP(start_guest());
}

FAULTS_CASE(pfmrun_faults_as_it_starts)
{
    place = (struct place){VICTIM_TOOL, trial_log, NULL};
    need_ptrace();
    story = "start";
    try_each_fault(start_up, 12);
}

FAULTS_CASE(pfmrun_faults_as_we_count)
{
    try_in_server("count", 16);
}

FAULTS_CASE(pfmrun_faults_as_we_map_a_buffer)
{
    try_in_server("map", 8);
}

FAULTS_CASE(pfmrun_faults_as_we_read_its_files)
{
    try_in_server("files", 8);
}
