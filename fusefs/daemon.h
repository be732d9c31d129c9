/* The daemon's life, from the mount to the unmount. */
#pragma once

/* Calls `ready` once the mount can be used. 0, or a negative errno and log_last_error(). */
int daemon_run(const char *mountpoint, void (*ready)(void));
