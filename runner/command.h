/* Runs gpubench as a command, which owns its process. */
#ifndef GPUBENCH_COMMAND_H
#define GPUBENCH_COMMAND_H

#include <lua.h>

/* Runs the embedded Lua module `entry`: a function that takes the list of arguments and returns
 * the exit status. `prepare`, unless NULL, is called first, with all native modules in place. */
int command_main(const char *entry, int argc, char **argv, lua_CFunction prepare);

#endif
