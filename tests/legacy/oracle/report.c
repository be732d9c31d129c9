/* Prints the transcript's lines, in forms that depend on neither timing nor addresses. */
#include "transcript.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHOWN_ENTRIES 12

const char *group_name;

void say(const char *format, ...)
{
    const int saved = errno;
    char text[600];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    printf("%s: %s\n", group_name, text);
    fflush(stdout);
    errno = saved;
}

const char *outcome(long result)
{
    static char texts[8][24];
    static unsigned next;
    char *text = texts[next++ % COUNT_OF(texts)];

    if (result < 0)
        return strerrorname_np(errno);
    snprintf(text, sizeof(texts[0]), "%ld", result);
    return text;
}

void say_result(const char *what, long result)
{
    say("%s = %s", what, outcome(result));
}

void say_whether(const char *what, bool holds)
{
    say("%s = %s", what, holds ? "yes" : "no");
}

void say_header(const char *when, const header_t *header)
{
    say("%s: count %ju offs %ju overflows %ju", when, header->hdr_count, header->hdr_cur_offs,
        header->hdr_overflows);
}

void say_entries(const char *when, const header_t *header, size_t entry_size)
{
    char list[SHOWN_ENTRIES * 40] = "";
    bool time_rises = true, has_ids = true, has_ip = true;
    uint64_t time = 0;

    for (size_t i = 0; i < header->hdr_count && i < SHOWN_ENTRIES; i++) {
        const entry_t *entry = entry_at(header, i * entry_size);
        char period[24] =
            "stretched"; /* none that the program asked for, by an amount that varies */

        if (-entry->last_reset_val % PERIOD_STEP == 0)
            snprintf(period, sizeof(period), "%jd", (intmax_t)entry->last_reset_val);
        snprintf(list + strlen(list), sizeof(list) - strlen(list), " %u/%u:%s", entry->set,
                 entry->ovfl_pmd, period);
        time_rises &= entry->tstamp >= time;
        time = entry->tstamp;
        has_ids &= entry->pid == entry->tgid && entry->pid != 0 && entry->reserved == 0;
        has_ip &= entry->ip != 0;
    }
    say("%s: set/pmd:last_reset_val%s; time rises %d, ids %d, ip %d", when, list, time_rises,
        has_ids, has_ip);
}

void say_message(const char *when, pfarg_ovfl_msg_t message)
{
    say("%s: type %u set %u pmds %#jx ip in the loop %d", when, message.msg_type,
        message.msg_active_set, message.msg_ovfl_pmds[0], is_in_work(message.msg_ovfl_ip));
}

void say_set(const char *when, int fd, uint16_t set)
{
    const pfarg_setinfo_t info = info_of(fd, set);

    say("%s: set %d flags %#x runs %ju duration %s ovfl %#jx", when, set, info.set_flags,
        info.set_runs, info.set_act_duration != 0 ? "some" : "0", info.set_ovfl_pmds[0]);
}

void say_runs(const char *when, int fd)
{
    say("%s: runs %ju %ju", when, runs_of(fd, 0), runs_of(fd, 1));
}

uint32_t changed_words(const void *before, const void *after, size_t size)
{
    uint32_t changed = 0;

    for (size_t at = 0; at < size; at += 8)
        if (memcmp((const char *)before + at, (const char *)after + at, 8) != 0)
            changed |= 1U << at / 8;
    return changed;
}

const char *text_of(const char *path)
{
    static char text[256];
    char raw[100], *end = text;
    const int fd = open(path, O_RDONLY);
    const ssize_t size = fd < 0 ? -1 : read(fd, raw, sizeof(raw));

    if (size < 0)
        return outcome(size);
    close(fd);
    for (ssize_t i = 0; i < size; i++)
        end = raw[i] == '\n' ? mempcpy(end, "\\n", 2) : mempcpy(end, &raw[i], 1);
    *end = '\0';
    return text;
}
