#include "steps.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

struct place place;
struct trial *trial;

static const char *step_name = "no step";
static bool is_armed;
static bool is_spoiled;
static _Alignas(uint64_t) char before[SNAPSHOT_SIZE];
static _Alignas(uint64_t) char after[SNAPSHOT_SIZE];

void trial_join(void)
{
    injection_prepare();
    trial = shared_memory("FAULTS_TRIAL", sizeof(*trial));
}

const char *trial_log(void)
{
    static char text[8192];

    text[assert_ok(pread(STDERR_FILENO, text, sizeof(text) - 1, 0))] = '\0';
    return text;
}

bool names_the_cause(const char *explanation)
{
    static const struct {
        int error;
        const char *words;
    } CAUSES[] = {
        {EMFILE, "ulimit -n"}, {ENFILE, "fs.file-max"},   {ENOMEM, "memory"},
        {ENOMEM, "ulimit -v"}, {EACCES, "not permitted"}, {ENOSPC, "max_user_watches"},
        {EAGAIN, "ulimit -u"},
    };
    const int error = injection_error();

    for (size_t i = 0; i < COUNT_OF(CAUSES); i++) {
        if (CAUSES[i].error == error && strstr(explanation, CAUSES[i].words) != NULL)
            return true;
    }
    /* These two stand for limits, of which their names say nothing. */
    return error != 0 && error != ENOSPC && error != EAGAIN &&
           (strstr(explanation, strerrorname_np(error)) != NULL ||
            strstr(explanation, strerror(error)) != NULL);
}

static bool errno_fits(int error)
{
    const int cause = trial->fault.error;

    return error == cause || (error == EPERM && cause == EACCES) ||
           (error == ENOMEM && (cause == ENOSPC || cause == EAGAIN)) ||
           (error == ENODEV && strcmp(trial->fault.in, "ptrace") == 0);
}

unsigned descriptors_of(pid_t pid, const char *text)
{
    char path[64];
    unsigned count = 0;

    snprintf(path, sizeof(path), "/proc/%d/fd", pid);
    DIR *directory = opendir(path);
    if (directory == NULL)
        fail_at(__FILE__, __LINE__, "cannot list %s: %s", path, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        char target[256] = "";
        count += readlinkat(dirfd(directory), entry->d_name, target, sizeof(target) - 1) > 0 &&
                 strstr(target, text) != NULL;
    }
    closedir(directory);
    return count;
}

unsigned buffers_of(pid_t pid)
{
    char line[512];
    unsigned count = 0;

    snprintf(line, sizeof(line), "/proc/%d/maps", pid);
    FILE *maps = fopen(line, "re");
    assert_non_null(maps);
    while (fgets(line, sizeof(line), maps) != NULL)
        count += strstr(line, "[perf_event]") != NULL || strstr(line, "/memfd:pfm") != NULL;
    fclose(maps);
    return count;
}

void fail_trial(const char *file, int line, const char *condition)
{
    const int error = errno;

    fail_at(file, line, "after %s, with errno %d, not: %s [%s]", step_name, error, condition,
            place.explanation());
}

static bool take_snapshot(char *snapshot)
{
    memset(snapshot, 0, SNAPSHOT_SIZE);
    return place.take_snapshot == NULL || place.take_snapshot(snapshot);
}

void step_begin(const char *name)
{
    assert_in_range(trial->steps_told, 0, MOST_STEPS - 1);
    is_armed = trial->steps_told++ == trial->step || trial->step == REHEARSAL;
    step_name = name;
    if (!is_armed)
        return;
    take_snapshot(before);
    injection_arm(place.victim, trial->nth, trial->variant);
}

bool step_end(long result)
{
    const int error = errno;

    if (!is_armed) {
        expect(result != -1);
        return false;
    }
    is_armed = false;
    trial->fault = injection_disarm();
    trial->was_refused = result == -1;
    if (trial->step == REHEARSAL)
        trial->calls[trial->steps_told - 1] = trial->fault.calls;
    if (result == -1) {
        expect(trial->fault.error != 0 && errno_fits(error));
        expect(names_the_cause(place.explanation()));
    }
    is_spoiled = !take_snapshot(after);
    if (is_spoiled) {
        expect(strstr(place.explanation(), "missed events") != NULL);
        expect(result == -1 || names_the_cause(place.explanation()));
        return false;
    }
    /* pfmfs's `multiplex` is many calls, and says so if it has come part of the way. */
    expect(result != -1 || memcmp(before, after, SNAPSHOT_SIZE) == 0 ||
           strstr(place.explanation(), "the old sets are gone") != NULL);
    return result == -1;
}

bool counts_are_refused(void)
{
    return is_spoiled;
}
