/*
 * A perfmon2 program that knows nothing of pfmfs, and a target with exact counts. Each line of
 * input is an order and a number, and is answered with a number.
 */
#include "workload.h"

#include <errno.h>
#include <perfmon/perfmon_dfl_smpl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BUFFER_SIZE 4096
#define USER_MODE   0x410000

static int context = -1;
static const volatile pfm_dfl_smpl_hdr_t *header;

static long create(void)
{
    pfarg_ctx_t flags = {0};
    pfm_dfl_smpl_arg_t buffer = {.buf_size = BUFFER_SIZE};

    context = pfm_create_context(&flags, PFM_DFL_SMPL_NAME, &buffer, sizeof(buffer));
    return context < 0 ? -errno : 0;
}

/* PMD0 samples writes to one word, and PMD1 counts those to another. */
static long sample_self(uint64_t period)
{
    pfarg_pmc_t pmcs[] = {{.reg_num = 0, .reg_value = USER_MODE | EVENT_A},
                          {.reg_num = 1, .reg_value = USER_MODE | EVENT_B}};
    pfarg_pmd_t pmds[] = {{.reg_num = 0,
                           .reg_flags = PFM_REGFL_OVFL_NOTIFY,
                           .reg_value = -period,
                           .reg_long_reset = -period,
                           .reg_short_reset = -period},
                          {.reg_num = 1}};
    pfarg_load_t load = {.load_pid = (uint32_t)getpid()};

    header = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, context, 0);
    if (header == MAP_FAILED || pfm_write_pmcs(context, pmcs, 2) != 0 ||
        pfm_write_pmds(context, pmds, 2) != 0 || pfm_load_context(context, &load) != 0 ||
        pfm_start(context, NULL) != 0)
        return -errno;
    return 0;
}

static long read_pmd(uint16_t number)
{
    pfarg_pmd_t pmd = {.reg_num = number};

    return pfm_read_pmds(context, &pmd, 1) != 0 ? -errno : (long)pmd.reg_value;
}

static long next_message(void)
{
    pfarg_msg_t message;

    return read(context, &message, sizeof(message)) < 0 ? -errno : (long)message.type;
}

static long churn(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        if (create() != 0 || close(context) != 0)
            return -errno;
    return 0;
}

static long obey(const char *order, uint64_t number)
{
    static const struct {
        const char *name;
        enum event event;
    } WORK[] = {{"a", EVENT_A}, {"b", EVENT_B}, {"faults", EVENT_FAULTS}, {"spin", EVENT_CLOCK}};

    for (size_t i = 0; i < sizeof(WORK) / sizeof(WORK[0]); i++) {
        if (strcmp(order, WORK[i].name) == 0) {
            cause(WORK[i].event, number);
            return 0;
        }
    }
    if (strcmp(order, "create") == 0)
        return create();
    if (strcmp(order, "churn") == 0)
        return churn(number);
    if (strcmp(order, "sample") == 0)
        return sample_self(number);
    if (strcmp(order, "read") == 0)
        return read_pmd((uint16_t)number);
    if (strcmp(order, "entries") == 0)
        return read_pmd(1) < 0 ? -errno : (long)header->hdr_count;
    if (strcmp(order, "message") == 0)
        return next_message();
    if (strcmp(order, "close") == 0)
        return close(context);
    return strcmp(order, "pid") == 0 ? getpid() : -EINVAL;
}

int main(void)
{
    static char line[64];

    workload_prepare();
    while (fgets(line, sizeof(line), stdin) != NULL) {
        char *number = strchr(line, ' ');
        if (number == NULL)
            return EXIT_FAILURE;
        *number++ = '\0';
        printf("%ld\n", obey(line, strtoull(number, NULL, 10)));
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
