#include "runner/modules/process.h"

#include "bindings/base/clock.h"
#include "bindings/base/preparing.h"
#include "bindings/sources/cache/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LINK_TYPE "gpubench.link"

enum { PARENT_SOCKET = 3, MOST_LINKS = 256, MOST_WORDS = 32, CHUNK = 1 << 16, EXIT_NO_EXEC = 127 };

/* One end of a socket; `pid` is the child at the other end, or 0 for a parent or a reaped child. */
typedef struct {
    int socket;
    pid_t pid;
} Link;

static volatile sig_atomic_t caught_signal, continued;

static Link *push_link(lua_State *L) {
    Link *link = lua_newuserdatauv(L, sizeof *link, 0);
    *link = (Link){.socket = -1};
    luaL_setmetatable(L, LINK_TYPE);
    return link;
}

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

/* The child leaves the terminal's process group and ignores SIGTERM, so that an interruption is
 * the parent's to handle and never looks like a crash. It dies with the parent. */
static void become_child(pid_t parent, int socket, const Command *command) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_NO_EXEC);
    setpgid(0, 0);
    signal(SIGTERM, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);
    dup2(command->output, STDOUT_FILENO);
    dup2(socket, PARENT_SOCKET);
    fcntl(PARENT_SOCKET, F_SETFD, 0);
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
    Link *link = push_link(L);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return luaL_fileresult(L, false, NULL);
    link->socket = ends[0];
    pid_t parent = getpid(), pid = fork();
    if (pid == 0)
        become_child(parent, ends[1], &command);
    close(ends[1]);
    if (pid < 0)
        return luaL_fileresult(L, false, NULL);
    link->pid = pid;
    return 1;
}

/* A build can be announced from another thread, and two messages must not mix. */
static bool send_whole(int socket, const char *text, size_t left) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    while (left > 0) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(socket, text, left, MSG_NOSIGNAL));
        if (sent < 0)
            break;
        text += sent;
        left -= (size_t)sent;
    }
    pthread_mutex_unlock(&lock);
    return left == 0;
}

/* For the messages that Lua cannot send, as it is in the middle of a call. */
static void announce(const char *kind, const char *what) {
    enum { LONGEST = 200 };
    char line[4 * LONGEST + 64];
    int length = sprintf(line, "{kind='%s',body='", kind);
    for (size_t i = 0; what && what[i] && i < LONGEST; i++)
        length += sprintf(line + length, "\\%03u", (unsigned char)what[i]);
    length += sprintf(line + length, "'},\n");
    send_whole(PARENT_SOCKET, line, (size_t)length);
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
    fcntl(PARENT_SOCKET, F_SETFD, FD_CLOEXEC);
    dup2(STDERR_FILENO, STDOUT_FILENO); /* a launcher keeps its output to itself */
    /* After the exec of /proc/self/exe, ps and nvidia-smi would show "exe". */
    prctl(PR_SET_NAME, "gpubench-worker");
    preparing_listen(announce_preparing);
    cache_listen(announce_compiling);
    push_link(L)->socket = PARENT_SOCKET;
    return 1;
}

static int link_write(lua_State *L) {
    const Link *link = luaL_checkudata(L, 1, LINK_TYPE);
    size_t length = 0;
    const char *text = luaL_checklstring(L, 2, &length);
    return luaL_fileresult(L, send_whole(link->socket, text, length), NULL);
}

static int link_read(lua_State *L) {
    const Link *link = luaL_checkudata(L, 1, LINK_TYPE);
    int flags = lua_toboolean(L, 2) ? 0 : MSG_DONTWAIT;
    char bytes[CHUNK];
    ssize_t count = recv(link->socket, bytes, sizeof bytes, flags);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        return 0;
    lua_pushlstring(L, bytes, count > 0 ? (size_t)count : 0);
    return 1;
}

static int link_hang_up(lua_State *L) {
    const Link *link = luaL_checkudata(L, 1, LINK_TYPE);
    shutdown(link->socket, SHUT_WR);
    return 0;
}

/* Leaves the child unreaped, so that its process group's number cannot yet be anyone else's. */
static int link_has_ended(lua_State *L) {
    const Link *link = luaL_checkudata(L, 1, LINK_TYPE);
    siginfo_t info = {0};
    bool running = link->pid > 0 &&
                   waitid(P_PID, (id_t)link->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
                   info.si_pid != link->pid;
    lua_pushboolean(L, !running);
    return 1;
}

static int link_kill(lua_State *L) {
    const Link *link = luaL_checkudata(L, 1, LINK_TYPE);
    if (link->pid > 0) {
        kill(link->pid, SIGKILL);
        kill(-link->pid, SIGKILL);
    }
    return 0;
}

static int link_pause(lua_State *L) {
    const Link *link = luaL_checkudata(L, 1, LINK_TYPE);
    int number = lua_toboolean(L, 2) ? SIGSTOP : SIGCONT;
    if (link->pid > 0) {
        kill(link->pid, number);
        kill(-link->pid, number);
    }
    return 0;
}

static int link_close(lua_State *L) {
    Link *link = luaL_checkudata(L, 1, LINK_TYPE);
    int status = SIGKILL;
    link_kill(L);
    if (link->pid > 0)
        waitpid(link->pid, &status, WNOHANG);
    if (link->socket >= 0)
        close(link->socket);
    *link = (Link){.socket = -1};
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
        const Link *link = luaL_checkudata(L, -1, LINK_TYPE);
        sockets[i] = (struct pollfd){.fd = link->socket, .events = POLLIN};
        lua_pop(L, 1);
    }
    poll(sockets, (nfds_t)count, (int)ceil(luaL_checknumber(L, 2) * 1e3));
    return 0;
}

static void note_signal(int number) {
    if (!caught_signal)
        caught_signal = number;
}

static int catch_signals(lua_State *L) {
    (void)L;
    struct sigaction note = {.sa_handler = note_signal, .sa_flags = SA_RESTART}, before;
    sigaction(SIGINT, &note, NULL);
    sigaction(SIGTERM, &note, NULL);
    sigaction(SIGHUP, NULL, &before);
    if (before.sa_handler != SIG_IGN) /* as it is under nohup */
        sigaction(SIGHUP, &note, NULL);
    /* A closed pipe and a file size limit are then plain write errors. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return 0;
}

static int interruption(lua_State *L) {
    if (!caught_signal)
        return 0;
    lua_pushinteger(L, caught_signal);
    return 1;
}

static void note_continuation(int number) {
    (void)number;
    continued++;
}

static int continuations(lua_State *L) {
    static bool counting;
    if (!counting)
        sigaction(SIGCONT,
                  &(struct sigaction){.sa_handler = note_continuation, .sa_flags = SA_RESTART},
                  NULL);
    counting = true;
    lua_pushinteger(L, continued);
    return 1;
}

static int cores(lua_State *L) {
    cpu_set_t allowed;
    bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    lua_pushinteger(L, is_known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN));
    return 1;
}

static int give_way(lua_State *L) {
    (void)L;
    setpriority(PRIO_PROCESS, 0, PRIO_MAX - 1);
    return 0;
}

static int now(lua_State *L) {
    lua_pushnumber(L, clock_now());
    return 1;
}

typedef struct {
    long long used, most, reserve;
    bool refused;
} Heap;

enum { HEAP_RESERVE = 16 << 20 };

static Heap lua_heap;

static void *allocate_within(void *context, void *block, size_t old_size, size_t size) {
    Heap *heap = context;
    long long growth = (long long)size - (long long)(block ? old_size : 0);
    if (size == 0) {
        free(block);
        heap->used += growth;
        return NULL;
    }
    if (growth > 0 && growth > heap->most - heap->used) {
        heap->refused = true;
        return NULL;
    }
    void *moved = realloc(block, size);
    if (moved)
        heap->used += growth;
    return moved;
}

static int limit_heap(lua_State *L) {
    lua_heap =
        (Heap){lua_gc(L, LUA_GCCOUNT) * 1024LL, luaL_checkinteger(L, 1), HEAP_RESERVE, false};
    lua_setallocf(L, allocate_within, &lua_heap);
    return 0;
}

static int heap_was_full(lua_State *L) {
    if (lua_heap.refused) {
        lua_heap.most += lua_heap.reserve;
        lua_heap.reserve = 0;
    }
    lua_pushboolean(L, lua_heap.refused);
    return 1;
}

int process_open(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"write", link_write},         {"read", link_read},   {"hang_up", link_hang_up},
        {"has_ended", link_has_ended}, {"kill", link_kill},   {"close", link_close},
        {"__gc", link_close},          {"pause", link_pause}, {NULL, NULL}};
    static const luaL_Reg functions[] = {{"spawn", spawn},
                                         {"parent", parent},
                                         {"wait_for_input", wait_for_input},
                                         {"now", now},
                                         {"cores", cores},
                                         {"give_way", give_way},
                                         {"continuations", continuations},
                                         {"limit_heap", limit_heap},
                                         {"catch_signals", catch_signals},
                                         {"interruption", interruption},
                                         {"heap_was_full", heap_was_full},
                                         {NULL, NULL}};
    /* Inherited as ignored, it would throw the children's exit statuses away. */
    signal(SIGCHLD, SIG_DFL);
    /* If a standard stream was closed, a journal or a socket would take its number. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    }
    luaL_newmetatable(L, LINK_TYPE);
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    luaL_newlib(L, functions);
    return 1;
}
