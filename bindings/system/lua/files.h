/* What Lua's io library lacks: folders, real paths, locks, safe replacement, globs and hashes. */
#ifndef GPUBENCH_FILES_H
#define GPUBENCH_FILES_H

#include <lua.h>

/* The Lua module gpubench.files. */
int files_open(lua_State *L);

#endif
