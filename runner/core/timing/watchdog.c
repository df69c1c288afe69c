#include "runner/core/timing/watchdog.h"

#include "bindings/base/clock.h"

#define POLL_SECONDS 0.02

static void *watch(void *watchdog) {
    Watchdog *dog = watchdog;
    pthread_mutex_lock(&dog->lock);
    while (!dog->stopping) {
        if (dog->opener.release && clock_now() > dog->deadline) {
            dog->opener.release(dog->opener.device);
            dog->fired = true;
        }
        clock_wait(&dog->wake, &dog->lock, POLL_SECONDS);
    }
    pthread_mutex_unlock(&dog->lock);
    return NULL;
}

void watchdog_init(Watchdog *dog) {
    *dog = (Watchdog){.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
}

void watchdog_close(Watchdog *dog) {
    if (!dog->running)
        return;
    pthread_mutex_lock(&dog->lock);
    dog->stopping = true;
    pthread_cond_signal(&dog->wake);
    pthread_mutex_unlock(&dog->lock);
    pthread_join(dog->thread, NULL);
    dog->running = false;
}

Status watchdog_arm(Watchdog *dog, GateOpener opener, double seconds) {
    if (!dog->running && pthread_create(&dog->thread, NULL, watch, dog) != 0)
        return status_failed("cannot start the gate's watchdog thread");
    dog->running = true;
    pthread_mutex_lock(&dog->lock);
    dog->opener = opener;
    dog->deadline = clock_now() + seconds;
    pthread_mutex_unlock(&dog->lock);
    return STATUS_OK;
}

bool watchdog_disarm(Watchdog *dog) {
    pthread_mutex_lock(&dog->lock);
    bool fired = dog->fired;
    dog->opener = (GateOpener){0};
    dog->fired = false;
    pthread_mutex_unlock(&dog->lock);
    return fired;
}
