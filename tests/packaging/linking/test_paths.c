/* /sys/kernel/perfmon as a relinked program sees it. */
#include "../../../libpfmcompat/hooks/table.h"
#include "support.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define ROOT "/sys/kernel/perfmon"

static void assert_reads(int fd, const char *expected)
{
    char text[64] = "";

    assert_ok(fd);
    assert_ok(read(fd, text, sizeof(text) - 1));
    assert_string_equal(text, expected);
    close(fd);
}

#define assert_file(path, expected) assert_reads(open(ROOT path, O_RDONLY), expected)

static int is_shown(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void assert_lists(const char *path, const char *expected)
{
    char names[512] = "";
    struct dirent **entries;
    const int count = (int)assert_ok(scandir(path, &entries, is_shown, alphasort));

    for (int i = 0; i < count; i++) {
        const size_t used = strlen(names);
        assert_ok(snprintf(names + used, sizeof(names) - used, "%s ", entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    assert_string_equal(names, expected);
}

CASE(the_tree_has_the_files_of_perfmon2)
{
    assert_lists(ROOT, "arg_mem_max debug formats mode pmu_desc reset_stats smpl_buffer_mem_cur "
                       "smpl_buffer_mem_max sys_group sys_sessions_count syscall task_group "
                       "task_sessions_count version ");
    assert_lists(ROOT "/formats/", "default mem ");
    assert_lists(ROOT "/pmu_desc", "model pmc0 pmc1 pmc2 pmc3 pmd0 pmd1 pmd2 pmd3 ");
    assert_lists(ROOT "/pmu_desc/pmd3", "addr dfl_val name rsvd_msk width ");

    assert_file("/version", "2.82\n");
    assert_file("/syscall", "8000\n");
    assert_file("/arg_mem_max", "4096\n");
    assert_file("/smpl_buffer_mem_max", "18446744073709551615\n");
    assert_file("/sys_group", "-1\n");
    assert_file("/reset_stats", "0");
    assert_file("/formats/default/version", "1.0\n");
    assert_file("/pmu_desc/model", "AMD64\n");
    assert_file("/pmu_desc/pmc1/name", "PERFSEL1\n");
    assert_file("/pmu_desc/pmc1/dfl_val", "0x100000\n");
    assert_file("/pmu_desc/pmc1/rsvd_msk", "0xfffffcf000300000\n");
    assert_file("/pmu_desc/pmd3/addr", "0xc0010007\n");
    assert_file("/pmu_desc/pmd3/dfl_val", "0x0\n");
    assert_file("/pmu_desc/pmd3/width", "47\n");
}

CASE_WITH(the_tree_follows_the_settings, .env = "PFMCOMPAT_PMU=core PFMCOMPAT_INTERFACE=3")
{
    assert_file("/version", "3.0\n");
    assert_file("/pmu_desc/model", "Intel Core\n");
    assert_file("/pmu_desc/pmd16/name", "FIXED_CTR0\n");
    assert_lists(ROOT "/pmu_desc", "model pmc0 pmc1 pmc16 pmc17 pmd0 pmd1 pmd16 pmd17 pmd18 ");
}

CASE_WITH(a_bad_setting_is_named, .env = "PFMCOMPAT_INTERFACE=4")
{
    assert_errno(open(ROOT "/version", O_RDONLY), EINVAL);
    assert_logged("PFMCOMPAT_INTERFACE=4");
}

CASE(usage_is_live)
{
    const int fd = new_sampling_context(0, 65536);

    assert_file("/smpl_buffer_mem_cur", "65536\n");
    assert_file("/task_sessions_count", "0\n");
    assert_ok(try_load(fd, gettid()));
    assert_file("/task_sessions_count", "1\n");
    assert_file("/sys_sessions_count", "0\n");
    close(fd);
    assert_file("/task_sessions_count", "0\n");
    assert_file("/smpl_buffer_mem_cur", "0\n");
}

CASE(every_way_of_opening_works)
{
    const int lowest = dup(STDERR_FILENO);

    close(lowest);
    const int fd = open64(ROOT "/version", O_RDONLY | O_NOFOLLOW);
    assert_int_equal(fd, lowest);
    assert_int_equal(fcntl(fd, F_GETFD), 0);
    assert_reads(fd, "2.82\n");
    assert_reads(openat(-1, ROOT "/version", O_RDONLY), "2.82\n");
    assert_reads(openat64(AT_FDCWD, ROOT "/version", O_RDONLY), "2.82\n");
    assert_reads(open("//sys/kernel//perfmon/./formats/../version", O_RDONLY), "2.82\n");

    FILE *file = fopen64(ROOT "/version", "re");
    assert_non_null(file);
    assert_reads(dup(fileno(file)), "2.82\n");
    fclose(file);

    const int directory = open(ROOT "/pmu_desc", O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    assert_reads(openat(directory, "pmc0/name", O_RDONLY), "PERFSEL0\n");
    close(directory);
}

CASE(every_way_of_asking_sees_plain_files_and_directories)
{
    struct stat status;
    struct statx extended;

    assert_ok(lstat(ROOT "/version", &status));
    assert_int_equal(status.st_mode, S_IFREG | 0444);
    assert_ok(stat(ROOT, &status));
    assert_true(S_ISDIR(status.st_mode));
    assert_ok(fstatat(AT_FDCWD, ROOT "/syscall", &status, AT_SYMLINK_NOFOLLOW));
    assert_true(S_ISREG(status.st_mode));
    assert_ok(statx(AT_FDCWD, ROOT "/formats", AT_SYMLINK_NOFOLLOW, STATX_TYPE, &extended));
    assert_true(S_ISDIR(extended.stx_mode));
    assert_ok(access(ROOT "/version", R_OK));
    assert_ok(eaccess(ROOT "/formats", R_OK | X_OK));
    assert_ok(faccessat(AT_FDCWD, ROOT "/version", R_OK, AT_EACCESS));
}

/* What fortified programs call, and those built before glibc 2.33. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __open_2(const char *, int), __open64_2(const char *, int);
int __openat_2(int, const char *, int), __openat64_2(int, const char *, int);
int __xstat(int, const char *, void *), __xstat64(int, const char *, void *);
int __lxstat(int, const char *, void *), __lxstat64(int, const char *, void *);
int __fxstatat(int, int, const char *, void *, int);
int __fxstatat64(int, int, const char *, void *, int);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static bool opened(int fd)
{
    return fd >= 0 && close(fd) == 0;
}

static bool opened_file(FILE *file)
{
    return file != NULL && fclose(file) == 0;
}

static bool opened_directory(DIR *directory)
{
    return directory != NULL && closedir(directory) == 0;
}

static bool scanned(int count, void ***entries)
{
    for (int i = 0; i < count; i++)
        free((*entries)[i]);
    if (count >= 0)
        free(*entries);
    return count > 0;
}

#define HOOK_NUMBER(name, binding) PATH_HOOK_##name,
enum {
    PATH_HOOKS(HOOK_NUMBER) PATH_HOOK_COUNT
};

/* How many of libc's entry points find the directory. */
static int count_finders(const char *path)
{
    union {
        struct stat plain;
        struct stat64 large;
        struct statx extended;
    } status;
    void **entries;
    const bool found[] = {
        opened_file(fopen(path, "r")),
        opened_file(fopen64(path, "r")),
        opened(open(path, O_RDONLY)),
        opened(open64(path, O_RDONLY)),
        opened(__open_2(path, O_RDONLY)),
        opened(__open64_2(path, O_RDONLY)),
        opened(openat(AT_FDCWD, path, O_RDONLY)),
        opened(openat64(AT_FDCWD, path, O_RDONLY)),
        opened(__openat_2(AT_FDCWD, path, O_RDONLY)),
        opened(__openat64_2(AT_FDCWD, path, O_RDONLY)),
        opened_directory(opendir(path)),
        scanned(scandir(path, (struct dirent ***)&entries, NULL, NULL), &entries),
        scanned(scandir64(path, (struct dirent64 ***)&entries, NULL, NULL), &entries),
        stat(path, &status.plain) == 0,
        stat64(path, &status.large) == 0,
        __xstat(0, path, &status) == 0,
        __xstat64(0, path, &status) == 0,
        lstat(path, &status.plain) == 0,
        lstat64(path, &status.large) == 0,
        __lxstat(0, path, &status) == 0,
        __lxstat64(0, path, &status) == 0,
        fstatat(AT_FDCWD, path, &status.plain, 0) == 0,
        fstatat64(AT_FDCWD, path, &status.large, 0) == 0,
        __fxstatat(0, AT_FDCWD, path, &status, 0) == 0,
        __fxstatat64(0, AT_FDCWD, path, &status, 0) == 0,
        statx(AT_FDCWD, path, 0, STATX_TYPE, &status.extended) == 0,
        getxattr(path, "user.none", NULL, 0) < 0 && errno != ENOENT,
        lgetxattr(path, "user.none", NULL, 0) < 0 && errno != ENOENT,
        access(path, R_OK) == 0,
        faccessat(AT_FDCWD, path, R_OK, 0) == 0,
        eaccess(path, R_OK) == 0,
        euidaccess(path, R_OK) == 0,
    };
    int count = 0;

    for (size_t i = 0; i < sizeof(found); i++)
        count += found[i];
    return count;
}

CASE(every_hook_in_the_table_finds_the_tree_and_other_paths)
{
    assert_int_equal(count_finders(ROOT "/formats"), PATH_HOOK_COUNT);
    assert_int_equal(count_finders("/dev"), PATH_HOOK_COUNT);
    assert_int_equal(count_finders(ROOT "/absent"), 0);
    assert_int_equal(count_finders("/dev/absent"), 0);
}

CASE(bad_paths_fail_as_they_would_in_sysfs)
{
    static char long_path[3000] = ROOT "/";

    memset(long_path + strlen(long_path), 'x', 2000);
    assert_errno(open(long_path, O_RDONLY), ENOENT);
    assert_errno(open(ROOT "/pmu_desc/pmc4/name", O_RDONLY), ENOENT);
    assert_errno(open(ROOT "/versio", O_RDONLY), ENOENT);
    assert_errno(open(ROOT "/version2", O_RDONLY), ENOENT);
    assert_errno(open(ROOT "version", O_RDONLY), ENOENT);
    assert_errno(open(ROOT "/../../amd64/version", O_RDONLY), ENOENT);
    assert_errno(open(ROOT "/version/", O_RDONLY), ENOTDIR);
    assert_errno(open(ROOT "/version/x", O_RDONLY), ENOTDIR);
    assert_null(opendir(ROOT "/version"));
    assert_int_equal(errno, ENOTDIR);
    assert_not_logged("");
}

CASE(writing_is_refused_with_a_reason)
{
    assert_errno(open(ROOT "/debug", O_WRONLY), EACCES);
    assert_errno(access(ROOT "/debug", W_OK), EACCES);
    assert_null(fopen(ROOT "/arg_mem_max", "r+"));
    assert_int_equal(errno, EACCES);
    assert_logged("read-only");
}

CASE(other_paths_are_left_alone)
{
    struct stat status;

    umask(0);
    const int fd = (int)assert_ok(open("/tmp", O_TMPFILE | O_RDWR, 0640));
    assert_ok(fstat(fd, &status));
    assert_int_equal(status.st_mode, S_IFREG | 0640);
    close(fd);
    assert_ok(lstat("/proc/self", &status));
    assert_true(S_ISLNK(status.st_mode));
    assert_errno(open("/proc/self", O_RDONLY | O_NOFOLLOW), ELOOP);
}

CASE(a_bad_path_is_efault_as_without_the_hooks)
{
    const char *volatile bad = memory_ending_after(0);
    struct stat status;

    assert_errno(open(bad, O_RDONLY), EFAULT);
    assert_errno(stat(bad, &status), EFAULT);
    assert_errno(access(bad, F_OK), EFAULT);
}
