/* Reads pfmreport's options and files, and prints the report. */
#include "pfmreport.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>

#define EXIT_USAGE 2
#define TABLE_ROWS 10

static const char usage[] =
    "Usage: pfmreport [OPTION]... FILE...\n"
    "Prints the hottest functions and addresses in pfmfs's perf.data, or in saved sampling\n"
    "buffers. '-' is standard input.\n"
    "\n"
    "  --pid PID     name a buffer's samples by this running process; in perf.data, show only it\n"
    "  --maps FILE   name them by a saved copy of /proc/PID/maps; more NAME.maps may follow\n"
    "  --top N       rows in each list, 0 for all (default: 10 in a table, else all)\n"
    "  --csv         print CSV\n"
    "  --json        print JSON\n"
    "  --help, --version\n"
    "\n"
    "Examples:\n"
    "  pfmreport saved.data\n"
    "  pfmreport --pid 4242 /pfm/ctx/4242.0/buffer\n"
    "  pfmreport --csv --maps saved/*.maps saved/*.samples\n";

struct options {
    pid_t *pids;
    size_t pid_count;
    const char **maps;
    size_t maps_count;
    const char **files;
    size_t file_count;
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

/* The shell turns "--maps *.maps *.samples" into one option and many operands. */
static bool is_named_as_maps(const char *path)
{
    const size_t length = strlen(path);

    return length > 4 && strcmp(path + length - 4, "maps") == 0 &&
           strchr("./", path[length - 5]) != NULL;
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"pid", required_argument, NULL, 'p'}, {"maps", required_argument, NULL, 'm'},
        {"top", required_argument, NULL, 't'}, {"csv", no_argument, NULL, 'c'},
        {"json", no_argument, NULL, 'j'},      {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},   {0},
    };
    struct options options = {
        .pids = must_have(calloc((size_t)argc, sizeof(pid_t))),
        .maps = must_have(calloc((size_t)argc, sizeof(char *))),
        .files = must_have(calloc((size_t)argc, sizeof(char *))),
        .top = -1,
        .print = print_table,
    };

    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'p':
            options.pids[options.pid_count++] = parse_number("--pid", optarg, 1);
            break;
        case 'm':
            options.maps[options.maps_count++] = optarg;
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
    for (int i = optind; i < argc; i++) {
        if (options.maps_count > 0 && is_named_as_maps(argv[i]))
            options.maps[options.maps_count++] = argv[i];
        else
            options.files[options.file_count++] = argv[i];
    }
    if (options.file_count == 0)
        show_usage(EXIT_USAGE);
    if (options.top < 0)
        options.top = options.print == print_table ? TABLE_ROWS : 0;
    return options;
}

static size_t stem_length(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot != NULL && strchr(dot, '/') == NULL ? (size_t)(dot - path) : strlen(path);
}

/* Among several maps, NAME.maps belongs to the file NAME.*, or else to the pid in its path. */
static struct maps maps_among_several(const struct options *options, const char *path)
{
    const size_t length = stem_length(path);
    const char *digits = path + strlen(path);

    for (size_t i = 0; i < options->file_count; i++)
        if (stem_length(options->files[i]) == length &&
            strncmp(options->files[i], path, length) == 0)
            return (struct maps){.path = path, .source = options->files[i]};
    while (digits > path && !isdigit((unsigned char)digits[-1]))
        digits--;
    while (digits > path && isdigit((unsigned char)digits[-1]))
        digits--;

    const long pid = strtol(digits, NULL, 10);
    if (pid <= 0 || pid > INT_MAX)
        fail(EXIT_USAGE,
             "whose maps does %s hold? Name it as its samples' file is named, but for the ending, "
             "or put the pid in its name",
             path);
    return (struct maps){.path = path, .wanted = (pid_t)pid};
}

/* With a single copy of maps, a single --pid says whose it is. */
static void choose_maps(const struct options *options, struct profile *profile)
{
    const bool is_pair = options->maps_count == 1 && options->pid_count == 1;

    profile->maps =
        must_have(calloc(options->maps_count + options->pid_count + 1, sizeof(struct maps)));
    for (size_t i = 0; i < options->maps_count; i++)
        profile->maps[profile->maps_count++] =
            options->maps_count == 1 && options->pid_count <= 1
                ? (struct maps){.path = options->maps[0], .wanted = options->pids[0]}
                : maps_among_several(options, options->maps[i]);
    for (size_t i = 0; i < options->pid_count && !is_pair; i++)
        profile->maps[profile->maps_count++].wanted = options->pids[i];
}

static void add_file(struct profile *profile, const char *path)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    struct source source = {.path = is_stdin ? "standard input" : path,
                            .file = is_stdin ? stdin : fopen(path, "rbe")};

    if (source.file == NULL)
        fail(EXIT_FAILURE, "%s: %s", path, strerror(errno));

    if (!stream_read(&source, profile)) {
        for (size_t i = 0; i < profile->maps_count; i++)
            if (profile->maps[i].process.count == 0)
                process_read_maps(&profile->maps[i]);
        saved_read(&source, profile);
    }
    profile->file_count++;
    free(source.bytes);
    if (!is_stdin)
        fclose(source.file);
}

static void check_pids(const struct options *options, const struct profile *profile)
{
    for (size_t i = profile->maps_count - options->pid_count; i < profile->maps_count; i++) {
        const struct maps *maps = &profile->maps[i];
        const bool is_empty = profile->samples == 0 && maps->process.count > 0;

        if (maps->process.pid == 0 && !is_empty)
            fail(EXIT_FAILURE, "none of the samples is from process %d", maps->wanted);
    }
}

int main(int argc, char **argv)
{
    static struct profile profile;
    static struct options options;

    options = parse_options(argc, argv);
    choose_maps(&options, &profile);
    for (size_t i = 0; i < options.file_count; i++)
        add_file(&profile, options.files[i]);
    if (profile.has_unnamed_events || profile.maps_count > options.maps_count)
        check_pids(&options, &profile);
    profile_finish(&profile);

    options.print(&profile, options.top > 0 ? (size_t)options.top : SIZE_MAX);
    if (options.print == print_table && profile.has_unnamed_events && profile.maps_count == 0)
        puts("\nFor function names, give --pid or --maps.");
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(EXIT_FAILURE, "cannot write the report: %s", strerror(errno));
    return EXIT_SUCCESS;
}
