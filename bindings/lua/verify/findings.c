#include "bindings/lua/verify/findings.h"

#include <float.h>
#include <lauxlib.h>

#define HASHES "gpubench.hashes"

static Findings findings;
static bool following;
static lua_Integer samplings; /* in this call of the check */

void findings_forget(lua_State *L) {
    findings = (Findings){0};
    following = false;
    lua_pushnil(L);
    lua_setfield(L, LUA_REGISTRYINDEX, HASHES);
}

void findings_begin_check(void) {
    following = true;
    samplings = 0;
    findings.count = 0;
}

void findings_note(Region origin, Element element, const Mismatches *found) {
    if (!following)
        return;
    findings.wrong = origin;
    findings.element = element;
    findings.count = found->count;
    findings.first = found->first;
    if (found->count > 0)
        return;
    findings.compared = true;
    findings.max_abs = fmax(findings.max_abs, found->max_abs);
    findings.max_rel = fmax(findings.max_rel, fmin(found->max_rel, DBL_MAX));
}

unsigned *findings_hashes(lua_State *L, size_t count, bool *are_new) {
    if (!following)
        return NULL;
    size_t bytes = (count / FINDINGS_BLOCK + 1) * sizeof(unsigned);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, HASHES);
    lua_rawgeti(L, -1, ++samplings);
    *are_new = lua_rawlen(L, -1) != bytes;
    if (*are_new) {
        lua_pop(L, 1);
        lua_newuserdatauv(L, bytes, 0);
    }
    unsigned *hashes = lua_touserdata(L, -1);
    lua_rawseti(L, -2, samplings);
    lua_pop(L, 1);
    return hashes;
}

const Findings *findings_so_far(void) {
    return &findings;
}
