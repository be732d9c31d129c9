/*
 * A program with no rdpmc of its own, which gets one in the way that its first argument names. With
 * PLUG_IN, this is a library that has the instruction.
 */
#include <stdint.h>

typedef uint32_t counter_reader(uint32_t counter);

#ifdef PLUG_IN

counter_reader read_counter;
uint32_t read_by_constructor;

uint32_t read_counter(uint32_t counter)
{
    return (uint32_t)__builtin_ia32_rdpmc((int)counter);
}

__attribute__((constructor)) static void read_early(void)
{
    read_by_constructor = read_counter(0);
}

#else

#include "workload.h"

#include <perfmon/perfmon.h>

#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define IS(name) (strcmp(how, name) == 0)

/* mov %edi,%ecx; rdpmc; ret. The bytes are data, so that no search finds them here. */
static uint8_t code[] = {0x89, 0xf9, 0x0f, 0x33, 0xc3};

static void *generate(const char *how)
{
    const int file = memfd_create("code", 0);

    if (write(file, code, sizeof(code)) < 0)
        err(1, "the code's file");
    if (IS("mapped"))
        return mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);

    const bool is_writable = strstr(how, "writable") != NULL;
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | (is_writable ? PROT_EXEC : 0),
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof(code));
    if (!is_writable)
        mprotect(page, 4096, PROT_READ | PROT_EXEC);
    return page;
}

static void *load(const char *how, const char *path)
{
    void *library = IS("namespace") ? dlmopen(LM_ID_NEWLM, path, RTLD_NOW)
                                    : dlopen(path, RTLD_NOW | (IS("deep") ? RTLD_DEEPBIND : 0));

    if (library == NULL)
        errx(1, "%s", dlerror());
    if (*(uint32_t *)dlsym(library, "read_by_constructor") != 7)
        errx(1, "the constructor has read another counter");
    return dlsym(library, "read_counter");
}

/* Without the instruction, the library has no reason to catch faults or to give up the fast read.
 */
static void check_harmless_code(void)
{
    struct sigaction action;

    code[2] = code[3] = 0x90;
    generate("protected");
    generate("mapped");
    if (dlopen("libm.so.6", RTLD_NOW) == NULL || sigaction(SIGSEGV, NULL, &action) < 0 ||
        action.sa_handler != SIG_DFL)
        errx(1, "harmless code was taken for an rdpmc");
}

/*
 * Reads often enough for the library to map the counter's page. On hardware the kernel gives the
 * only event its first counter, whichever PMD the event has.
 */
static int start_reading(pfarg_pmd_t *latest)
{
    pfarg_pmc_t pmc = {.reg_num = 2, .reg_value = 0x510000 | EVENT_A};
    pfarg_pmd_t pmds[] = {{.reg_num = 2, .reg_value = 1000000000}, {.reg_num = 0, .reg_value = 7}};
    const int fd = pfm_create_context(&(pfarg_ctx_t){0}, NULL, NULL, 0);

    if (pfm_write_pmcs(fd, &pmc, 1) < 0 || pfm_write_pmds(fd, pmds, 2) < 0 ||
        pfm_load_context(fd, &(pfarg_load_t){.load_pid = (uint32_t)getpid()}) < 0 ||
        pfm_start(fd, NULL) < 0)
        err(1, "the start");
    for (int i = 0; i < 200; i++)
        if (pfm_read_pmds(fd, latest, 1) < 0)
            err(1, "a read");
    return fd;
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    counter_reader *reader = strstr(how, "early") != NULL ? (counter_reader *)generate(how) : NULL;
    pfarg_pmd_t before = {.reg_num = 2};
    pfarg_pmd_t after = {.reg_num = 2};

    signal(SIGSEGV, SIG_DFL); /* a sanitizer has a handler */
    close(start_reading(&before));

    const int fd = start_reading(&before);
    if (IS("harmless")) {
        check_harmless_code();
        return 0;
    }
    if (reader == NULL)
        reader = (counter_reader *)(argc > 2 ? load(how, argv[2]) : generate(how));

    const uint32_t between = reader(2);
    if (reader(0) != 7 || pfm_read_pmds(fd, &after, 1) < 0 || between <= before.reg_value ||
        between >= after.reg_value)
        errx(1, "rdpmc gave %u and %u, between reads of %llu and %llu", reader(0), between,
             (unsigned long long)before.reg_value, (unsigned long long)after.reg_value);
    return 0;
}

#endif
