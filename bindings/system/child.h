/* How a child of the supervisor begins: as this program started again, or as the fork of another
 * child. Either way it leads a process group, all of which dies with the supervisor. */
#ifndef GPUBENCH_SYSTEM_CHILD_H
#define GPUBENCH_SYSTEM_CHILD_H

#include "bindings/system/link.h"

enum { CHILD_PARENT_SOCKET = 3, LAUNCHER_MOST_WORDS = 32 };

/* A program, such as compute-sanitizer, that starts the child. Each list ends with NULL. */
typedef struct {
    char *words[LAUNCHER_MOST_WORDS + 1];    /* its path and arguments */
    char *settings[LAUNCHER_MOST_WORDS + 1]; /* more variables, each as NAME=VALUE */
    int output;                              /* its stdout is appended to this file */
} Launcher;

/* Starts this program with one argument, at the far end of the closed `link`. `launcher` may be
 * NULL, and then the child's stdout is stderr. Gives 0, or the errno of the failure. */
int child_start(Link *link, const char *argument, const Launcher *launcher);

/* Sets up a process that child_start started. In any other it returns false, and does nothing. */
bool child_begin(void);

/* Keeps what C code prints from being lost in a crash. Only a child's stdout is changed: a program
 * that loads gpubench as a library owns its streams. */
void child_unbuffer_stdout(void);

/* In a fork of a child: replaces the link that it inherited by the one that was offered. */
void child_take_offer(LinkEnd offer);

#endif
