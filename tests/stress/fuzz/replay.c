/*
 * Runs a fuzz target on the inputs that are kept for it, with no fuzzer.
 *
 *     replay-TARGET CASES              runs each, and prints TAP
 *     replay-TARGET CASES DIRECTORY    writes each to a file there instead, as a corpus
 *     replay-TARGET --escape FILE      prints a fuzzer's finding as a line for CASES
 *
 * A line of CASES is one input, or a comment if it begins with #. In it, \n is a newline, \xNN any
 * byte, and \{N} stands for N zero bytes.
 */
#include "fuzz.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void unescape(char *at, FILE *out)
{
    while (*at != '\0' && *at != '\n') {
        if (*at != '\\') {
            fputc(*at++, out);
        } else if (at[1] == 'n') {
            fputc('\n', out);
            at += 2;
        } else if (at[1] == 'x') {
            check(isxdigit((unsigned char)at[2]) && isxdigit((unsigned char)at[3]));
            fputc((int)strtol((char[]){at[2], at[3], '\0'}, NULL, 16), out);
            at += 4;
        } else {
            check(at[1] == '{');
            for (long zeros = strtol(at + 2, &at, 10); zeros > 0; zeros--)
                fputc(0, out);
            check(*at++ == '}');
        }
    }
}

static void escape(FILE *in)
{
    for (int byte = 0, zeros = 0; byte != EOF;) {
        for (zeros = 0; (byte = fgetc(in)) == 0;)
            zeros++;
        if (zeros > 0)
            printf("\\{%d}", zeros);
        if (byte == '\n')
            printf("\\n");
        else if (byte != EOF)
            printf(isprint(byte) && byte != '\\' && byte != '#' ? "%c" : "\\x%02x", byte);
    }
    printf("\n");
}

static void run(char *line)
{
    char *data = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&data, &size);

    unescape(line, out);
    fclose(out);
    LLVMFuzzerTestOneInput((uint8_t *)data, size);
    free(data);
}

static void write_out(char *line, const char *directory, unsigned number)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/line-%u", directory, number);
    FILE *out = fopen(path, "we");
    check(out != NULL);
    unescape(line, out);
    check(fclose(out) == 0);
}

int main(int argc, char **argv)
{
    const bool escapes = argc == 3 && strcmp(argv[1], "--escape") == 0;
    FILE *in = argc == 2 || argc == 3 ? fopen(argv[1 + escapes], "re") : NULL;
    char *line = NULL;
    size_t room = 0;
    unsigned inputs = 0;

    if (in == NULL) {
        fprintf(stderr, "usage: %s CASES [DIRECTORY] | --escape FILE\n", argv[0]);
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (escapes)
        escape(in);
    for (unsigned number = 1; getline(&line, &room, in) > 0; number++) {
        if (line[0] != '#' && argc == 3) {
            write_out(line, argv[2], number);
        } else if (line[0] != '#') {
            printf("# line %u\n", number);
            run(line);
            inputs++;
        }
    }
    if (argc == 2)
        printf("%s 1 - %u kept inputs\n1..1\n", inputs > 0 ? "ok" : "not ok", inputs);
    free(line);
    fclose(in);
    return EXIT_SUCCESS;
}
