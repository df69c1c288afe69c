/* The device of each API. It opens on first use, and stays open from case to case. */
#ifndef GPUBENCH_DEVICES_H
#define GPUBENCH_DEVICES_H

#include "bindings/lua/apis.h"
#include "bindings/lua/state.h"

/* Chooses the device. The function on top of the stack, which is popped, is called with a
 * device's facts the first time that each case uses it. */
void devices_configure(lua_State *L, int index);

/* Pops a function, which is called with true before a wait for a device of which another process
 * has sole use, and with false after it. */
void devices_on_taken(lua_State *L);

/* Opens the back end's device for this case, or raises. */
void devices_use(lua_State *L, const Backend *backend);

/* The same, but false where the machine has no device of that back end. */
bool devices_use_if_present(lua_State *L, const Backend *backend);

/* Pushes the facts of a device, with its attributes among them if asked. */
void devices_push_facts(lua_State *L, const Backend *backend, int index, bool attributes);

/* The first back end that this case has used, or NULL. */
const Backend *devices_first_used(const Devices *devices);

/* Waits for every device that this case has used. */
Status devices_wait(const Devices *devices);

/* Has each of those devices undo the settings that this case made. */
Status devices_restore(const Devices *devices);

/* Whether any open device is no longer as a new process would find it. */
bool devices_altered(const Devices *devices);

void devices_end_case(Devices *devices);
void devices_close(Devices *devices);

#endif
