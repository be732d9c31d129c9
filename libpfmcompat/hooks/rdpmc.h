/* The library's service of a program's own rdpmc instruction. */
#pragma once

/* Runs at each creation, and searches any code that is new. Returns 0 or a refusal. */
int hooks_catch_rdpmc(void);
