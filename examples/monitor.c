/*
 * Samples several programs from one thread, with the perfmon2 API alone. Their buffers never fill
 * together, so once a round it stops each program, reads its mapped buffer and calls pfm_restart.
 * perfmon2 refused that restart with EBUSY. With PFMCOMPAT_MODE=relaxed it works.
 */
#include <perfmon/perfmon.h>
#include <perfmon/perfmon_dfl_smpl.h>
#include <perfmon/pfmlib.h>

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BUFFER_SIZE (16 << 20)
#define MAX_TARGETS 64
#define HOTTEST     2

static const char usage[] =
    "Usage: monitor [OPTION]... COMMAND...\n"
    "Runs and samples each COMMAND, a program with its arguments, until the last round.\n"
    "  -e EVENT    the event to sample (default: retired instructions)\n"
    "  -p PERIOD   events between samples (1000000)\n"
    "  -r ROUNDS   how often to read the buffers (3)\n"
    "  -i MS       milliseconds in a round (1000)\n"
    "  -o DIR      save NAME-PID.samples and NAME-PID.maps there, for pfmreport\n";

struct options {
    const char *event;
    const char *directory;
    long period;
    long rounds;
    long interval_ms;
};

struct target {
    char name[16];
    pid_t pid; /* 0 once it has ended */
    int context;
    const pfm_dfl_smpl_hdr_t *header;
};

struct hot_spot {
    uint64_t address;
    size_t samples;
};

static struct options options = {.period = 1000000, .rounds = 3, .interval_ms = 1000};

static void check(int status, const char *what)
{
    if (status != PFMLIB_SUCCESS)
        errx(EXIT_FAILURE, "%s: %s", what, pfm_strerror(status));
}

static void choose_registers(pfarg_pmc_t *pmc, pfarg_pmd_t *pmd)
{
    pfmlib_input_param_t in = {.pfp_event_count = 1, .pfp_dfl_plm = PFM_PLM3};
    pfmlib_output_param_t out = {0};
    char name[256];

    check(pfm_initialize(), "pfm_initialize");
    if (options.event != NULL)
        check(pfm_find_full_event(options.event, &in.pfp_events[0]), options.event);
    else
        check(pfm_get_inst_retired_event(&in.pfp_events[0]), "the instruction event");
    check(pfm_get_full_event_name(&in.pfp_events[0], name, sizeof(name)), "the event's name");
    check(pfm_dispatch_events(&in, NULL, &out, NULL), name);
    printf("Sampling %s, once every %ld\n", name, options.period);

    pmc->reg_num = (uint16_t)out.pfp_pmcs[0].reg_num;
    pmc->reg_value = out.pfp_pmcs[0].reg_value;
    pmd->reg_num = (uint16_t)out.pfp_pmds[0].reg_num;
    pmd->reg_flags = PFM_REGFL_OVFL_NOTIFY;
    pmd->reg_value = pmd->reg_short_reset = pmd->reg_long_reset = (uint64_t)-options.period;
}

/* Leaves the child stopped at its exec. */
static void launch(struct target *target, const char *command)
{
    const size_t size = sizeof("exec ") + strlen(command);
    char *script = malloc(size);

    if (script == NULL)
        err(EXIT_FAILURE, "malloc");
    snprintf(script, size, "exec %s", command);
    snprintf(target->name, sizeof(target->name), "%.*s", (int)strcspn(command, " "), command);
    for (char *slash; (slash = strchr(target->name, '/')) != NULL;)
        *slash = '_';

    target->pid = fork();
    if (target->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execl("/bin/sh", "sh", "-c", script, (char *)NULL);
        err(EXIT_FAILURE, "cannot start %s", target->name);
    }
    if (target->pid == -1 || waitpid(target->pid, NULL, 0) == -1)
        err(EXIT_FAILURE, "cannot start %s", target->name);
    free(script);
}

static void start_sampling(struct target *target, pfarg_pmc_t *pmc, pfarg_pmd_t *pmd)
{
    pfarg_ctx_t context = {.ctx_flags = PFM_FL_OVFL_NO_MSG};
    pfm_dfl_smpl_arg_t buffer = {.buf_size = BUFFER_SIZE};
    pfarg_load_t load = {.load_pid = (uint32_t)target->pid};
    const int fd = pfm_create_context(&context, PFM_DFL_SMPL_NAME, &buffer, sizeof(buffer));

    if (fd == -1)
        err(EXIT_FAILURE, "pfm_create_context");
    target->context = fd;
    target->header = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, fd, 0);
    if (target->header == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    if (pfm_write_pmcs(fd, pmc, 1) == -1 || pfm_write_pmds(fd, pmd, 1) == -1 ||
        pfm_load_context(fd, &load) == -1 || pfm_start(fd, NULL) == -1)
        err(EXIT_FAILURE, "cannot sample %s", target->name);
    ptrace(PTRACE_DETACH, target->pid, NULL, NULL);
}

/* False if it has ended instead. */
static bool stop(const struct target *target)
{
    int status = 0;

    if (ptrace(PTRACE_ATTACH, target->pid, NULL, NULL) == -1) {
        if (waitpid(target->pid, &status, WNOHANG) == target->pid)
            return false;
        err(EXIT_FAILURE, "cannot stop %s", target->name);
    }
    /* Other stops may come before ours. Their signals are passed on, but for exec's SIGTRAP. */
    while (waitpid(target->pid, &status, 0) == target->pid && WIFSTOPPED(status)) {
        const long signal = WSTOPSIG(status);
        if (signal == SIGSTOP)
            return true;
        ptrace(PTRACE_CONT, target->pid, NULL, signal == SIGTRAP ? 0 : signal);
    }
    return false;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct hot_spot *a = left;
    const struct hot_spot *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static int compare_heat(const void *left, const void *right)
{
    const struct hot_spot *a = left;
    const struct hot_spot *b = right;
    return (a->samples < b->samples) - (a->samples > b->samples);
}

/* Hottest first, and ended by a spot with no samples. */
static struct hot_spot *find_hot_spots(const pfm_dfl_smpl_hdr_t *header)
{
    const pfm_dfl_smpl_entry_t *entries = (const pfm_dfl_smpl_entry_t *)(header + 1);
    const size_t count = header->hdr_count;
    struct hot_spot *spots = calloc(count + 1, sizeof(*spots));

    if (spots == NULL)
        err(EXIT_FAILURE, "calloc");
    for (size_t i = 0; i < count; i++)
        spots[i].address = entries[i].ip;
    qsort(spots, count, sizeof(*spots), compare_addresses);
    for (size_t i = 0, first = 0; i < count; i++) {
        if (spots[i].address != spots[first].address)
            first = i;
        spots[first].samples++;
    }
    qsort(spots, count, sizeof(*spots), compare_heat);
    return spots;
}

static FILE *open_saved(const struct target *target, const char *suffix, const char *mode)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s-%d.%s", options.directory, target->name, target->pid,
             suffix);
    FILE *file = fopen(path, mode);
    if (file == NULL)
        err(EXIT_FAILURE, "%s", path);
    return file;
}

static void save_samples(const struct target *target)
{
    FILE *file = open_saved(target, "samples", "a");
    if (fwrite(target->header, target->header->hdr_cur_offs, 1, file) != 1 || fclose(file) != 0)
        err(EXIT_FAILURE, "cannot save the samples");
}

static void save_maps(const struct target *target)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/maps", target->pid);
    FILE *maps = fopen(path, "r");
    if (maps == NULL)
        err(EXIT_FAILURE, "%s", path);

    FILE *copy = open_saved(target, "maps", "w");
    for (int c; (c = getc(maps)) != EOF;)
        putc(c, copy);
    fclose(maps);
    if (fclose(copy) != 0)
        err(EXIT_FAILURE, "cannot save the maps");
}

static void print_header(const pfm_dfl_smpl_hdr_t *header)
{
    printf("  %6" PRIu64 " /%7" PRIu64, header->hdr_count, header->hdr_cur_offs);
}

static void read_and_reset(struct target *target, long round)
{
    const bool is_alive = stop(target);
    const size_t samples = target->header->hdr_count;

    printf("%5ld  %-8s %7zu", round, target->name, samples);
    print_header(target->header);
    if (options.directory != NULL)
        save_samples(target);
    if (options.directory != NULL && is_alive)
        save_maps(target);
    struct hot_spot *spots = find_hot_spots(target->header);

    if (pfm_restart(target->context) == -1) {
        putchar('\n');
        err(EXIT_FAILURE, "pfm_restart");
    }
    print_header(target->header);
    if (is_alive)
        ptrace(PTRACE_DETACH, target->pid, NULL, NULL);
    else
        target->pid = 0;

    for (size_t i = 0; i < HOTTEST && spots[i].samples > 0; i++)
        printf("  %#" PRIx64 " %2zu%%", spots[i].address, 100 * spots[i].samples / samples);
    putchar('\n');
    free(spots);
}

static long positive_number(const char *text)
{
    char *end = NULL;

    errno = 0;
    const long number = strtol(text, &end, 10);
    if (errno != 0 || *end != '\0' || number <= 0)
        errx(EXIT_FAILURE, "'%s' is not a positive whole number", text);
    return number;
}

/* False if they are wrong. */
static bool parse_options(int argc, char **argv)
{
    for (int option; (option = getopt(argc, argv, "e:p:r:i:o:")) != -1;) {
        if (option == 'e')
            options.event = optarg;
        else if (option == 'o')
            options.directory = optarg;
        else if (option == 'p')
            options.period = positive_number(optarg);
        else if (option == 'r')
            options.rounds = positive_number(optarg);
        else if (option == 'i')
            options.interval_ms = positive_number(optarg);
        else
            return false;
    }
    return optind < argc;
}

int main(int argc, char **argv)
{
    static struct target targets[MAX_TARGETS];
    pfarg_pmc_t pmc = {0};
    pfarg_pmd_t pmd = {0};

    if (!parse_options(argc, argv)) {
        fputs(usage, stderr);
        return EXIT_FAILURE;
    }
    const int count = argc - optind;
    if (count > MAX_TARGETS)
        errx(EXIT_FAILURE, "at most %d commands", MAX_TARGETS);
    setlinebuf(stdout);
    choose_registers(&pmc, &pmd);

    /* All are launched first, so that none inherits a context. */
    for (int i = 0; i < count; i++)
        launch(&targets[i], argv[optind + i]);
    for (int i = 0; i < count; i++)
        start_sampling(&targets[i], &pmc, &pmd);

    puts("                           hdr_count / hdr_cur_offs");
    puts("round  program  samples   before restart    after restart  hottest addresses");
    for (long round = 1; round <= options.rounds; round++) {
        const long ms = options.interval_ms;
        nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
        for (int i = 0; i < count; i++)
            if (targets[i].pid != 0)
                read_and_reset(&targets[i], round);
    }

    for (int i = 0; i < count; i++) {
        if (targets[i].pid != 0 && kill(targets[i].pid, SIGKILL) == 0)
            waitpid(targets[i].pid, NULL, 0);
        close(targets[i].context);
    }
    return EXIT_SUCCESS;
}
