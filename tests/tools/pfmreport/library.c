#include <stdio.h>

static int hidden(void);

void *hidden_address(void)
{
    return (void *)hidden;
}

static int hidden(void)
{
    return puts("hidden") + 1;
}
