/* What the library has written to the standard error of a CASE, which is a file. */
#pragma once

/* Counts the lines that begin "pfmcompat: " and contain `text`. */
unsigned logged_lines(const char *text);

#define assert_logged(text)     assert_int_not_equal(logged_lines(text), 0)
#define assert_not_logged(text) assert_int_equal(logged_lines(text), 0)
