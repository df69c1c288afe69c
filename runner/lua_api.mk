# A native module finds Lua's C API in the program that loads it. Nothing else is exported, so that
# our copies of other libraries cannot take the place of a driver's own.

LUA_LIBRARIES = base coroutine debug io math os package string table utf8
LUA_API = lua_* luaL_* $(addprefix luaopen_,$(LUA_LIBRARIES))
LIBS += $(foreach name,$(LUA_API),'-Wl,--export-dynamic-symbol=$(name)')
