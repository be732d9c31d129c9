/* Reads pfmrun's command line, and passes the settings on as environment variables. */
#include "pfmrun.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char HELP[] =
    "Usage: pfmrun [options] [--] program [argument...]\n"
    "Run a program that was built for perfmon2, and its descendants, on perf_event.\n"
    "\n"
    "  --clock          count CPU time for the events that this host cannot count\n"
    "  --map OLD=NEW    count the host's event NEW for OLD; a list, or repeated\n"
    "  --pmu MODEL      the PMU that programs see: amd64 (default), k8, fam15h, core,\n"
    "                   atom, nehalem, westmere, architectural\n"
    "  --relaxed        let pfm_restart succeed at any time; see PFMCOMPAT_MODE\n"
    "  --user-only      count user mode alone where kernel mode is not permitted\n"
    "  --v3             report interface 3.0, for programs that call pfm_create\n"
    "  --interface V    the version of the calls, if it is not recognised: 2.2, 2.3,\n"
    "                   2.4, 2.7, 2.8, 2.82 or 3.0\n"
    "  --first-call N   the number of pfm_create_context, if it is not recognised\n"
    "  --static         put the whole process tree under the seccomp filter\n"
    "  --trace          log each perfmon call with its result\n"
    "  --quiet          log nothing, not even why a call was refused\n"
    "  --log-file PATH  log there instead of stderr; %p is the process id\n"
    "  --help           show this text\n"
    "  --version        show the version\n"
    "\n"
    "Examples:\n"
    "  pfmrun ./self                      an old binary, however it was linked\n"
    "  pfmrun --clock ./task ls           on a machine with no PMU\n"
    "  pfmrun --map RETIRED_INSTRUCTIONS=page-faults ./self\n"
    "  pfmrun make check                  a test suite, with all that it starts\n"
    "  mpirun -n 4 pfmrun --trace --log-file calls.%p ./app\n"
    "\n"
    "The exit status is the program's; or 127 if it was not found, 126 if it cannot\n"
    "be run, and 125 if pfmrun itself failed. See pfmrun(1).\n";

static const struct option FLAGS[] = {
    {"clock", no_argument, NULL, 'c'},
    {"map", required_argument, NULL, 'm'},
    {"pmu", required_argument, NULL, 'p'},
    {"relaxed", no_argument, NULL, 'r'},
    {"user-only", no_argument, NULL, 'u'},
    {"v3", no_argument, NULL, '3'},
    {"interface", required_argument, NULL, 'i'},
    {"first-call", required_argument, NULL, 'f'},
    {"static", no_argument, NULL, 's'},
    {"trace", no_argument, NULL, 't'},
    {"quiet", no_argument, NULL, 'q'},
    {"log-file", required_argument, NULL, 'l'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {NULL, 0, NULL, 0},
};

struct parse {
    struct options options;
    bool has_map;
    bool has_clock;
};

static _Noreturn void show(const char *text)
{
    if (fputs(text, stdout) == EOF || fflush(stdout) == EOF)
        fail(FAILURE_OF_PFMRUN, "standard output cannot be written");
    exit(EXIT_SUCCESS);
}

static const char *value_of(const char *flag)
{
    if (optarg[strspn(optarg, " \t\r\n")] == '\0')
        fail(FAILURE_OF_PFMRUN, "%s needs a value; see pfmrun --help", flag);
    return optarg;
}

/* The path is made absolute, since descendants change directory. */
static void set_log_file(const char *path)
{
    char directory[PATH_MAX];

    environment_set("PFMCOMPAT_LOG_FILE", path);
    if (path[0] != '/' && getcwd(directory, sizeof(directory)) != NULL)
        environment_join("PFMCOMPAT_LOG_FILE", directory, '/', path);
}

static void take_flag(struct parse *parse, int flag, const char *word)
{
    switch (flag) {
    case 'c':
        parse->has_clock = true;
        break;
    case 'm':
        environment_join("PFMCOMPAT_MAP", parse->has_map ? getenv("PFMCOMPAT_MAP") : NULL, ',',
                         value_of("--map"));
        parse->has_map = true;
        break;
    case 'p':
        environment_set("PFMCOMPAT_PMU", value_of("--pmu"));
        break;
    case 'r':
        environment_set("PFMCOMPAT_MODE", "relaxed");
        break;
    case 'u':
        environment_set("PFMCOMPAT_USER_ONLY", "1");
        break;
    case '3':
        environment_set("PFMCOMPAT_INTERFACE", "3");
        break;
    case 'i':
        environment_set("PFMCOMPAT_INTERFACE", value_of("--interface"));
        break;
    case 'f':
        environment_set(FIRST_CALL_VARIABLE, value_of("--first-call"));
        break;
    case 's':
        parse->options.whole_tree = true;
        break;
    case 't':
    case 'q':
        environment_set("PFMCOMPAT_LOG", flag == 't' ? "trace" : "quiet");
        break;
    case 'l':
        set_log_file(value_of("--log-file"));
        break;
    case 'h':
        show(HELP);
    case 'V':
        show("pfmrun (pfmcompat) " PFMCOMPAT_VERSION "\n");
    case ':':
        fail(FAILURE_OF_PFMRUN, "%s needs a value; see pfmrun --help", word);
    default:
        fail(FAILURE_OF_PFMRUN, "%s is not an option; see pfmrun --help", word);
    }
}

struct options options_parse(int argc, char **argv)
{
    struct parse parse = {0};

    for (;;) {
        const char *word = argv[optind];
        const int flag = getopt_long(argc, argv, "+:h", FLAGS, NULL);
        if (flag == -1)
            break;
        take_flag(&parse, flag, word);
    }
    if (optind >= argc)
        fail(FAILURE_OF_PFMRUN, "no program to run; see pfmrun --help");
    if (parse.has_clock)
        environment_append("PFMCOMPAT_MAP", ',', CLOCK_MAPPING);
    parse.options.command = argv + optind;
    return parse.options;
}
