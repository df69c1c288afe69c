#include "bindings/system/preparing.h"

#include <pthread.h>
#include <stddef.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*tell)(const char *what);
static unsigned depth;

void preparing_begin(const char *what) {
    pthread_mutex_lock(&lock);
    if (depth++ == 0 && tell)
        tell(what);
    pthread_mutex_unlock(&lock);
}

void preparing_end(void) {
    pthread_mutex_lock(&lock);
    if (--depth == 0 && tell)
        tell(NULL);
    pthread_mutex_unlock(&lock);
}

void preparing_listen(void (*listener)(const char *what)) {
    tell = listener;
}
