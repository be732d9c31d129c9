/* pfminfo shows what this machine can count, and what old events become on it. */
#include "pfminfo.h"

#include "common/message.h"
#include "pmu/model.h"
#include "pmu/pmu.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#define CONTINUE (-1)

#define MODEL_NAME(name) " " #name

static const char USAGE[] =
    "usage: pfminfo [OPTION...]                       what this machine can do, with a self-check\n"
    "       pfminfo [OPTION...] events [PATTERN]      the events that can be counted here\n"
    "       pfminfo [OPTION...] explain NAME|0xVALUE  one event, or why it is refused\n"
    "       pfminfo [OPTION...] check [PATTERN]       count known work with each translated event\n"
    "\n"
    "  --all        list the events that are refused too\n"
    "  --json       print JSON\n"
    "  --pmu MODEL  the old PMU; the first is the default:\n"
    "              " FOR_EACH_MODEL(
        MODEL_NAME) "\n"
                    "  --map LIST   as PFMCOMPAT_MAP: OLD=NEW,...\n"
                    "  --help, --version\n"
                    "\n"
                    "Examples:\n"
                    "  pfminfo events cache\n"
                    "  pfminfo --pmu nehalem explain INST_RETIRED:ANY_P\n"
                    "\n"
                    "The status is 1 if a check fails, nothing matches or the event is refused; 2 "
                    "for bad input.\n";

static bool json;
static bool all;

static int read_options(int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"json", no_argument, NULL, 'j'},
        {"pmu", required_argument, NULL, 'p'},
        {"map", required_argument, NULL, 'm'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {"all", no_argument, NULL, 'a'},
        {0},
    };
    bool has_map = false;

    for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
        switch (option) {
        case 'j':
            json = true;
            break;
        case 'a':
            all = true;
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

static int run_command(char **words, int count)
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
    const bool explains = text_casecmp(command, "explain") == 0;
    const bool checks = text_casecmp(command, "check") == 0;
    if (!explains && !checks && text_casecmp(command, "events") != 0)
        fail(EXIT_BAD_INPUT, "'%.200s' is not a command: use events, explain or check", command);
    if (explains && count != 2)
        fail(EXIT_BAD_INPUT, "explain takes one event name, or one value such as 0x5100c0");
    if (count > 2)
        fail(EXIT_BAD_INPUT, "%s takes one pattern; put quotes round a *", command);
    if (explains)
        return explain(argument, json);
    return checks ? check_events(argument, json) : list_events(argument, all, json);
}

int main(int argc, char **argv)
{
    int status = read_options(argc, argv);

    if (status == CONTINUE)
        status = run_command(argv + optind, argc - optind);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(EXIT_BAD_INPUT, "cannot write the output: %s", strerror(errno));
    return status;
}
