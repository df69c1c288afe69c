/* What a script can do with a buffer. The methods are added to the class from here, so that
 * buffer.c depends on none of the files that implement them. */
#ifndef GPUBENCH_BUFFER_METHODS_H
#define GPUBENCH_BUFFER_METHODS_H

#include <lua.h>

void buffer_install_methods(lua_State *L);

#endif
