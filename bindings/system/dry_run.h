/* Whether this process makes a dry run, as `gpubench check` does: its devices run nothing, and
 * scripts write no files. This holds for the whole process, because a dry device takes the place of
 * the driver's functions. */
#ifndef GPUBENCH_DRY_RUN_H
#define GPUBENCH_DRY_RUN_H

#include <stdbool.h>

/* Call this before any device is used. It cannot be undone. */
void dry_run_begin(void);
bool is_dry_run(void);

#endif
