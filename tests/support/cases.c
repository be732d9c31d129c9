/* What happens inside a case's own process. */
#include "cases.h"

#include "leaks.h"
#include "workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static struct test_case *first;
static struct test_case **last = &first;

void case_register(struct test_case *test)
{
    *last = test;
    last = &test->next;
}

struct test_case *cases_registered(void)
{
    return first;
}

void skip_because(const char *reason)
{
    dprintf(STDOUT_FILENO, "\n" SKIP_PREFIX "%s\n", reason);
    _exit(SKIP_STATUS);
}

void require(bool present, const char *reason)
{
    const char *ci = getenv("CI");

    if (present)
        return;
    if (ci != NULL && strcmp(ci, "true") == 0)
        fail_at(__FILE__, __LINE__, "CI may not skip this: %s", reason);
    skip_because(reason);
}

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;

    dprintf(STDOUT_FILENO, "%s:%d: ", file, line);
    va_start(arguments, format);
    vdprintf(STDOUT_FILENO, format, arguments);
    va_end(arguments);
    dprintf(STDOUT_FILENO, "\n");
    abort();
}

long check_ok(long result, const char *call, const char *file, int line)
{
    if (result == -1)
        fail_at(file, line, "%s failed: %s", call, strerror(errno));
    return result;
}

void check_errno(long result, int error, const char *call, const char *file, int line)
{
    const int seen = errno;

    if (result != -1)
        fail_at(file, line, "%s gave %ld, not \"%s\"", call, result, strerror(error));
    if (seen != error)
        fail_at(file, line, "%s gave \"%s\", not \"%s\"", call, strerror(seen), strerror(error));
}

static void run_and_look_for_leaks(void **state)
{
    const struct test_case *test = *state;
    const struct resources before = resources_now();

    test->body();
    if (!test->may_leak)
        assert_resources_return_to(&before);
}

int case_run_here(const char *name)
{
    const struct rlimit no_core = {0, 0};
    struct test_case *test = first;

    while (test != NULL && strcmp(test->name, name) != 0)
        test = test->next;
    if (test == NULL)
        fail_at(__FILE__, __LINE__, "there is no case %s", name);

    setvbuf(stdout, NULL, _IONBF, 0);
    setrlimit(RLIMIT_CORE, &no_core);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    unsetenv("CMOCKA_MESSAGE_OUTPUT");
    workload_prepare();

    const struct CMUnitTest tests[] = {
        {.name = name, .test_func = run_and_look_for_leaks, .initial_state = test}};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
