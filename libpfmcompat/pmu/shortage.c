#include "pmu/shortage.h"

#include "support/own_fd.h"
#include "support/sys.h"

static THREAD_LOCAL int shortage;

void resource_error_forget(void)
{
    shortage = 0;
}

int resource_error_note(int result)
{
    if (sys_is_resource_error(result))
        shortage = -result;
    return result;
}

int resource_error_check(void)
{
    return shortage == 0 ? 0 : own_fd_refuse(shortage, "finding this machine's events");
}
