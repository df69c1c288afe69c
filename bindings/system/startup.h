/* What the gpubench command does to its own process when it starts. A program that loads gpubench
 * as a library owns its signals and streams, so nothing else may call this. */
#ifndef GPUBENCH_STARTUP_H
#define GPUBENCH_STARTUP_H

/* Undoes two things that a parent may pass on: an ignored SIGCHLD, and closed standard streams. */
void startup_repair_process(void);

/* Sets the variables by which GPU libraries would behave differently behind a script's back. Call
 * this before any thread starts, as the environment is not safe to change later. */
void startup_pin_environment(void);

#endif
