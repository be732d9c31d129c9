#include "sides.h"

#include <perfmon/pfmlib.h>

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_FOUND 127

const struct software_event software_events[SOFTWARE_EVENTS] = {
    {"task-clock", PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ},
};

static char scratch[] = "/tmp/pfmbench-XXXXXX";
static bool has_scratch;

/* The notice about clocks would appear once a round. */
__attribute__((constructor)) static void quieten_library(void)
{
    setenv("PFMCOMPAT_LOG", "quiet", 0);
}

int ours_create(uint32_t flags, uint64_t buffer_size)
{
    pfarg_ctx_t context = {.ctx_flags = flags};
    pfm_dfl_smpl_arg_t buffer = {.buf_size = buffer_size};
    const char *format = buffer_size != 0 ? PFM_DFL_SMPL_NAME : NULL;

    return (int)BENCH_MUST(pfm_create_context(&context, format, &buffer, sizeof(buffer)));
}

pfarg_pmc_t ours_pmc(uint16_t number, const struct software_event *event)
{
    pfmlib_input_param_t in = {.pfp_event_count = 1, .pfp_dfl_plm = PFM_PLM3};
    pfmlib_output_param_t out = {0};
    int status = pfm_initialize();

    if (status == PFMLIB_SUCCESS)
        status = pfm_find_full_event(event->name, &in.pfp_events[0]);
    if (status == PFMLIB_SUCCESS)
        status = pfm_dispatch_events(&in, NULL, &out, NULL);
    if (status != PFMLIB_SUCCESS)
        bench_fail("%s: %s", event->name, pfm_strerror(status));
    return (pfarg_pmc_t){.reg_num = number, .reg_value = out.pfp_pmcs[0].reg_value};
}

void ours_program(int fd, uint16_t set, uint16_t number, const struct software_event *event,
                  uint64_t period)
{
    pfarg_pmc_t pmc = ours_pmc(number, event);
    pfarg_pmd_t pmd = {
        .reg_num = number,
        .reg_set = set,
        .reg_flags = period != 0 ? PFM_REGFL_OVFL_NOTIFY : 0,
        .reg_value = -period,
        .reg_long_reset = -period,
        .reg_short_reset = -period,
    };

    pmc.reg_set = set;
    BENCH_MUST(pfm_write_pmcs(fd, &pmc, 1));
    BENCH_MUST(pfm_write_pmds(fd, &pmd, 1));
}

void ours_load(int fd, pid_t target)
{
    pfarg_load_t load = {.load_pid = (uint32_t)target};

    if (pfm_load_context(fd, &load) != 0)
        bench_fail("%s", pfmc_last_error());
}

void ours_load_and_start(int fd, pid_t target)
{
    ours_load(fd, target);
    BENCH_MUST(pfm_start(fd, NULL));
}

uint64_t ours_read(int fd, uint16_t set, uint16_t number)
{
    pfarg_pmd_t pmd = {.reg_num = number, .reg_set = set};

    BENCH_MUST(pfm_read_pmds(fd, &pmd, 1));
    return pmd.reg_value;
}

struct perf_event_attr peer_attributes(const struct software_event *event)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .config = event->config,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
}

int peer_open(struct perf_event_attr attributes, pid_t target, int leader)
{
    attributes.disabled = leader == -1;
    return (int)BENCH_MUST(syscall(SYS_perf_event_open, &attributes, target, -1, leader, 0UL));
}

struct program program_prepare(const char *const argv[])
{
    int gate[2];
    int output[2];

    BENCH_MUST(pipe2(gate, O_CLOEXEC));
    BENCH_MUST(pipe2(output, O_CLOEXEC));
    const pid_t child = (pid_t)BENCH_MUST(fork());
    if (child == 0) {
        char go = 0;
        close(gate[1]);
        if (read(gate[0], &go, 1) == 1 && dup2(output[1], STDOUT_FILENO) != -1)
            execvp(argv[0], (char *const *)argv);
        _exit(EXIT_NOT_FOUND);
    }
    close(gate[0]);
    close(output[1]);
    return (struct program){argv[0], child, gate[1], fdopen(output[0], "r")};
}

static int run_to_end(struct program program, char *text, size_t size)
{
    int status = 0;

    BENCH_MUST(write(program.gate, "", 1));
    close(program.gate);
    text[fread(text, 1, size - 1, program.output)] = '\0';
    fclose(program.output);
    BENCH_MUST(waitpid(program.pid, &status, 0));
    return status;
}

const char *program_finish(struct program program)
{
    static char text[65536];
    const int status = run_to_end(program, text, sizeof(text));

    if (status != 0)
        bench_fail("%s ended with status %#x", program.name, (unsigned)status);
    return text;
}

void need_perf(void)
{
    static const char *const version[] = {"perf", "--version", NULL};
    char text[256];

    if (run_to_end(program_prepare(version), text, sizeof(text)) != 0)
        bench_skip("perf is not installed (Debian: linux-perf; Ubuntu: linux-tools-generic)");
}

void scratch_enter(void)
{
    if (mkdtemp(scratch) == NULL)
        bench_fail("cannot create %s", scratch);
    has_scratch = true;
    BENCH_MUST(chdir(scratch));
}

void scratch_remove(void)
{
    DIR *folder = has_scratch ? opendir(scratch) : NULL;

    if (folder == NULL)
        return;
    for (const struct dirent *file; (file = readdir(folder)) != NULL;)
        unlinkat(dirfd(folder), file->d_name, 0);
    closedir(folder);
    rmdir(scratch);
}
