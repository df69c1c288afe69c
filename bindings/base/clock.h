/* The host's steady clock. */
#ifndef GPUBENCH_CLOCK_H
#define GPUBENCH_CLOCK_H

#include <pthread.h>
#include <time.h>

static inline double clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Waits on a condition for at most that long. */
static inline void clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds) {
    double end = clock_now() + seconds;
    struct timespec until = {(time_t)end, (long)((end - (double)(time_t)end) * 1e9)};
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until);
}

#endif
