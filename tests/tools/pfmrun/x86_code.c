/* Tests that an instruction is told from the same bytes inside another, as injection and rdpmc
 * need. */
#include "support.h"

#include "support/x86.h"

#define CODE(text, is_i386) (&(struct x86_code){(const uint8_t *)(text), sizeof(text) - 1, is_i386})

CASE(rdpmc_is_found_behind_each_form_of_instruction)
{
    assert_true(x86_holds_rdpmc(CODE("\x0f\x33", false)));
    assert_true(x86_holds_rdpmc(CODE("\x48\xb8\1\2\3\4\5\6\7\xb8\x0f\x33", false)));   /* movabs */
    assert_true(x86_holds_rdpmc(CODE("\x66\xc7\x44\x24\x08\1\xb8\x0f\x33", false)));   /* movw */
    assert_true(x86_holds_rdpmc(CODE("\xc4\xe3\x7d\x18\xc1\xb8\x0f\x33", false)));     /* VEX */
    assert_true(x86_holds_rdpmc(CODE("\x62\xf1\x7c\x48\x10\x40\xb8\x0f\x33", false))); /* EVEX */
    assert_true(x86_holds_rdpmc(CODE("\xf7\xd8\xf6\xc1\xb8\x0f\x33", false)));    /* neg, test */
    assert_true(x86_holds_rdpmc(CODE("\x48\xb8\1\2\3\4\x0f\x33\x90\x90", true))); /* dec, mov */
}

CASE(its_bytes_inside_another_instruction_are_not_rdpmc)
{
    assert_false(x86_holds_rdpmc(CODE("", false)));
    assert_false(x86_holds_rdpmc(CODE("\xe8\x0f\x33\0\0", false)));                 /* call */
    assert_false(x86_holds_rdpmc(CODE("\x48\x8d\x05\0\x0f\x33\0", false)));         /* lea */
    assert_false(x86_holds_rdpmc(CODE("\x83\xe0\x0f\x33\x07", false)));             /* and, xor */
    assert_false(x86_holds_rdpmc(CODE("\x48\xb8\1\2\3\4\x0f\x33\x90\x90", false))); /* movabs */
    assert_false(x86_holds_rdpmc(CODE("\x3e\x0f\x33", false))); /* the library's */
}

CASE(only_instructions_that_work_at_any_address_are_in_the_trail)
{
    size_t trail[X86_TRAIL_SIZE];
    size_t count = 0;

    /* A RIP-relative lea, two moves, and syscall. */
    assert_true(x86_starts_instruction(
        CODE("\x48\x8d\x35\0\0\0\0\xb8\2\0\0\0\x48\x89\xfe\x0f\x05", false), 15, trail, &count));
    assert_int_equal(count, 2);
    assert_int_equal(trail[0], 7);
    assert_int_equal(trail[1], 12);
    /* A move, a branch, and syscall. */
    assert_true(
        x86_starts_instruction(CODE("\xb8\2\0\0\0\x74\2\x0f\x05", false), 7, trail, &count));
    assert_int_equal(count, 0);
}
