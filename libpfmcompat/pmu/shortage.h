/*
 * A probe that fails for want of memory or descriptors says nothing about the host, so whoever
 * would remember its answer asks here first. The record is the calling thread's.
 */
#pragma once

void resource_error_forget(void);

/* Takes a result or a negative errno, and gives it back. */
int resource_error_note(int result);

/* 0, or a refusal if a shortage has been noted since resource_error_forget. */
int resource_error_check(void);
