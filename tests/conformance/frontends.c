#include "frontends.h"

#include "cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct frontend FRONTENDS[] = {
    {.name = "relinked", .raw = false, .inside = true},
    {.name = "dropin", .raw = false, .inside = true},
    {.name = "preload", .raw = true, .inside = true},
    {.name = "seccomp", .raw = true, .inside = false},
};

const struct frontend *frontend(void)
{
    const char *name = getenv("TEST_FRONTEND");

    for (size_t i = 0; i < COUNT_OF(FRONTENDS); i++)
        if (name == NULL || strcmp(name, FRONTENDS[i].name) == 0)
            return &FRONTENDS[i];
    fail_at(__FILE__, __LINE__, "TEST_FRONTEND=%s is no frontend", name);
}

void need_engine_inside(const char *difference)
{
    char reason[200];

    if (frontend()->inside)
        return;
    snprintf(reason, sizeof(reason), "behind seccomp %s", difference);
    skip_because(reason);
}
