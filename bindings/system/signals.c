#include "bindings/system/signals.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

/* Static, because a handler can reach nothing else. */
static struct {
    volatile sig_atomic_t caught, continuations;
    bool counts_continuations;
} noted;

static void note_signal(int number) {
    if (!noted.caught)
        noted.caught = number;
}

void signals_catch(void) {
    struct sigaction note = {.sa_handler = note_signal, .sa_flags = SA_RESTART}, before;
    sigaction(SIGINT, &note, NULL);
    sigaction(SIGTERM, &note, NULL);
    sigaction(SIGHUP, NULL, &before);
    if (before.sa_handler != SIG_IGN) /* nohup ignores it, and that must hold */
        sigaction(SIGHUP, &note, NULL);
    /* A closed pipe and a file size limit are then plain write errors. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int signals_caught(void) {
    return noted.caught;
}

static void note_continuation(int number) {
    (void)number;
    noted.continuations++;
}

int signals_continuations(void) {
    struct sigaction note = {.sa_handler = note_continuation, .sa_flags = SA_RESTART};
    if (!noted.counts_continuations)
        sigaction(SIGCONT, &note, NULL);
    noted.counts_continuations = true;
    return noted.continuations;
}
