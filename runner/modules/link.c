#include "runner/modules/link.h"

#include <lauxlib.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define LINK_TYPE "gpubench.link"

enum { MOST_LINKS = 256, CHUNK = 1 << 16 };

Link *link_push(lua_State *L) {
    Link *link = lua_newuserdatauv(L, sizeof *link, 0);
    *link = LINK_CLOSED;
    luaL_setmetatable(L, LINK_TYPE);
    return link;
}

Link *link_check(lua_State *L, int index) {
    return luaL_checkudata(L, index, LINK_TYPE);
}

static int write_text(lua_State *L) {
    const Link *link = link_check(L, 1);
    size_t length = 0;
    const char *text = luaL_checklstring(L, 2, &length);
    return luaL_fileresult(L, link_send(link->own.socket, text, length), NULL);
}

static int read_text(lua_State *L) {
    char bytes[CHUNK];
    ssize_t count = link_receive(link_check(L, 1), bytes, sizeof bytes, lua_toboolean(L, 2));
    if (count < 0)
        return 0;
    lua_pushlstring(L, bytes, (size_t)count);
    return 1;
}

static int offer(lua_State *L) {
    const Link *link = link_check(L, 1);
    return link_offer(link, link_push(L)) ? 1 : luaL_fileresult(L, false, NULL);
}

static int adopt(lua_State *L) {
    lua_pushboolean(L, link_adopt(link_check(L, 1), (pid_t)luaL_checkinteger(L, 2)));
    return 1;
}

static int hang_up(lua_State *L) {
    link_hang_up(link_check(L, 1));
    return 0;
}

static int has_ended(lua_State *L) {
    lua_pushboolean(L, link_has_ended(link_check(L, 1)));
    return 1;
}

static int kill_child(lua_State *L) {
    link_signal(link_check(L, 1), SIGKILL);
    return 0;
}

static int pause_child(lua_State *L) {
    link_signal(link_check(L, 1), lua_toboolean(L, 2) ? SIGSTOP : SIGCONT);
    return 0;
}

static int close_link(lua_State *L) {
    int status = link_close(link_check(L, 1));
    if (WIFEXITED(status)) {
        lua_pushinteger(L, WEXITSTATUS(status));
        return 1;
    }
    lua_pushinteger(L, WTERMSIG(status));
    lua_pushstring(L, strsignal(WTERMSIG(status)));
    return 2;
}

static int wait_for_input(lua_State *L) {
    struct pollfd sockets[MOST_LINKS];
    lua_Integer count = luaL_len(L, 1);
    luaL_argcheck(L, count <= MOST_LINKS, 1, "too many links");
    for (lua_Integer i = 0; i < count; i++) {
        lua_geti(L, 1, i + 1);
        const Link *link = link_check(L, -1);
        sockets[i] = (struct pollfd){.fd = link->own.socket, .events = POLLIN};
        lua_pop(L, 1);
    }
    poll(sockets, (nfds_t)count, (int)ceil(luaL_checknumber(L, 2) * 1e3));
    return 0;
}

void link_extend(lua_State *L) {
    static const luaL_Reg methods[] = {{"write", write_text}, {"read", read_text},
                                       {"offer", offer},      {"adopt", adopt},
                                       {"hang_up", hang_up},  {"has_ended", has_ended},
                                       {"kill", kill_child},  {"pause", pause_child},
                                       {"close", close_link}, {"__gc", close_link},
                                       {NULL, NULL}};
    luaL_newmetatable(L, LINK_TYPE);
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
    lua_pushcfunction(L, wait_for_input);
    lua_setfield(L, -2, "wait_for_input");
}
