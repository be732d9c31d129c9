/* An exec resets the handlers, so a signal that is late for its overflow must arrive before it. */
#pragma once

#include "seccomp/request.h"

void exec_serve(struct request *request);
