/* The part of cmocka that the cases use, for static, i386 and cross builds, which have none. */
#pragma once

#include <stdint.h>
#include <string.h>

_Noreturn void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

struct CMUnitTest {
    const char *name;
    void (*test_func)(void **state);
    void *initial_state;
};

static inline int standin_run(struct CMUnitTest test)
{
    test.test_func(&test.initial_state);
    return 0;
}

static inline void standin_range(unsigned long long value, unsigned long long low,
                                 unsigned long long high, const char *file, int line)
{
    if (value < low || value > high)
        fail_at(file, line, "%#llx is not from %#llx to %#llx", value, low, high);
}

static inline void standin_equal(uint64_t value, uint64_t expected, const char *file, int line)
{
    standin_range(value, expected, expected, file, line);
}

/* A process runs one case. */
#define cmocka_run_group_tests(tests, setup, teardown) standin_run((tests)[0])

#define fail_msg(...)              fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define assert_true(c)             ((c) ? (void)0 : fail_msg("%s is false", #c))
#define assert_false(c)            assert_true(!(c))
#define assert_null(p)             assert_true((p) == NULL)
#define assert_non_null(p)         assert_true((p) != NULL)
#define assert_ptr_equal(a, b)     assert_true((const void *)(a) == (const void *)(b))
#define assert_int_equal(a, b)     standin_equal((uint64_t)(a), (uint64_t)(b), __FILE__, __LINE__)
#define assert_int_not_equal(a, b) assert_true((uint64_t)(a) != (uint64_t)(b))
#define assert_in_range(value, low, high)                                                          \
    standin_range((uint64_t)(value), (uint64_t)(low), (uint64_t)(high), __FILE__, __LINE__)
#define assert_string_equal(a, b)       assert_true(strcmp(a, b) == 0)
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)
