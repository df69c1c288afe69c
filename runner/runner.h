/* Starts the Lua state in which the runner's policy runs. */
#ifndef GPUBENCH_RUNNER_H
#define GPUBENCH_RUNNER_H

#include <lua.h>

/* Runs the embedded Lua module `entry`: a function that takes the list of arguments and returns
 * the exit status. `prepare`, unless NULL, is called first, with all native modules in place. */
int runner_main(const char *entry, int argc, char **argv, lua_CFunction prepare);

#endif
