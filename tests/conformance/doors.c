#include "doors.h"

#include "cases.h"

#include <stdlib.h>
#include <string.h>

static const struct door DOORS[] = {
    {.name = "relinked", .raw = false, .inside = true},
    {.name = "dropin", .raw = false, .inside = true},
    {.name = "preload", .raw = true, .inside = true},
    {.name = "seccomp", .raw = true, .inside = false},
};

const struct door *door(void)
{
    const char *name = getenv("TEST_DOOR");

    for (size_t i = 0; i < COUNT_OF(DOORS); i++)
        if (name == NULL || strcmp(name, DOORS[i].name) == 0)
            return &DOORS[i];
    fail_at(__FILE__, __LINE__, "TEST_DOOR=%s is no door", name);
}
