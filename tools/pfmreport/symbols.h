/* Says what lies at an address of one process, from its maps file and the ELF files named there. */
#pragma once

#include <stdint.h>

struct place {
    const char *object; /* a path, or a word in brackets */
    const char *symbol; /* NULL unless the address lies inside one */
    uint64_t start;     /* of the symbol; without one, the same for the whole object */
};

struct symbols;

/* Ends the program with an error if the file is not in the form of /proc/PID/maps. */
struct symbols *symbols_load(const char *maps_path);
void symbols_free(struct symbols *symbols);

/* Quickest with rising addresses. The strings last until symbols_free. */
struct place symbols_find(struct symbols *symbols, uint64_t address);
