/*
 * The string functions of the stub. A sanitizer replaces libc's, calls the stub's hooks before its
 * replacements work, and would report a search across the program's constants.
 */
#include <stddef.h>
#include <stdint.h>

size_t strlen(const char *string);
int strcmp(const char *left, const char *right);
int strncmp(const char *left, const char *right, size_t limit);
void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size);

size_t strlen(const char *string)
{
    size_t length = 0;

    while (string[length] != '\0')
        length++;
    return length;
}

int strncmp(const char *left, const char *right, size_t limit)
{
    for (size_t i = 0; i < limit; i++)
        if (left[i] != right[i] || left[i] == '\0')
            return (unsigned char)left[i] - (unsigned char)right[i];
    return 0;
}

int strcmp(const char *left, const char *right)
{
    return strncmp(left, right, (size_t)-1);
}

typedef unsigned char block __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t block_halves __attribute__((vector_size(16)));

/* Passes whole blocks in which no place has both of two wanted bytes. */
void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size)
{
    const unsigned char *text = bytes;
    const unsigned char *pattern = wanted;
    const size_t second = (wanted_size - 1) / 2; /* the last bytes are often zeros */

    for (size_t at = 0; at + wanted_size <= size;) {
        for (; at + wanted_size + sizeof(block) <= size; at += sizeof(block)) {
            const block_halves hits =
                (block_halves)((*(const block *)(text + at) == pattern[0]) &
                               (*(const block *)(text + at + second) == pattern[second]));
            if ((hits[0] | hits[1]) != 0)
                break;
        }
        for (const size_t end = at + sizeof(block); at < end && at + wanted_size <= size; at++) {
            size_t same = 0;

            while (same < wanted_size && text[at + same] == pattern[same])
                same++;
            if (same == wanted_size)
                return (void *)(text + at);
        }
    }
    return NULL;
}
