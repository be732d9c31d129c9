/* The descriptors that pfmrun and its supervisor open, keep and let go. */
#pragma once

/* Both ends close on exec, and lie above the standard descriptors. */
void open_link(int ends[2]);

/* Keeps only these two and standard error, so that the program's pipes end when it closes them. */
void drop_inherited_descriptors(int kept, int also_kept);

/* Points it at /dev/null. */
void silence_descriptor(int fd);
