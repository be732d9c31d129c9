#pragma once

/* Answers the trapped calls, in a thread of its own. 0 or a negative errno. */
int server_start(int listener);
