/* The signals that the supervisor notes, to act on them between two steps. Handlers belong to the
 * whole process, so only the gpubench command calls these. */
#ifndef GPUBENCH_SIGNALS_H
#define GPUBENCH_SIGNALS_H

/* From now on SIGINT, SIGTERM and SIGHUP are only noted. */
void signals_catch(void);

/* The first of those that came, or 0. */
int signals_caught(void);

/* How often the process was continued after a stop, as by `fg`, since the first call. */
int signals_continuations(void);

#endif
