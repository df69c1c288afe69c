#include "bindings/system/lua/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

/* The coarsest file systems keep times to two seconds, and a second edit may hide within them. */
enum { SETTLED_AFTER_S = 2, CHUNK_BYTES = 1 << 16 };

static bool hash_contents(int descriptor, XXH64_hash_t *hash) {
    char chunk[CHUNK_BYTES];
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset(&state);
    ssize_t got = 0;
    while ((got = TEMP_FAILURE_RETRY(read(descriptor, chunk, sizeof chunk))) > 0)
        XXH3_64bits_update(&state, chunk, (size_t)got);
    *hash = XXH3_64bits_digest(&state);
    return got == 0;
}

static int hash_file(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return luaL_fileresult(L, false, path);
    XXH64_hash_t hash = 0;
    bool whole = hash_contents(descriptor, &hash);
    close(descriptor);
    if (!whole)
        return luaL_fileresult(L, false, path);
    char digits[17];
    snprintf(digits, sizeof digits, "%016llx", (unsigned long long)hash);
    lua_pushstring(L, digits);
    return 1;
}

static int stamp(lua_State *L) {
    struct stat facts;
    if (stat(luaL_checkstring(L, 1), &facts) != 0 ||
        time(NULL) - facts.st_ctim.tv_sec <= SETTLED_AFTER_S)
        return 0;
    lua_pushfstring(L, "%I %I %I %I.%I", (lua_Integer)facts.st_dev, (lua_Integer)facts.st_ino,
                    (lua_Integer)facts.st_size, (lua_Integer)facts.st_ctim.tv_sec,
                    (lua_Integer)facts.st_ctim.tv_nsec);
    return 1;
}

int digest_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"file", hash_file}, {"stamp", stamp}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
