/* Observes when a PMD counts. */
#include "transcript.h"

#include <sys/wait.h>

#define PMC_USER   BIT(16)
#define PMC_ENABLE BIT(22)

static void pmc_writes(int fd)
{
    say_whether("a PMD with no PMC counts", counts(fd, 0, 2));
    say_whether("a disabled PMC counts", counts(fd, 0, 3));
    write_pmc(fd, 0, 3, INSTRUCTIONS & ~PMC_USER);
    say_whether("a PMC with no privilege bit counts", counts(fd, 0, 3));
    write_pmc(fd, 0, 3, INSTRUCTIONS);
    say_whether("enabled while running: counts", counts(fd, 0, 3));

    const uint64_t before = value_of(fd, 0, 3);
    write_pmc(fd, 0, 3, 0);
    say_whether("disabled while running: keeps its value",
                value_of(fd, 0, 3) >= before && !counts(fd, 0, 3));
}

static void pmd_writes(int fd)
{
    static const int BITS[] = {32, 47, 48, 63};

    write_pmd(fd, PMD(.reg_value = BIT(40)));
    say_whether("a write while running takes effect", value_of(fd, 0, 0) - BIT(40) < 2 * PERIOD);
    for (size_t i = 0; i < COUNT_OF(BITS); i++) {
        write_pmd(fd, PMD(NOTIFIES, .reg_value = BIT(BITS[i]) - PERIOD));
        work(5);

        const bool carried = value_of(fd, 0, 0) - BIT(BITS[i]) - 1 < 500 * PERIOD;
        const bool goes_on = counts(fd, 0, 0);
        say("across 2^%d: carried %d, messages %d, counts %d", BITS[i], carried, drain(fd),
            goes_on);
    }
}

static void loading_again(int fd)
{
    uint64_t before = value_of(fd, 0, 1);

    call_on(UNLOAD, fd);
    load(fd, gettid());
    say_whether("loaded again: value kept, not counting",
                value_of(fd, 0, 1) == before && !counts(fd, 0, 1));
    call_on(START, fd);
    before = value_of(fd, 0, 1);
    if (fork() == 0) {
        close(fd);
        work(100);
        _exit(0);
    }
    wait(NULL);
    say_whether("a child's work is counted", value_of(fd, 0, 1) - before > 50 * PERIOD);
    call_on(UNLOAD, fd);
    create_set(fd, 0, 0, 0);
    start_on_self(fd);
    say_whether("after redefining set 0: counts", counts(fd, 0, 1));
}

void observe_counting(void)
{
    int fd = create(0);

    add_counter(fd, 0, 0);
    add_counter(fd, 0, 1);
    write_pmd(fd, PMD(.reg_num = 2));
    write_pmc(fd, 0, 3, INSTRUCTIONS & ~PMC_ENABLE);
    write_pmd(fd, PMD(.reg_num = 3));
    load(fd, gettid());
    say_whether("loaded: counts", counts(fd, 0, 0));
    call_on(START, fd);
    say_whether("started: counts", counts(fd, 0, 0));
    pmc_writes(fd);

    const uint64_t before = value_of(fd, 0, 0);
    call_on(START, fd);
    say_whether("a second start keeps the value", value_of(fd, 0, 0) >= before);
    pmd_writes(fd);
    call_on(STOP, fd);
    say_whether("stopped: counts", counts(fd, 0, 0));
    loading_again(fd);
    close(fd);

    fd = create(0);
    write_pmc(fd, 0, 0, INSTRUCTIONS);
    start_on_self(fd);
    work(3);
    write_pmd(fd, PMD(.reg_num = 1, .reg_smpl_pmds = {BIT(0)}));
    say_whether("a PMD first named while running starts near 0", value_of(fd, 0, 0) < PERIOD);
    say_whether("and counts", counts(fd, 0, 0));
}
