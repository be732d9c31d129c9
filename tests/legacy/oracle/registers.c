/* Observes the writing and reading of registers that do not count. */
#include "transcript.h"

#include <string.h>

static void numbers(int fd)
{
    static const uint16_t NUMBERS[] = {0, 3, 4, 5, 16, 63, 64, 319, 320, 65535};

    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        const uint16_t number = NUMBERS[i];

        say("PMC%d write = %s", number, outcome(write_pmc(fd, 0, number, INSTRUCTIONS)));
        say("PMD%d read = %s", number, outcome(try_read(fd, 0, number)));
        say("PMD%d write = %s", number, outcome(write_pmd(fd, PMD(.reg_num = number))));
        say("PMD%d read again = %s", number, outcome(try_read(fd, 0, number)));
    }
}

static void flags(int fd)
{
    uint32_t for_pmc = 0, for_pmd = 0, for_read = 0;
    bool kept = true;

    for (uint32_t flag = 1; flag != 0; flag <<= 1) {
        pfarg_pmc_t pmc = {.reg_flags = flag, .reg_value = INSTRUCTIONS};
        pfarg_pmd_t written = {.reg_flags = flag}, asked = written;

        for_pmc |= call_with(WRITE_PMCS, fd, &pmc, 1) == 0 ? flag : 0;
        for_pmd |= call_with(WRITE_PMDS, fd, &written, 1) == 0 ? flag : 0;
        for_read |= call_with(READ_PMDS, fd, &asked, 1) == 0 ? flag : 0;
        kept &= pmc.reg_flags == flag && written.reg_flags == flag && asked.reg_flags == flag;
    }
    say("flags accepted: PMC %#x, PMD %#x, read %#x, left as they were %d", for_pmc, for_pmd,
        for_read, kept);
}

static void bad_values(int fd)
{
    uint64_t accepted = 0;

    for (int bit = 16; bit < 64; bit++)
        accepted |= write_pmc(fd, 0, 0, INSTRUCTIONS ^ BIT(bit)) == 0 ? BIT(bit) : 0;
    say("PMC bits 16 to 63 that may be flipped = %#jx", accepted);
    say_result("PMC 0", write_pmc(fd, 0, 0, 0));
    say_result("PMC all ones", write_pmc(fd, 0, 0, UINT64_MAX));
    say_result("PMC with every reserved bit",
               write_pmc(fd, 0, 0, INSTRUCTIONS | 0xfffffcf000300000));
    say_result("PMC with an undefined event", write_pmc(fd, 0, 0, 0x41003f));
    say_result("PMC with an undefined unit mask", write_pmc(fd, 0, 0, INSTRUCTIONS | 0xff00));
    say_result("PMC in a missing set", write_pmc(fd, 9, 0, INSTRUCTIONS));
    say_result("read in a missing set", try_read(fd, 9, 0));
    say_result("smpl_pmds has PMD4", write_pmd(fd, PMD(.reg_smpl_pmds = {BIT(4)})));
    say_result("smpl_pmds has PMD319", write_pmd(fd, PMD(.reg_smpl_pmds = {[4] = BIT(63)})));
    say_result("reset_pmds has PMD4", write_pmd(fd, PMD(.reg_reset_pmds = {BIT(4)})));
    say_result("reset_pmds has PMD64", write_pmd(fd, PMD(.reg_reset_pmds = {[1] = 1})));
}

static void round_trips(int fd, bool is_loaded)
{
    static const uint64_t VALUES[] = {1,       UINT64_MAX, BIT(31),           BIT(47) - 1,
                                      BIT(47), BIT(63),    0x123456789abcdef0};

    for (size_t i = 0; i < COUNT_OF(VALUES); i++) {
        write_pmd(fd,
                  PMD(.reg_value = VALUES[i], .reg_last_reset_val = 5, .reg_ovfl_switch_cnt = i));

        const pfarg_pmd_t pmd = read_pmd(fd, 0, 0);
        say("loaded %d, wrote %#jx: value %#jx last %#jx swcnt %ju", is_loaded, VALUES[i],
            pmd.reg_value, pmd.reg_last_reset_val, pmd.reg_ovfl_switch_cnt);
    }
}

static void words_of_a_read(int fd)
{
    pfarg_pmd_t pmd;

    memset(&pmd, 0x5a, sizeof(pmd));
    pmd.reg_num = pmd.reg_set = 0;

    const pfarg_pmd_t before = pmd;
    call_with(READ_PMDS, fd, &pmd, 1);
    say("words that a read changes = %#x", changed_words(&before, &pmd, sizeof(pmd)));
}

static void bad_elements(void)
{
    pfarg_pmd_t pmds[] = {{.reg_value = 11}, {.reg_num = 9}, {.reg_num = 1, .reg_value = 22}};
    pfarg_pmc_t pmcs[] = {{.reg_value = INSTRUCTIONS}, {.reg_num = 9}};
    pfarg_pmd_t twice[] = {{.reg_num = 1, .reg_value = 1}, {.reg_num = 1, .reg_value = 2}};
    int fd = create(0);

    say_result("write {good, bad, good}", call_with(WRITE_PMDS, fd, pmds, 3));
    say("then PMD0 = %ju, PMD1 %s", value_of(fd, 0, 0), outcome(try_read(fd, 0, 1)));
    pmds[0].reg_smpl_pmds[0] = BIT(2);
    pmds[0].reg_reset_pmds[0] = BIT(3);
    say_result("write {good with vectors, bad, good}", call_with(WRITE_PMDS, fd, pmds, 3));
    say("then PMD2 = %ju, PMD3 = %ju", value_of(fd, 0, 2), value_of(fd, 0, 3));
    say_result("write PMCs {good, bad}", call_with(WRITE_PMCS, fd, pmcs, 2));
    pmds[0].reg_value = 0;
    pmds[1].reg_value = 33;
    pmds[2] = PMD(.reg_num = 2, .reg_value = 44);
    say_result("read {good, bad, good}", call_with(READ_PMDS, fd, pmds, 3));
    say("values after it = %ju %ju %ju", pmds[0].reg_value, pmds[1].reg_value, pmds[2].reg_value);
    call_with(WRITE_PMDS, fd, twice, 2);
    say("the same PMD twice = %ju", value_of(fd, 0, 1));
    write_pmd(fd, PMD(.reg_smpl_pmds = {BIT(1)}));
    say("a used PMD named in a vector = %ju", value_of(fd, 0, 1));
    write_pmd(fd, PMD(0));
    say_result("a PMD no longer named in any vector", try_read(fd, 0, 2));
    close(fd);

    fd = create(0);
    say_result("good smpl_pmds, bad reset_pmds",
               write_pmd(fd, PMD(.reg_smpl_pmds = {BIT(1)}, .reg_reset_pmds = {BIT(4)})));
    say_result("then its sampled PMD", try_read(fd, 0, 1));
}

void observe_registers(void)
{
    const int fd = create(0);

    numbers(fd);
    flags(fd);
    bad_values(fd);
    round_trips(fd, false);
    load(fd, gettid());
    round_trips(fd, true);
    words_of_a_read(fd);
    close(fd);
    bad_elements();
}
