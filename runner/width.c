#include "runner/width.h"

#include <lauxlib.h>
#include <locale.h>
#include <wchar.h>

/* Reports are UTF-8 whatever the user's locale is, so widths come from a locale of their own. */
static int of_codepoint(lua_State *L) {
    static locale_t utf8;
    wchar_t codepoint = (wchar_t)luaL_checkinteger(L, 1);
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    int width = wcwidth(codepoint);
    uselocale(previous);
    lua_pushinteger(L, width < 0 ? 1 : width);
    return 1;
}

int width_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"of_codepoint", of_codepoint}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
