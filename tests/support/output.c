#include "output.h"

#include "cases.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "pfmcompat: "

unsigned logged_lines(const char *text)
{
    struct stat file;
    unsigned count = 0;
    char *rest = NULL;

    assert_ok(fstat(STDERR_FILENO, &file));
    char *all = calloc((size_t)file.st_size + 1, 1);
    if (all == NULL)
        fail_at(__FILE__, __LINE__, "no memory for the output");
    assert_ok(pread(STDERR_FILENO, all, (size_t)file.st_size, 0));
    for (char *line = strtok_r(all, "\n", &rest); line != NULL; line = strtok_r(NULL, "\n", &rest))
        count += strncmp(line, PREFIX, strlen(PREFIX)) == 0 && strstr(line, text) != NULL;
    free(all);
    return count;
}
