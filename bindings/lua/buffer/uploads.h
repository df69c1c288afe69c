/* Pageable memory that a timed upload may still be reading. To wait for each upload would add to
 * the time what a C program does not pay, so the wait is left to whoever next changes the memory.
 */
#ifndef GPUBENCH_UPLOADS_H
#define GPUBENCH_UPLOADS_H

#include "bindings/lua/state.h"

/* Keeps the source of an upload that is about to be enqueued from being released. */
Status uploads_add(BindingsState *state, Storage *source);

bool uploads_have(const Uploads *uploads, const Storage *storage);

/* Lets go of all sources. Call it only after waiting for the devices. */
void uploads_finish(Uploads *uploads);

#endif
