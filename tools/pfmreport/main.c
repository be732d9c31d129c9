/* Reads pfmreport's options and files, and prints the report. */
#include "pfmreport.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>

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
    report_printer *print;
};

static int parse_number(const char *option, const char *text, int least)
{
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    const bool has_digits = end != text;

    while (isspace((unsigned char)*end))
        end++;
    if (!has_digits || *end != '\0' || number < least || number > INT_MAX)
        fail(EXIT_USAGE, "%s takes a whole number from %d up, not '%s'", option, least, text);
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

static bool load_symbols(const struct options *options)
{
    char path[32];

    if (options->maps == NULL && options->pid == 0)
        return false;
    snprintf(path, sizeof(path), "/proc/%d/maps", options->pid);
    if (options->maps == NULL && access(path, F_OK) != 0)
        fail(EXIT_FAILURE,
             "there is no process %d; for one that has ended, give a saved copy of %s to --maps",
             options->pid, path);
    symbols_load(options->maps != NULL ? options->maps : path);
    return true;
}

static void add_file(struct profile *profile, const char *path)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    struct source input = {.path = is_stdin ? "standard input" : path,
                           .file = is_stdin ? stdin : fopen(path, "rbe")};

    if (input.file == NULL)
        fail(EXIT_FAILURE, "%s: %s", path, strerror(errno));
    saved_read(&input, profile);
    free(input.bytes);
    if (!is_stdin)
        fclose(input.file);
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
    static struct profile profile;
    const struct options options = parse_options(argc, argv);
    const bool has_maps = load_symbols(&options);

    profile.wanted = options.pid;
    for (int i = optind; i < argc; i++)
        add_file(&profile, argv[i]);
    check_process(&options, &profile);
    profile_finish(&profile, has_maps);

    options.print(&profile, options.top > 0 ? (size_t)options.top : SIZE_MAX);

    if (options.print == print_table && !has_maps && profile.samples > 0)
        puts("\nFor function names, give --pid or --maps.");
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(EXIT_FAILURE, "cannot write the report: %s", strerror(errno));
    return EXIT_SUCCESS;
}
