#include "runner/modules/spawn.h"

#include "bindings/sources/cache/cache.h"
#include "bindings/system/preparing.h"
#include "runner/modules/link.h"

#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PARENT_SOCKET = 3, LIFELINE = 4, MOST_WORDS = 32, EXIT_NO_EXEC = 127 };

/* How a child starts. Each list ends with NULL. */
typedef struct {
    const char *program;
    char *argv[MOST_WORDS + 3], *environment[MOST_WORDS + 1];
    char own_path[PATH_MAX];
    int output;
} Command;

/* The table keeps the strings alive. */
static size_t read_words(lua_State *L, int table, const char *key, char **words) {
    lua_getfield(L, table, key);
    size_t count = lua_rawlen(L, -1);
    luaL_argcheck(L, count <= MOST_WORDS, table, "too many words");
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        words[i] = (char *)luaL_checkstring(L, -1);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return count;
}

static bool read_launcher(lua_State *L, int table, Command *command) {
    char *argument = command->argv[1];
    size_t count = read_words(L, table, "words", command->argv);
    read_words(L, table, "environment", command->environment);
    command->program = command->argv[0];
    command->argv[count] = command->own_path;
    command->argv[count + 1] = argument;
    lua_getfield(L, table, "output");
    command->output = fileno(((luaL_Stream *)luaL_checkudata(L, -1, LUA_FILEHANDLE))->f);
    return realpath("/proc/self/exe", command->own_path) &&
           fcntl(command->output, F_SETFL, O_APPEND) == 0;
}

/* The child leaves the terminal's process group, so that Ctrl-C is the supervisor's to handle.
 * The signal for news on the lifeline is SIGKILL, and the only news is that the supervisor has
 * gone. So the kernel ends the whole group then, compilers and stopped processes too. */
static void take_end(LinkEnd end) {
    setpgid(0, 0);
    /* Either may have the number that the other is to get. */
    LinkEnd moved = {fcntl(end.socket, F_DUPFD, LIFELINE + 1),
                     fcntl(end.lifeline, F_DUPFD, LIFELINE + 1)};
    link_close_end(&end);
    dup2(moved.socket, PARENT_SOCKET);
    dup2(moved.lifeline, LIFELINE);
    link_close_end(&moved);
    fcntl(LIFELINE, F_SETFL, O_ASYNC);
    fcntl(LIFELINE, F_SETSIG, SIGKILL);
    fcntl(LIFELINE, F_SETOWN, -getpid());
}

/* A program that the child starts keeps the lifeline, which so works after the child has died. */
static void keep_socket_from_programs(void) {
    fcntl(PARENT_SOCKET, F_SETFD, FD_CLOEXEC);
}

static void become_child(LinkEnd end, const Command *command) {
    dup2(command->output, STDOUT_FILENO);
    take_end(end);
    signal(SIGTTOU, SIG_IGN);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    for (char *const *setting = command->environment; *setting; setting++)
        putenv(*setting);
    execv(command->program, command->argv);
    _exit(EXIT_NO_EXEC);
}

static int spawn(lua_State *L) {
    Command command = {.program = "/proc/self/exe",
                       .argv = {program_invocation_name, (char *)luaL_checkstring(L, 1)},
                       .output = STDERR_FILENO};
    if (!lua_isnoneornil(L, 2) && !read_launcher(L, 2, &command))
        return luaL_fileresult(L, false, NULL);
    Link *link = link_push(L);
    LinkEnd far;
    if (!link_connect(link, &far))
        return luaL_fileresult(L, false, NULL);
    pid_t pid = fork();
    if (pid == 0)
        become_child(far, &command);
    link_close_end(&far);
    if (pid < 0)
        return luaL_fileresult(L, false, NULL);
    link->pid = pid;
    return 1;
}

/* For the messages that Lua cannot send, as it is in the middle of a call. */
static void announce(const char *kind, const char *what) {
    enum { LONGEST = 200 };
    char line[4 * LONGEST + 64];
    int length = sprintf(line, "{kind='%s',body='", kind);
    for (size_t i = 0; what && what[i] && i < LONGEST; i++)
        length += sprintf(line + length, "\\%03u", (unsigned char)what[i]);
    length += sprintf(line + length, "'},\n");
    link_send(PARENT_SOCKET, line, (size_t)length);
}

static void announce_preparing(const char *what) {
    announce(what ? "preparing" : "prepared", what);
}

static void announce_compiling(const char *arch) {
    announce("compiling", arch);
}

static int parent(lua_State *L) {
    int type = 0;
    socklen_t size = sizeof type;
    if (getsockopt(PARENT_SOCKET, SOL_SOCKET, SO_TYPE, &type, &size) != 0)
        return 0;
    keep_socket_from_programs();
    dup2(STDERR_FILENO, STDOUT_FILENO); /* a launcher keeps its output to itself */
    /* After the exec of /proc/self/exe, ps and nvidia-smi would show "exe". */
    prctl(PR_SET_NAME, "gpubench-worker");
    preparing_listen(announce_preparing);
    cache_listen(announce_compiling);
    link_push(L)->own.socket = PARENT_SOCKET;
    return 1;
}

static int answer_offer(lua_State *L) {
    Link *link = link_check(L, 1);
    luaL_argcheck(L, link->has_offer, 1, "no link was offered");
    link->has_offer = false;
    if (!lua_toboolean(L, 2)) {
        link_close_end(&link->offer);
        return 0;
    }
    take_end(link->offer);
    keep_socket_from_programs();
    lua_pushinteger(L, getpid());
    return 1;
}

static int adopt_orphans(lua_State *L) {
    prctl(PR_SET_CHILD_SUBREAPER, lua_toboolean(L, 1));
    return 0;
}

void spawn_extend(lua_State *L) {
    static const luaL_Reg functions[] = {{"spawn", spawn},
                                         {"parent", parent},
                                         {"answer_offer", answer_offer},
                                         {"adopt_orphans", adopt_orphans},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
