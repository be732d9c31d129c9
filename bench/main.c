#include "frame.h"

#include <err.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ROWS   128
#define EXIT_USAGE 2

static const char usage[] =
    "Usage: pfmbench [OPTION]... [ROW]...\n"
    "Measures pfmcompat and its peers in turn. ROW is a name or a pattern, such as 'read-*'.\n"
    "\n"
    "  --list        describe the rows instead of running them\n"
    "  --json FILE   also write the results as JSON; with '-', in place of the table\n"
    "  --rounds N    rounds for each row, from 1 to 1000\n"
    "  --help        show this text\n"
    "\n"
    "Exits with 1 if a row could not be measured. A missed target is no error.\n";

struct options {
    bool list;
    const char *json_path;
    unsigned rounds;
};

static const struct bench_row *rows[MAX_ROWS];
static size_t row_count;

void bench_register(const struct bench_row *row)
{
    if (row_count == MAX_ROWS)
        errx(EXIT_FAILURE, "more than %d rows: raise MAX_ROWS", MAX_ROWS);
    rows[row_count++] = row;
}

static unsigned parse_rounds(const char *text)
{
    char *end = NULL;
    const long rounds = strtol(text, &end, 10);
    if (*end != '\0' || rounds < 1 || rounds > MAX_ROUNDS)
        errx(EXIT_USAGE, "--rounds takes a number from 1 to %d, not '%s'", MAX_ROUNDS, text);
    return (unsigned)rounds;
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"list", no_argument, NULL, 'l'},
        {"json", required_argument, NULL, 'j'},
        {"rounds", required_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct options options = {0};

    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'l') {
            options.list = true;
        } else if (option == 'j') {
            options.json_path = optarg;
        } else if (option == 'r') {
            options.rounds = parse_rounds(optarg);
        } else {
            fputs(usage, option == 'h' ? stdout : stderr);
            exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
        }
    }
    return options;
}

/* Drops the rows that match none of the patterns. */
static void select_rows(char *const *patterns)
{
    bool selected[MAX_ROWS] = {false};

    for (; *patterns != NULL; patterns++) {
        bool matched = false;
        for (size_t i = 0; i < row_count; i++)
            if (fnmatch(*patterns, rows[i]->name, FNM_CASEFOLD) == 0)
                selected[i] = matched = true;
        if (!matched)
            errx(EXIT_USAGE, "no row matches '%s'; --list shows them", *patterns);
    }

    size_t kept = 0;
    for (size_t i = 0; i < row_count; i++)
        if (selected[i])
            rows[kept++] = rows[i];
    row_count = kept;
}

static void list_rows(void)
{
    for (size_t i = 0; i < row_count; i++) {
        printf("%-24s %s\n", rows[i]->name, rows[i]->work);
        if (rows[i]->peer_name != NULL)
            printf("%-24s   against %s\n", "", rows[i]->peer_name);
    }
}

static FILE *open_json(const char *path)
{
    if (path == NULL)
        return NULL;
    FILE *json = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    if (json == NULL)
        err(EXIT_USAGE, "%s", path);
    return json;
}

static int run_rows(const struct options *options)
{
    static struct result results[MAX_ROWS];
    FILE *json = open_json(options->json_path);
    int status = EXIT_SUCCESS;

    setlinebuf(stdout);
    if (json != stdout)
        print_table_head();
    for (size_t i = 0; i < row_count; i++) {
        results[i] = run_row(rows[i], options->rounds);
        if (json != stdout)
            print_table_row(&results[i]);
        if (results[i].verdict == VERDICT_FAILED)
            status = EXIT_FAILURE;
    }
    if (json != NULL) {
        print_json(json, results, row_count);
        if (fclose(json) != 0)
            err(EXIT_FAILURE, "%s", options->json_path);
    }
    return status;
}

int main(int argc, char **argv)
{
    const struct options options = parse_options(argc, argv);

    if (optind < argc)
        select_rows(argv + optind);
    if (!options.list)
        return run_rows(&options);
    list_rows();
    return EXIT_SUCCESS;
}
