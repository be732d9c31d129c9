/* Whoever gets the signal that a context's descriptor raises with each message. */
#pragma once

#include "contract/contract.h"

#include <fcntl.h>

/* False if that signal might kill the program. `owner` is the descriptor's. */
bool recipient_survives_signal(const struct context *context, int program_end,
                               const struct f_owner_ex *owner);
