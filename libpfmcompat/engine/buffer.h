/* The sampling buffer: a sealed memfd that programs map, in the default or the mem format. */
#pragma once

#include "contract/contract.h"

/* Creates, replaces or removes the buffer, keeping unread entries. On failure nothing changes. */
int buffer_replace(struct buffer *buffer, const struct buffer_request *request);
void buffer_destroy(struct buffer *buffer);

/* Appends an entry for an overflow of `pmd`. True if the buffer is full now, or was already. */
bool buffer_record(struct buffer *buffer, struct set *set, unsigned pmd,
                   const struct sample *sample);
void buffer_count_lost(struct buffer *buffer, uint64_t overflows);

bool buffer_is_full(const struct buffer *buffer);

/* How many more entries with these PMDs it takes. */
uint64_t buffer_room(const struct buffer *buffer, regmask smpl_pmds);

/* Old readers take the buffer for stale unless hdr_overflows has risen. */
void buffer_begin_batch(struct buffer *buffer);

void buffer_empty(struct buffer *buffer);

/* Moves out the whole entries that fit, and returns their size. */
int64_t buffer_drain(struct buffer *buffer, void *to, size_t size);

/* A read-only mapping in this process, which lasts until buffer_destroy. */
int buffer_locate(struct buffer *buffer, const void **address);

/* A new descriptor of the memfd, if a program may map `length` bytes of it. */
int buffer_open_for_mapping(const struct buffer *buffer, uint64_t length);

/* Of all buffers, in whole pages. */
uint64_t buffer_bytes_in_use(void);

/* In a forked child, which has neither the memfds nor our writable mappings. */
void buffer_forget_all(void);

int buffer_refuse_none(void);
