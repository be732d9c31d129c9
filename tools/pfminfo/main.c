/* pfminfo shows what this machine can count, and what old events become on it. */
#include "pfminfo.h"

#include "common/message.h"
#include "pmu/pmu.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define CONTINUE (-1)

static const char USAGE[] =
    "usage: pfminfo [OPTION...]                       what this machine can do, with a self-check\n"
    "       pfminfo [OPTION...] events [PATTERN]      events, and what each becomes here\n"
    "       pfminfo [OPTION...] explain NAME|0xVALUE  one event, or why it is refused\n"
    "\n"
    "  --json       print JSON\n"
    "  --pmu MODEL  the old PMU: amd64 (default), core, nehalem or architectural\n"
    "  --map LIST   as PFMCOMPAT_MAP: OLD=NEW,...\n"
    "  --help, --version\n"
    "\n"
    "Examples:\n"
    "  pfminfo events cache\n"
    "  pfminfo --pmu nehalem explain INST_RETIRED:ANY_P\n"
    "\n"
    "The status is 1 if a check fails, nothing matches or the event is refused; 2 for bad input.\n";

static int read_options(int argc, char **argv, bool *json)
{
    static const struct option OPTIONS[] = {
        {"json", no_argument, NULL, 'j'},      {"pmu", required_argument, NULL, 'p'},
        {"map", required_argument, NULL, 'm'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},   {0},
    };
    bool has_map = false;

    for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
        switch (option) {
        case 'j':
            *json = true;
            break;
        case 'p':
            setenv("PFMCOMPAT_PMU", optarg, 1);
            break;
        case 'm':
            if (has_map)
                fail(EXIT_BAD_INPUT, "--map is given twice: join the lists with a comma");
            has_map = true;
            setenv("PFMCOMPAT_MAP", optarg, 1);
            break;
        case 'h':
            fputs(USAGE, stdout);
            return EXIT_SUCCESS;
        case 'V':
            puts("pfminfo (pfmcompat) " PFMCOMPAT_VERSION);
            return EXIT_SUCCESS;
        case ':':
            fail(EXIT_BAD_INPUT, "%s needs a value; see pfminfo --help", argv[optind - 1]);
        default:
            if (strncmp(argv[optind - 1], "--", 2) != 0)
                fail(EXIT_BAD_INPUT, "-%c is not an option; see pfminfo --help", optopt);
            fail(EXIT_BAD_INPUT, "%s is not an option; see pfminfo --help", argv[optind - 1]);
        }
    }
    return CONTINUE;
}

static char *trimmed(char *word)
{
    word += strspn(word, TEXT_BLANKS);
    word[text_trimmed_length(word, strlen(word))] = '\0';
    return word;
}

static int run_command(char **words, int count, bool json)
{
    /* What the library would say on standard error is part of the output instead. */
    setenv("PFMCOMPAT_LOG", "quiet", 1);
    if (pmu_prepare() < 0)
        fail(EXIT_BAD_INPUT, "%s", log_last_error());
    if (count == 0) {
        static struct findings findings;

        survey_machine(&findings);
        check_known_work(&findings);
        (json ? findings_print_json : findings_print)(&findings);
        return findings_have_failure(&findings) ? EXIT_FAILURE : EXIT_SUCCESS;
    }

    const char *command = trimmed(words[0]);
    const char *argument = count > 1 ? trimmed(words[1]) : NULL;
    const bool lists = strcasecmp(command, "events") == 0;
    if (!lists && strcasecmp(command, "explain") != 0)
        fail(EXIT_BAD_INPUT, "'%.200s' is not a command: use events or explain", command);
    if (lists && count > 2)
        fail(EXIT_BAD_INPUT, "events takes one pattern; put quotes round a *");
    if (!lists && count != 2)
        fail(EXIT_BAD_INPUT, "explain takes one event name, or one value such as 0x5100c0");
    return (lists ? list_events : explain)(argument, json);
}

int main(int argc, char **argv)
{
    bool json = false;
    int status = read_options(argc, argv, &json);

    if (status == CONTINUE)
        status = run_command(argv + optind, argc - optind, json);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(EXIT_BAD_INPUT, "cannot write the output: %s", strerror(errno));
    return status;
}
