/*
 * The string functions of the stub. A sanitizer replaces libc's, calls the stub's hooks before its
 * replacements work, and would report a search across the program's constants.
 */
#include <stddef.h>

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

/* Horspool's search, for 1 to 255 wanted bytes. */
void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size)
{
    const unsigned char *text = bytes;
    const unsigned char *pattern = wanted;
    unsigned char steps[256];

    for (size_t i = 0; i < sizeof(steps); i++)
        steps[i] = (unsigned char)wanted_size;
    for (size_t i = 0; i + 1 < wanted_size; i++)
        steps[pattern[i]] = (unsigned char)(wanted_size - 1 - i);
    for (size_t at = 0; at + wanted_size <= size; at += steps[text[at + wanted_size - 1]]) {
        size_t left = wanted_size;

        while (left > 0 && text[at + left - 1] == pattern[left - 1])
            left--;
        if (left == 0)
            return (void *)(text + at);
    }
    return NULL;
}
