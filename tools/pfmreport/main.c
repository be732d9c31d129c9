#include "common/message.h"
#include "print.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_USAGE 2
#define TABLE_ROWS 10

static const char usage[] =
    "Usage: pfmreport [OPTION]... FILE...\n"
    "Prints the hottest functions and addresses in saved sampling buffers. '-' is standard input.\n"
    "\n"
    "  --pid PID     take symbols from this running process\n"
    "  --maps FILE   take them through a saved copy of /proc/PID/maps\n"
    "  --top N       rows in each list, 0 for all (default: 10 in a table, else all)\n"
    "  --csv         print CSV\n"
    "  --json        print JSON\n"
    "  --help, --version\n"
    "\n"
    "Examples:\n"
    "  pfmreport --pid 4242 saved.samples\n"
    "  pfmreport --maps saved.maps --csv saved.samples\n";

struct options {
    pid_t pid;
    const char *maps;
    int top; /* -1 if not given */
    void (*print)(const struct profile *profile, size_t top);
};

static int parse_number(const char *option, const char *text, int least)
{
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    const bool has_digits = end != text;

    while (isspace((unsigned char)*end))
        end++;
    if (!has_digits || *end != '\0' || number < least || number > INT_MAX) {
        warning("%s takes a whole number from %d up, not '%s'", option, least, text);
        exit(EXIT_USAGE);
    }
    return (int)number;
}

static _Noreturn void show_usage(int status)
{
    fputs(usage, status == EXIT_SUCCESS ? stdout : stderr);
    exit(status);
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"pid", required_argument, NULL, 'p'}, {"maps", required_argument, NULL, 'm'},
        {"top", required_argument, NULL, 't'}, {"csv", no_argument, NULL, 'c'},
        {"json", no_argument, NULL, 'j'},      {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},   {0},
    };
    struct options options = {.top = -1, .print = print_table};

    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'p':
            options.pid = parse_number("--pid", optarg, 1);
            break;
        case 'm':
            options.maps = optarg;
            break;
        case 't':
            options.top = parse_number("--top", optarg, 0);
            break;
        case 'c':
            options.print = print_csv;
            break;
        case 'j':
            options.print = print_json;
            break;
        case 'v':
            puts("pfmreport (pfmcompat) " PFMCOMPAT_VERSION);
            exit(EXIT_SUCCESS);
        default:
            show_usage(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
        }
    }
    if (optind == argc)
        show_usage(EXIT_USAGE);
    if (options.top < 0)
        options.top = options.print == print_table ? TABLE_ROWS : 0;
    return options;
}

static struct symbols *load_symbols(const struct options *options)
{
    char path[32];

    if (options->maps != NULL)
        return symbols_load(options->maps);
    if (options->pid == 0)
        return NULL;
    snprintf(path, sizeof(path), "/proc/%d/maps", options->pid);
    if (access(path, F_OK) != 0)
        fail(EXIT_FAILURE,
             "there is no process %d; for one that has ended, give a saved copy of %s to --maps",
             options->pid, path);
    return symbols_load(path);
}

/* One process's maps would give another's addresses wrong names. */
static void check_process(const struct options *options, const struct profile *profile)
{
    if (options->pid != 0 && profile->samples > 0 && profile->process == 0)
        fail(EXIT_FAILURE, "none of the samples is from process %d", options->pid);
    if (options->pid == 0 && options->maps != NULL && profile->has_other_processes)
        fail(EXIT_FAILURE,
             "the samples are from several processes; say with --pid whose maps %s holds",
             options->maps);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");

    const struct options options = parse_options(argc, argv);
    struct symbols *symbols = load_symbols(&options);
    struct profile profile = {.wanted = options.pid};

    for (int i = optind; i < argc; i++)
        profile_add_file(&profile, argv[i]);
    check_process(&options, &profile);
    profile_finish(&profile, symbols);

    options.print(&profile, options.top > 0 ? (size_t)options.top : SIZE_MAX);
    if (options.print == print_csv && profile.lost > 0)
        warning("%ju more samples were lost", (uintmax_t)profile.lost);
    if (options.print == print_table && symbols == NULL && profile.samples > 0)
        puts("\nFor function names, give --pid or --maps.");
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(EXIT_FAILURE, "cannot write the report: %s", strerror(errno));

    profile_free(&profile);
    symbols_free(symbols);
    return EXIT_SUCCESS;
}
