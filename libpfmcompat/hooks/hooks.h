/* Interposition on libc, for our own descriptors and paths alone. */
#pragma once

/*
 * Points every loaded object's references at our hooks. A constructor does it first, and each
 * creation again; that costs next to nothing unless an object has been loaded since.
 */
void hooks_install(void);
