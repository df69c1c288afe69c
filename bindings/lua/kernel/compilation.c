#include "bindings/lua/kernel/compilation.h"

#include "bindings/lua/raise.h"

/* The readers leave their arrays on the stack; the table that they read keeps the strings. */
static Strings read_strings(lua_State *L, int table, const char *key) {
    size_t count = option_push(L, table, key) ? lua_rawlen(L, -1) : 0;
    const char **items = lua_newuserdatauv(L, count * sizeof *items, 0);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, -2, (lua_Integer)i + 1);
        items[i] = luaL_checkstring(L, -1);
        lua_pop(L, 1);
    }
    return (Strings){items, count};
}

static SourceFile read_file(lua_State *L, int table) {
    SourceFile file = {.name = option_string(L, table, "name")};
    file.early = option_boolean(L, table, "early");
    file.beside = option_string(L, table, "beside");
    option_push(L, table, "text");
    file.text = luaL_checklstring(L, -1, &file.size);
    lua_pop(L, 1);
    return file;
}

static const SourceFile *read_files(lua_State *L, int table, const char *key, size_t *count) {
    *count = option_push(L, table, key) ? lua_rawlen(L, -1) : 0;
    SourceFile *files = lua_newuserdatauv(L, *count * sizeof *files, 0);
    for (size_t i = 0; i < *count; i++) {
        lua_rawgeti(L, -2, (lua_Integer)i + 1);
        files[i] = read_file(L, -1);
        lua_pop(L, 1);
    }
    return files;
}

Source compilation_source(lua_State *L, int table) {
    luaL_checkstack(L, 30, NULL);
    Source source = {.file = read_file(L, table)};
    source.language = option_string(L, table, "language");
    source.language = source.language ? source.language : "";
    source.arch = option_string(L, table, "arch");
    source.compiler = option_string(L, table, "compiler");
    source.is_opaque = option_boolean(L, table, "is_opaque");
    source.own_folders = (size_t)option_integer(L, table, "own_folders", 0, LUA_MAXINTEGER, 0);
    source.reader = (uint64_t)option_integer(L, table, "reader", 0, LUA_MAXINTEGER, 0);
    source.kernels = read_strings(L, table, "kernels");
    source.defines = read_strings(L, table, "defines");
    source.include = read_strings(L, table, "include");
    source.options = read_strings(L, table, "options");
    source.headers = read_files(L, table, "headers", &source.header_count);
    source.fallbacks = read_files(L, table, "fallbacks", &source.fallback_count);
    return source;
}

static int release_compiled(lua_State *L) {
    Compiled **slot = lua_touserdata(L, 1);
    compiled_release(*slot);
    *slot = NULL;
    return 0;
}

Compiled **compilation_push_slot(lua_State *L) {
    static const luaL_Reg releases[] = {
        {"__close", release_compiled}, {"__gc", release_compiled}, {NULL, NULL}};
    Compiled **slot = lua_newuserdatauv(L, sizeof(Compiled *), 0);
    *slot = NULL;
    if (luaL_newmetatable(L, "gpubench.compiled"))
        luaL_setfuncs(L, releases, 0);
    lua_setmetatable(L, -2);
    lua_toclose(L, -1);
    return slot;
}

static void push_file(lua_State *L, const FileRead *file) {
    lua_createtable(L, 0, 4);
    lua_pushstring(L, file->path);
    lua_setfield(L, -2, "path");
    lua_pushstring(L, file->includer);
    lua_setfield(L, -2, "includer");
    lua_pushboolean(L, file->changed);
    lua_setfield(L, -2, "changed");
    lua_pushboolean(L, file->is_system);
    lua_setfield(L, -2, "is_system");
}

static void push_made(lua_State *L, const Compiled *compiled) {
    lua_createtable(L, 0, 4);
    if (compiled->image) {
        lua_pushlstring(L, compiled->image, compiled->size);
        lua_setfield(L, -2, "image");
    }
    lua_pushstring(L, compiled->ptx);
    lua_setfield(L, -2, "ptx");
    lua_pushstring(L, compiled->log);
    lua_setfield(L, -2, "log");
}

/* Reports each compiled code once, however many cases use it. */
static void report_made(lua_State *L, int table, Compiled *compiled) {
    if (compiled->is_reported)
        return;
    compiled->is_reported = true;
    option_push(L, table, "on_made");
    lua_pushvalue(L, table);
    push_made(L, compiled);
    if (compiled->assembled) {
        push_made(L, compiled->assembled);
        lua_setfield(L, -2, "assembled");
    }
    lua_call(L, 2, 0);
}

const char *compilation_report(lua_State *L, int table, Compiled *compiled, Status status) {
    option_push(L, table, "on_compiled");
    lua_createtable(L, (int)compiled->files.count, 3);
    for (size_t i = 0; i < compiled->files.count; i++) {
        push_file(L, &compiled->files.items[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_pushinteger(L, (lua_Integer)compiled->serial);
    lua_setfield(L, -2, "serial");
    lua_pushboolean(L, compiled->files.unknown);
    lua_setfield(L, -2, "unknown");
    lua_pushboolean(L, status != STATUS_OK);
    lua_setfield(L, -2, "failed");
    lua_call(L, 1, 1);
    const char *refusal = lua_tostring(L, -1);
    if (refusal)
        return refusal;
    lua_pop(L, 1);
    if (status == STATUS_OK)
        report_made(L, table, compiled);
    return NULL;
}
