#pragma once

#include <stdbool.h>

struct options {
    bool whole_tree; /* --static */
    char **command;
};

/*
 * Turns the flags into PFMCOMPAT_* variables and checks them. Exits for --help, --version and
 * anything that is not understood.
 */
struct options options_parse(int argc, char **argv);
