/*
 * Takes a command line apart. The first mistake is kept, and later requests give zeroes, so a
 * command reads all its arguments and then asks words_end whether they were good.
 */
#pragma once

#include "node.h"

#define MAX_LINE 4096

struct words {
    char storage[MAX_LINE + 1];
    char *list[MAX_LINE / 2 + 1];
    size_t count;
    const char *usage;
    int error;
};

/* Drops comments, byte-order marks, quotes, and the blanks around `=` and commas. */
void words_split(struct words *words, const char *line);

/* Tells whether `word` is among the `names`, as in "long-reset|long". Case, - and _ are alike. */
bool word_is(const char *word, const char *names);

bool word_is_time(const char *word);

/* Each of these functions removes the word that it finds. */
const char *words_next(struct words *words, const char *what);
bool words_flag(struct words *words, const char *names);
const char *words_option(struct words *words, const char *names); /* NAME=VALUE, or NULL */

/*
 * These functions give 0 for NULL, which stands for an absent option. A number may have a fraction
 * and an exponent if it comes out whole. A 64-bit count may end in k, M or G, which are decimal.
 */
uint64_t words_value(struct words *words, const char *word); /* 64 bits; may be negative */
uint64_t words_count(struct words *words, const char *word, uint64_t most);
uint64_t words_bytes(struct words *words, const char *word);       /* K, M and G are binary */
uint64_t words_nanoseconds(struct words *words, const char *word); /* or with us, ms or s */
void words_registers(struct words *words, const char *word, uint64_t vector[PFM_PMD_BV]);

void words_reject(struct words *words, const char *word, const char *complaint);

/* Returns 0, or EINVAL for the first mistake or for a word that is left over. */
int words_end(struct words *words);
