#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

void take_bytes(struct input *input, void *to, size_t size)
{
    const size_t given = size < input->left ? size : input->left;

    memcpy(memset(to, 0, size), input->next, given);
    input->next += given;
    input->left -= given;
}

uint64_t take_number(struct input *input, size_t bytes)
{
    uint64_t number = 0;

    take_bytes(input, &number, bytes);
    return number;
}

char *text_of(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);

    check(text != NULL);
    return memcpy(text, data, size);
}
