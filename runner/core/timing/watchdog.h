/* A thread that opens the gate if the measuring thread is stuck in a call that waits for the held
 * stream. */
#ifndef GPUBENCH_WATCHDOG_H
#define GPUBENCH_WATCHDOG_H

#include "bindings/base/timer.h"

#include <pthread.h>
#include <stdbool.h>

/* A timer's `release`, and the device to call it on. */
typedef struct {
    void (*release)(Device *device);
    Device *device;
} GateOpener;

/* A watchdog must stay at one address from watchdog_init to watchdog_close. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_t thread; /* started when it is first armed */
    bool running, stopping, fired;
    GateOpener opener; /* all zeros while disarmed */
    double deadline;
} Watchdog;

void watchdog_init(Watchdog *dog);
void watchdog_close(Watchdog *dog);

/* Opens the gate, from the watchdog's thread, unless disarmed within `seconds`. Arming makes no
 * system call, as it happens for every sample. */
Status watchdog_arm(Watchdog *dog, GateOpener opener, double seconds);

/* Tells whether the watchdog had opened the gate. */
bool watchdog_disarm(Watchdog *dog);

#endif
