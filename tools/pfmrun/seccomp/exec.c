#include "seccomp/exec.h"

#include "engine/engine.h"
#include "support/proc.h"

/* The kernel's own: run the handler and then the call again, with or without SA_RESTART. */
#define ERESTARTNOINTR 513

/* Only a signal that no other thread can take: without one, the program would see that errno. */
static bool has_handler_to_run(pid_t tid)
{
    struct thread_status status;

    if (proc_thread_status(tid, &status) < 0)
        return false;

    const uint64_t pending =
        status.thread_pending | (status.threads == 1 ? status.process_pending : 0);
    return (pending & status.handled & ~status.blocked) != 0;
}

void exec_serve(struct request *request)
{
    if (engine_before_exec(request->frontend.tid) && has_handler_to_run(request->frontend.tid))
        request_answer(request, -ERESTARTNOINTR);
    else
        request_pass_on(request);
}
