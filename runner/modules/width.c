#include "runner/modules/width.h"

#include <lauxlib.h>
#include <locale.h>
#include <wchar.h>

/* A byte that is not UTF-8, or a character that the C library does not know, takes one column. */
static lua_Integer columns_of(const char *text, const char *end) {
    lua_Integer columns = 0;
    while (text < end) {
        wchar_t character = 0;
        size_t left = (size_t)(end - text);
        size_t length = *text & 0x80 ? mbrtowc(&character, text, left, &(mbstate_t){0}) : 1;
        int width = character ? wcwidth(character) : 1;
        columns += width < 0 ? 1 : width;
        text += length <= left ? length : 1;
    }
    return columns;
}

/* Reports are UTF-8 whatever the user's locale is, so widths come from a locale of their own. */
static int of_text(lua_State *L) {
    static locale_t utf8;
    size_t length = 0;
    const char *text = luaL_checklstring(L, 1, &length);
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    lua_Integer columns = columns_of(text, text + length);
    uselocale(previous);
    lua_pushinteger(L, columns);
    return 1;
}

int width_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"of_text", of_text}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
