#include "bindings/system/preparing.h"

#include <pthread.h>
#include <stddef.h>

/* Static, because the supervisor's time limit is for the whole process, whichever thread builds. */
static struct {
    pthread_mutex_t lock;
    void (*listener)(const char *what);
    unsigned depth;
} preparing = {.lock = PTHREAD_MUTEX_INITIALIZER};

void preparing_begin(const char *what) {
    pthread_mutex_lock(&preparing.lock);
    if (preparing.depth++ == 0 && preparing.listener)
        preparing.listener(what);
    pthread_mutex_unlock(&preparing.lock);
}

void preparing_end(void) {
    pthread_mutex_lock(&preparing.lock);
    if (--preparing.depth == 0 && preparing.listener)
        preparing.listener(NULL);
    pthread_mutex_unlock(&preparing.lock);
}

void preparing_listen(void (*listener)(const char *what)) {
    preparing.listener = listener;
}
