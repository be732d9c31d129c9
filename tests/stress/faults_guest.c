/* The static program whose stories faults_pfmrun.c has pfmrun serve. Its argument names one. */
#include "steps.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define TREE        "/sys/kernel/perfmon/"
#define SNAPSHOT_FD 200

static int fd = -1;

/* The read goes by another number, so that pfmrun has still to look up the one that the step uses.
 */
static bool take_snapshot(void *snapshot)
{
    pfarg_pmd_t *pmd = snapshot;

    if (fd < 0)
        return true;
    assert_ok(dup2(fd, SNAPSHOT_FD));
    if (pfm_read_pmds(SNAPSHOT_FD, pmd, 1) < 0)
        pmd->reg_flags = (uint32_t)errno;
    close(SNAPSHOT_FD);
    return logged_lines("missed events") == 0;
}

static void count(void)
{
    pfarg_pmc_t pmc = {.reg_value = pmc_counting(EVENT_A)};
    pfarg_pmd_t pmd = {0};

    STEP(fd = pfm_create_context(&(pfarg_ctx_t){0}, NULL, NULL, 0));
    STEP(pfm_write_pmcs(fd, &pmc, 1));
    STEP(pfm_write_pmds(fd, &pmd, 1));
    STEP(pfm_load_context(fd, &(pfarg_load_t){.load_pid = (uint32_t)gettid()}));
    STEP(pfm_start(fd, &(pfarg_start_t){0}));
    /* The later reads find the descriptor in pfmrun's cache. */
    for (uint64_t round = 1; round <= 3; round++) {
        cause(EVENT_A, HITS);
        STEP(pfm_read_pmds(fd, &pmd, 1));
        expect(pmd.reg_value == round * HITS);
    }
    STEP(pfm_stop(fd));
    cause(EVENT_A, HITS);
    STEP(pfm_unload_context(fd));
    expect(pmd_value(fd, 0) == UINT64_C(3) * HITS);
}

static void map(void)
{
    const pfm_dfl_smpl_hdr_t *header = NULL;

    fd = new_sampling_context(0, BUFFER_SIZE);
    STEP(header = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, fd, 0));
    program_sampler(fd, 0, EVENT_A, SCENE_PERIOD);
    load_and_start(fd, gettid());
    cause(EVENT_A, HITS);
    assert_ok(pfm_stop(fd));
    expect(header->hdr_count == HITS / SCENE_PERIOD);
    assert_ok(munmap((void *)header, BUFFER_SIZE));
}

static void read_files(void)
{
    char text[16] = "";
    struct stat status;
    struct statx extended;
    int file = -1;

    STEP(file = open(TREE "version", O_RDONLY));
    assert_ok(read(file, text, sizeof(text) - 1));
    close(file);
    expect(strcmp(text, "2.82\n") == 0);
    STEP(access(TREE "syscall", R_OK));
    STEP(stat(TREE "pmu_desc", &status));
    expect(S_ISDIR(status.st_mode));
    STEP(statx(AT_FDCWD, TREE "pmu_desc/model", 0, STATX_TYPE, &extended));
    expect(S_ISREG(extended.stx_mode));
}

static void tell(void (*story)(void))
{
    WAIT_UNTIL(descriptors_of(getppid(), "socket:") ==
               1); /* the supervisor has closed its link to this process */
    const unsigned servers = descriptors_of(getppid(), "");
    const struct resources ours = resources_now();

    story();
    close(fd);
    assert_resources_return_to(&ours);
    WAIT_UNTIL(descriptors_of(getppid(), "") == servers && buffers_of(getppid()) == 0);
}

/* pfmrun must have seen that this program is static, and by the mark that it holds an old libpfm.
 */
static void check_start(void)
{
    static const volatile char MARK[] = TREE "syscall";

    assert_ok(write(STDERR_FILENO, GUEST_HAS_BEGUN, strlen(GUEST_HAS_BEGUN)));
    assert_true(MARK[0] != '\0' && getenv("LIBPFM_FORCE_PMU") != NULL);
    assert_true(pfm_stop(-1) == -1 && errno != ENOSYS);
}

int main(int argc, char **argv)
{
    assert_int_equal(argc, 2);
    if (strcmp(argv[1], "start") == 0) {
        check_start();
        return 0;
    }
    workload_prepare();
    trial_join();
    place = (struct place){VICTIM_TOOL, trial_log, take_snapshot};
    tell(strcmp(argv[1], "count") == 0 ? count : strcmp(argv[1], "map") == 0 ? map : read_files);
    return 0;
}
