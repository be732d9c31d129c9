/* All the helpers that test programs share. */
#pragma once

#include "cases.h"
#include "contexts.h"
#include "leaks.h"
#include "machine.h"
#include "output.h"
#include "scenes.h"
#include "signals.h"
#include "waiting.h"
#include "worker.h"
#include "workload.h"

#include <unistd.h>
