/*
 * What the stress cases share.
 *
 *     STRESS_FORM  "long" for the full sizes; otherwise they are cut to fit the regular tests
 *     STRESS_SEED  chooses the random numbers (1). The scheduler still has its say.
 */
#pragma once

#include "dice.h"
#include "support.h"

#if defined(__has_feature)
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_THREAD__) || HAS_FEATURE(thread_sanitizer)
#define UNDER_TSAN true
#else
#define UNDER_TSAN false
#endif

#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
#define IS_SANITIZED true
#else
#define IS_SANITIZED UNDER_TSAN
#endif

unsigned stress_size(unsigned quick, unsigned full);

/* A measured result, which scripts/stress shows. */
void figure(const char *format, ...) __attribute__((format(printf, 1, 2)));

void sleep_us(unsigned microseconds);

/* Lets the process map `bytes` more than it has. A sanitizer's shadow leaves no room for a cap. */
void cap_memory(uint64_t bytes);

uint64_t resident_bytes(void);
uint64_t process_cpu_ns(void);

/* Raises the limit on descriptors, or skips the case. */
void need_descriptors(unsigned count);

/* As become_unprivileged, with this limit on locked memory; skips if that user cannot count. */
void become_user_with_locked_memory(uint64_t bytes);
