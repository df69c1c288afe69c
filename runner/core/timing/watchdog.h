/* A thread that opens the gate when the thread that should have is stuck behind it. */
#ifndef GPUBENCH_WATCHDOG_H
#define GPUBENCH_WATCHDOG_H

#include "bindings/base/status.h"

#include <pthread.h>
#include <stdbool.h>

/* It must stay at one address from watchdog_init to watchdog_close. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_t thread; /* started when it is first armed */
    bool running, stopping, fired;
    void (*release)(void); /* NULL while disarmed */
    double deadline;
} Watchdog;

void watchdog_init(Watchdog *dog);
void watchdog_close(Watchdog *dog);

/* Calls `release`, from the other thread, unless disarmed within `seconds`. Arming makes no system
 * call, as it happens for every sample. */
Status watchdog_arm(Watchdog *dog, void (*release)(void), double seconds);

/* Tells whether it had fired. */
bool watchdog_disarm(Watchdog *dog);

#endif
