#include "bindings/system/lua/member.h"

#include <errno.h>
#include <lauxlib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

enum { FROM = 1, MEMBER = 2, CHUNK_BYTES = 1 << 16 };

/* It begins with a luaL_Stream, so Lua's io functions accept it as a file. */
typedef struct {
    luaL_Stream stream;
    const char *bytes; /* of the archive, or NULL where that is read from `descriptor` */
    int descriptor;
    size_t offset, stored_left, left;
    bool is_deflated;
    uLong crc, wanted_crc;
    z_stream inflater;
    unsigned char chunk[CHUNK_BYTES];
} Member;

/* Gives how many stored bytes it took, or 0 after an error or at their end. */
static size_t take(Member *member, unsigned char *into, size_t most) {
    ssize_t got = (ssize_t)(most < member->stored_left ? most : member->stored_left);
    if (member->bytes)
        memcpy(into, member->bytes + member->offset, (size_t)got);
    else
        got = pread(member->descriptor, into, (size_t)got, (off_t)member->offset);
    if (got <= 0)
        return 0;
    member->offset += (size_t)got;
    member->stored_left -= (size_t)got;
    return (size_t)got;
}

static size_t take_inflated(Member *member, unsigned char *into, size_t most) {
    z_stream *inflater = &member->inflater;
    inflater->next_out = into;
    inflater->avail_out = (uInt)most;
    for (int result = Z_OK; result == Z_OK && inflater->avail_out > 0;) {
        if (inflater->avail_in == 0) {
            inflater->next_in = member->chunk;
            inflater->avail_in = (uInt)take(member, member->chunk, sizeof member->chunk);
        }
        result = inflate(inflater, Z_NO_FLUSH);
    }
    return most - inflater->avail_out;
}

/* The last bytes are given only if the checksum of all is right. */
static ssize_t read_member(void *cookie, char *into, size_t most) {
    Member *member = cookie;
    if (member->left == 0)
        return 0;
    most = most < member->left ? most : member->left;
    most = most < CHUNK_BYTES ? most : CHUNK_BYTES;
    errno = EBADMSG; /* unless the system has a reason of its own */
    size_t got = (member->is_deflated ? take_inflated : take)(member, (unsigned char *)into, most);
    member->crc = crc32(member->crc, (const Bytef *)into, (uInt)got);
    if (got == 0 || (got == member->left && member->crc != member->wanted_crc))
        return -1;
    member->left -= got;
    return (ssize_t)got;
}

static int close_member(lua_State *L) {
    Member *member = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    inflateEnd(&member->inflater);
    return luaL_fileresult(L, fclose(member->stream.f) == 0, NULL);
}

static size_t number_at(lua_State *L, const char *key) {
    lua_getfield(L, MEMBER, key);
    lua_Integer value = luaL_checkinteger(L, -1);
    luaL_argcheck(L, value >= 0, MEMBER, key);
    lua_pop(L, 1);
    return (size_t)value;
}

int member_open(lua_State *L) {
    enum { RAW_DEFLATE = -MAX_WBITS };
    Member *member = lua_newuserdatauv(L, sizeof *member, 1);
    memset(member, 0, sizeof *member);
    luaL_setmetatable(L, LUA_FILEHANDLE);
    lua_pushvalue(L, FROM);
    lua_setiuservalue(L, -2, 1);
    member->offset = number_at(L, "offset");
    member->stored_left = number_at(L, "stored_size");
    member->left = number_at(L, "size");
    member->wanted_crc = number_at(L, "crc");
    member->is_deflated = number_at(L, "method") == Z_DEFLATED;
    if (lua_type(L, FROM) == LUA_TSTRING) {
        luaL_argcheck(L, member->offset + member->stored_left <= lua_rawlen(L, FROM), FROM,
                      "too short");
        member->bytes = lua_tostring(L, FROM);
    } else {
        member->descriptor = fileno(((luaL_Stream *)luaL_checkudata(L, FROM, LUA_FILEHANDLE))->f);
    }
    if (inflateInit2(&member->inflater, RAW_DEFLATE) == Z_OK)
        member->stream.f = fopencookie(member, "r", (cookie_io_functions_t){.read = read_member});
    if (!member->stream.f) {
        inflateEnd(&member->inflater);
        return luaL_error(L, "out of host memory");
    }
    member->stream.closef = close_member;
    return 1;
}
