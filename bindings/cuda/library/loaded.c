#include "bindings/cuda/library/loaded.h"

#include "bindings/lua/raise.h"

#include <dlfcn.h>
#include <link.h>

static void ask(lua_State *L, void *handle, int request, void *answer) {
    if (dlinfo(handle, request, answer) != 0)
        raise_error(L, "%s", dlerror());
}

/* The loader turns this offset into an address, unless the dynamic section is read-only. */
static const char *names_of(const struct link_map *map) {
    const ElfW(Dyn) *entry = map->l_ld;
    while (entry->d_tag != DT_STRTAB)
        entry++;
    ElfW(Addr) place = entry->d_un.d_ptr;
    return (const char *)(place < map->l_addr ? map->l_addr + place : place);
}

static void push_need(lua_State *L, const char *name, void *handle) {
    struct link_map *map = NULL;
    ask(L, handle, RTLD_DI_LINKMAP, &map);
    lua_createtable(L, 0, 3);
    lua_pushstring(L, name);
    lua_setfield(L, -2, "name");
    lua_pushstring(L, map->l_name);
    lua_setfield(L, -2, "path");
    lua_pushlightuserdata(L, handle);
    lua_setfield(L, -2, "handle");
}

/* The handles are not closed, as no library is ever unloaded. */
static int needs(lua_State *L) {
    struct link_map *map = NULL;
    Lmid_t space = LM_ID_BASE;
    ask(L, lua_touserdata(L, 1), RTLD_DI_LINKMAP, &map);
    ask(L, lua_touserdata(L, 1), RTLD_DI_LMID, &space);
    lua_newtable(L);
    lua_Integer count = 0;
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        const char *name = names_of(map) + entry->d_un.d_val;
        void *handle = dlmopen(space, name, RTLD_LAZY | RTLD_NOLOAD);
        if (handle) {
            push_need(L, name, handle);
            lua_rawseti(L, -2, ++count);
        }
    }
    return 1;
}

static int folders(lua_State *L) {
    Dl_serinfo size = {0};
    ask(L, lua_touserdata(L, 1), RTLD_DI_SERINFOSIZE, &size);
    Dl_serinfo *search = lua_newuserdatauv(L, size.dls_size + sizeof size, 0);
    *search = size;
    ask(L, lua_touserdata(L, 1), RTLD_DI_SERINFO, search);
    const Dl_serpath *paths = search->dls_serpath;
    lua_createtable(L, (int)search->dls_cnt, 0);
    for (unsigned i = 0; i < search->dls_cnt; i++) {
        lua_pushstring(L, paths[i].dls_name);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

int loaded_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"needs", needs}, {"folders", folders}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
