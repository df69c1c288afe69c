/* What the simulated card's streams were given, in order, for tests of that order. */
#include "tests/support/sim.h"

#include <stdio.h>

static char text[1 << 14];
static size_t length;

void sim_log_clear(void) {
    length = 0;
    text[0] = '\0';
}

void sim_log_add(const char *command, int stream) {
    if (length < sizeof text)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s@%d ", command, stream);
}

const char *sim_log(void) {
    return text;
}
