#include "pmu/shortage.h"

#include "support/own_fd.h"
#include "support/sys.h"

static THREAD_LOCAL int shortage;

void shortage_forget(void)
{
    shortage = 0;
}

int shortage_note(int result)
{
    if (sys_is_resource_error(result))
        shortage = -result;
    return result;
}

int shortage_check(void)
{
    return shortage == 0 ? 0 : own_fd_refuse(shortage, "finding this machine's events");
}
