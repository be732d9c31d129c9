/*
 * A monitor with pfmon's assumptions gets right answers, and a monitor without them sees what
 * the kernel gives. With LOOKS_LIKE_PFMON the program holds the texts by which pfmon is known.
 */
#include "support.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#define DEBUG_REGISTER(n) offsetof(struct user, u_debugreg[n])
#define UNMAPPED          4096L
#define MAPS_SIZE         65536

#ifdef LOOKS_LIKE_PFMON
/* Link-time optimisation would drop texts that nothing reads. */
__attribute__((used)) const char *const pfmons_texts[] = {"pfmon version 3.4", "%lx-%*x %s %lx"};
static const char NM_COMMAND[] = "sh -c \"nm -f sysv -v -C --defined -D %s 2>/dev/null; true\"";
#endif

static uint64_t entry_in_file(const char *program)
{
    Elf64_Ehdr header;
    const int fd = (int)assert_ok(open(program, O_RDONLY));

    assert_int_equal(read(fd, &header, sizeof(header)), sizeof(header));
    close(fd);
    return header.e_ident[EI_CLASS] == ELFCLASS32 ? (uint32_t)header.e_entry : header.e_entry;
}

static pid_t stopped_at_exec(const char *program)
{
    int status = 0;

    need_ptrace();
    need_breakpoints();

    const pid_t child = (pid_t)assert_ok(fork());
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execl(program, program, NULL);
        _exit(127);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSTOPPED(status));
    return child;
}

/* Whether the child stops at a breakpoint on `address` before it exits. */
static bool reaches(pid_t child, uint64_t address)
{
    int status = 0;

    assert_ok(ptrace(PTRACE_POKEUSER, child, DEBUG_REGISTER(1), address));
    assert_ok(ptrace(PTRACE_POKEUSER, child, DEBUG_REGISTER(7), 1L << 2));
    assert_int_equal(ptrace(PTRACE_PEEKUSER, child, DEBUG_REGISTER(1), NULL), address);
    assert_ok(ptrace(PTRACE_CONT, child, NULL, NULL));
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSTOPPED(status);
}

static void finish(pid_t child)
{
    assert_ok(ptrace(PTRACE_POKEUSER, child, DEBUG_REGISTER(7), 0L));
    assert_ok(ptrace(PTRACE_DETACH, child, NULL, NULL));
    assert_child_succeeds(child);
}

/* The maps by fopen, as pfmon reads them, or by open, which passes no fix. */
static const char *maps_of(pid_t pid, bool by_fopen)
{
    static char texts[2][MAPS_SIZE];
    char *text = texts[by_fopen];
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/maps", pid);
    FILE *file = by_fopen ? fopen(path, "r") : fdopen(open(path, O_RDONLY), "r");
    assert_non_null(file);
    text[fread(text, 1, MAPS_SIZE - 1, file)] = '\0';
    fclose(file);
    return text;
}

/* The start of a file's first mapping, or of the mapping of its code. */
static uint64_t start_in(const char *maps, const char *file, bool of_code)
{
    for (const char *line = maps; *line != '\0'; line = strchr(line, '\n') + 1) {
        const char *name = strstr(line, file);
        if (name != NULL && name < strchr(line, '\n') &&
            (!of_code || strncmp(strchr(line, ' '), " r-xp", 5) == 0))
            return strtoull(line, NULL, 16);
    }
    fail_at(__FILE__, __LINE__, "%s is not mapped", file);
}

static void assert_code_begins_at_the_load_address(pid_t child, const char *file)
{
    const uint64_t load_address = start_in(maps_of(child, false), file, false);

    assert_true(start_in(maps_of(child, false), file, true) > load_address);
    assert_int_equal(start_in(maps_of(child, true), file, true), load_address);
}

static void assert_counts_from_the_entry(const char *program)
{
    const pid_t child = stopped_at_exec(program);
    const int fd = new_context(0);

    program_counter(fd, 0, EVENT_CLOCK);
    assert_ok(try_load(fd, child));
    assert_true(reaches(child, entry_in_file(program)));
    assert_int_equal(pmd_value(fd, 0), 0);
    assert_ok(pfm_start(fd, NULL));
    finish(child);
    assert_true(pmd_value(fd, 0) > 0);
    close(fd);
}

CASE(a_breakpoint_on_the_files_entry_address_fires_in_every_kind_of_program)
{
    assert_counts_from_the_entry(TARGET_PIE);
    assert_counts_from_the_entry(TARGET_FIXED);
    assert_counts_from_the_entry(TARGET_STATIC_PIE);
}

CASE(a_breakpoint_on_the_files_entry_address_fires_in_an_i386_program)
{
#ifdef TARGET_I386_PIE
    assert_counts_from_the_entry(TARGET_I386_PIE);
#else
    skip_because("the compiler cannot link i386 programs");
#endif
}

CASE(a_register_reads_back_as_last_written)
{
    const pid_t child = stopped_at_exec(TARGET_PIE);
    const uint64_t entry = entry_in_file(TARGET_PIE);
    const uint64_t real = start_in(maps_of(child, false), "pfmon-target", false) + entry;
    const uint64_t values[] = {entry, real, entry, 0, 0x70000000};

    for (size_t i = 0; i < COUNT_OF(values); i++) {
        assert_ok(ptrace(PTRACE_POKEUSER, child, DEBUG_REGISTER(0), values[i]));
        assert_int_equal(ptrace(PTRACE_PEEKUSER, child, DEBUG_REGISTER(0), NULL), values[i]);
    }
    finish(child);
}

CASE(a_monitor_whose_breakpoint_was_moved_finds_code_at_each_load_address)
{
    const pid_t child = stopped_at_exec(TARGET_PIE);

    assert_true(reaches(child, entry_in_file(TARGET_PIE)));
    assert_code_begins_at_the_load_address(child, "pfmon-target");
    assert_code_begins_at_the_load_address(child, "/libc.so");
    /* PAPI reads its own maps. */
    assert_int_equal(start_in(maps_of(getpid(), true), "/libc.so", true),
                     start_in(maps_of(getpid(), false), "/libc.so", true));
    finish(child);
}

#ifdef LOOKS_LIKE_PFMON
CASE(pfmon_finds_code_at_the_load_address_with_no_breakpoint_moved)
{
    const pid_t child = stopped_at_exec(TARGET_FIXED);

    assert_true(reaches(child, entry_in_file(TARGET_FIXED)));
    assert_code_begins_at_the_load_address(child, "/libc.so");
    finish(child);
}

/* Whether pfmon's command now lists this name of a library that the child has. */
static bool nm_lists(pid_t child, const char *library, const char *name)
{
    const char *volatile format = NM_COMMAND;
    const char *path = strstr(maps_of(child, true), library);
    char file[256];
    char line[512];
    bool is_listed = false;

    while (path[-1] != ' ')
        path--;
    snprintf(file, sizeof(file), "%.*s", (int)strcspn(path, "\n"), path);
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    snprintf(line, sizeof(line), format, file);

    FILE *symbols = popen(line, "r"); /* NOLINT(cert-env33-c): pfmon does this */
    while (fgets(line, sizeof(line), symbols) != NULL)
        is_listed |= strcspn(line, " |") == strlen(name) && strncmp(line, name, strlen(name)) == 0;
    assert_int_equal(pclose(symbols), 0);
    return is_listed;
}

CASE(pfmon_gets_the_names_in_shared_libraries_without_versions)
{
    const pid_t child = stopped_at_exec(TARGET_FIXED);

    assert_true(reaches(child, entry_in_file(TARGET_FIXED)));
    assert_true(nm_lists(child, "/libc.so", "opendir"));
    assert_true(nm_lists(child, "/ld-linux", "_r_debug"));
    finish(child);
}

/* Says whether a restart with no overflow succeeds, for a pfmon that has this argument. */
static bool restarts_early(const char *argument)
{
    const pid_t child = stopped_at_exec(TARGET_FIXED);

    /* The kernel shows the program's name as the first of its arguments. */
    assert_true(strlen(program_invocation_name) >= strlen(argument));
    memcpy(program_invocation_name, argument, strlen(argument) + 1);
    maps_of(child, true);

    const int fd = new_context(0);
    const bool restarts = pfm_restart(fd) == 0;
    close(fd);
    finish(child);
    return restarts;
}

CASE(pfmon_may_restart_early_only_with_a_module_that_would_repeat_samples)
{
    assert_false(restarts_early("=compact"));
    assert_true(restarts_early("=raw"));
}

CASE(pfmon_finds_the_loaders_hook_in_a_program_with_other_addresses)
{
    const pid_t child = stopped_at_exec(TARGET_PIE);

    assert_true(reaches(child, entry_in_file(TARGET_PIE)));

    const uint64_t offset = _r_debug.r_brk - _r_debug.r_ldbase;
    const uint64_t loader = start_in(maps_of(child, true), "/ld-linux", true);
    assert_int_equal(ptrace(PTRACE_PEEKTEXT, child, UNMAPPED, NULL), loader + offset);
    assert_int_equal(ptrace(PTRACE_PEEKDATA, child, UNMAPPED, NULL), -1);
    finish(child);
}
#else
CASE(another_monitors_peek_at_nothing_fails)
{
    const pid_t child = stopped_at_exec(TARGET_PIE);

    assert_true(reaches(child, entry_in_file(TARGET_PIE)));
    assert_code_begins_at_the_load_address(child, "/libc.so");
    assert_int_equal(ptrace(PTRACE_PEEKTEXT, child, UNMAPPED, NULL), -1);
    assert_int_equal(errno, EIO);
    finish(child);
}

CASE(a_monitor_that_relocates_its_breakpoint_sees_the_kernels_maps)
{
    const pid_t child = stopped_at_exec(TARGET_PIE);
    const uint64_t load_address = start_in(maps_of(child, true), "pfmon-target", false);

    assert_true(reaches(child, load_address + entry_in_file(TARGET_PIE)));
    assert_string_equal(maps_of(child, true), maps_of(child, false));
    finish(child);
}
#endif
