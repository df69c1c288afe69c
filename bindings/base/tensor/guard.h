/* Guard bytes at both ends of an allocation, which show a write just outside it. A read there
 * shows when they are changed and the result changes too. */
#ifndef GPUBENCH_VERIFY_GUARD_H
#define GPUBENCH_VERIFY_GUARD_H

#include "bindings/base/tensor/scrubber.h"

typedef struct Guard Guard;

/* Starts a case, whose buffers get guards if `on`; or, without, ends one. */
void guards_switch(bool on);

/* The room that guards take before and after that many bytes; zeros where there are to be none. */
typedef struct {
    size_t before, after;
} GuardRoom;
GuardRoom guard_room(Place place, size_t bytes);

/* Sets guards around `inside`, which has that room. `name` begins the message about a breach. */
Status guard_set(Region inside, GuardRoom room, const char *name, Guard **guard);

/* With `inspect`, which waits for the device, a breach is kept for guards_inspect. */
void guard_remove(Guard *guard, bool inspect);

/* Fails if any guard of this case has been written. The devices must be idle. */
Status guards_inspect(void);

/* How many buffers have guards. The two functions below number them from 0, newest first. */
size_t guards_count(void);

/* Inspects the guards, and then sets them to `byte`: all of them, or only one buffer's, with the
 * others as they first were. */
#define GUARDS_ALL SIZE_MAX
#define GUARDS_NONE (SIZE_MAX - 1)
Status guards_change(size_t which, unsigned char byte);

const char *guards_name(size_t which);

#endif
