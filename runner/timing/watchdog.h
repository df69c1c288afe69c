/* A thread that opens the gate when the thread that should have is stuck behind it. */
#ifndef GPUBENCH_WATCHDOG_H
#define GPUBENCH_WATCHDOG_H

#include "bindings/base/status.h"

#include <stdbool.h>

/* Calls `release`, from the other thread, unless disarmed within `seconds`. Arming makes no system
 * call, as it happens for every sample. */
Status watchdog_arm(void (*release)(void), double seconds);

/* Tells whether it had fired. */
bool watchdog_disarm(void);

#endif
