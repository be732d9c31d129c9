/* The start-up of a libpfm 3, for the builds that make the old system calls themselves. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int pfm_initialize(void);

static void read_word(const char *path, char word[16])
{
    FILE *file = fopen(path, "r");

    if (file != NULL && fgets(word, 16, file) != NULL)
        word[strcspn(word, "\n")] = '\0';
    if (file != NULL)
        fclose(file);
}

/* Where the real one would go on to the numbers of other system calls, this one says so. */
int pfm_initialize(void)
{
    const char *model = getenv("LIBPFM_FORCE_PMU");
    char base[16] = "0";
    char version[16] = "none";

    read_word("/sys/kernel/perfmon/syscall", base);
    read_word("/sys/kernel/perfmon/version", version);
    printf("model %s, base %s, version %s\n", model != NULL ? model : "unknown", base, version);
    if (model == NULL || strcmp(model, "9999") == 0)
        return -1;
    if (strcmp(base, "8000") != 0) {
        puts("OLD CALL NUMBERS WOULD REACH THE KERNEL");
        return -1;
    }
    return 0;
}
