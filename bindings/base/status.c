#include "bindings/base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* On the heap, because a compiler's log has no bound. */
static _Thread_local char *message;

void status_set(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    free(message);
    message = text;
}

const char *status_message(void) {
    return message ? message : "out of host memory";
}

void status_clear(void) {
    free(message);
    message = NULL;
}
