/*
 * A probe that fails for want of memory or descriptors says nothing about the host, so whoever
 * would remember its answer asks here first. The record is the calling thread's.
 */
#pragma once

void shortage_forget(void);

/* Takes a result or a negative errno, and gives it back. */
int shortage_note(int result);

/* 0, or a refusal if a shortage has been noted since shortage_forget. */
int shortage_check(void);
