/*
 * cmocka cases that each run in a new process, with their own variables and a time limit:
 *
 *     CASE(counts_hits) { ... }
 *     CASE_WITH(restarts_early, .env = "PFMCOMPAT_MODE=relaxed", .seconds = 60) { ... }
 *
 * The program needs no main. It prints TAP, and its arguments select the cases whose names contain
 * them; -v shows the output of those that pass too. A failed assertion ends the process, so it may
 * stand in any thread or child. A case fails if it leaves a descriptor, thread or buffer behind.
 *
 *     TEST_JOBS      cases at a time (8: they mostly wait)
 *     TEST_LAUNCHER  a command, split at spaces, that each case is run under
 *     TEST_SLOWDOWN  multiplies every time limit
 *     TEST_TRACE     if set, cases run with PFMCOMPAT_LOG=trace
 */
#pragma once

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define SKIP_STATUS 77
#define SKIP_PREFIX "skipped: "

struct test_case {
    const char *name;
    void (*body)(void);
    const char *env;  /* "NAME=value NAME=value"; "NAME=" unsets. See workload.h for the default */
    unsigned seconds; /* 0 means 30 */
    bool alone;       /* no other case of this program runs meanwhile */
    bool may_leak;
    struct test_case *next;
};

void case_register(struct test_case *test);

#define CASE_WITH(function, ...)                                                                   \
    static void function(void);                                                                    \
    static __attribute__((constructor)) void register_##function(void)                             \
    {                                                                                              \
        static struct test_case test = {.name = #function, .body = function, __VA_ARGS__};         \
        case_register(&test);                                                                      \
    }                                                                                              \
    static void function(void)

#define CASE(function) CASE_WITH(function, .seconds = 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

_Noreturn void skip_because(const char *reason);

/* Skips for want of something, or fails if CI=true, where everything must be there. */
void require(bool present, const char *reason);

// NOLINTNEXTLINE(readability-redundant-declaration): the stand-in for cmocka needs it first
_Noreturn void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* These give the call's result, and name the errno when they fail. */
#define assert_ok(call)           check_ok((long)(call), #call, __FILE__, __LINE__)
#define assert_errno(call, error) check_errno((long)(call), error, #call, __FILE__, __LINE__)

long check_ok(long result, const char *call, const char *file, int line);
void check_errno(long result, int error, const char *call, const char *file, int line);

/* For the runner. */
struct test_case *cases_registered(void);
int case_run_here(const char *name);
