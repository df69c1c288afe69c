#include "runner/modules/link.h"

#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LINK_TYPE "gpubench.link"

enum { MOST_LINKS = 256, CHUNK = 1 << 16 };

Link *link_push(lua_State *L) {
    Link *link = lua_newuserdatauv(L, sizeof *link, 0);
    *link = (Link){.own = {-1, -1}};
    luaL_setmetatable(L, LINK_TYPE);
    return link;
}

Link *link_check(lua_State *L, int index) {
    return luaL_checkudata(L, index, LINK_TYPE);
}

void link_close_end(LinkEnd *end) {
    if (end->socket >= 0)
        close(end->socket);
    if (end->lifeline >= 0)
        close(end->lifeline);
    *end = (LinkEnd){-1, -1};
}

bool link_connect(Link *link, LinkEnd *far) {
    int sockets[2], lifeline[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return false;
    link->own.socket = sockets[0];
    if (pipe2(lifeline, O_CLOEXEC) != 0) {
        close(sockets[1]);
        return false;
    }
    link->own.lifeline = lifeline[1];
    *far = (LinkEnd){sockets[1], lifeline[0]};
    return true;
}

/* A build can be announced from another thread, and two messages must not mix. */
bool link_send(int socket, const char *text, size_t length) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    while (length > 0) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(socket, text, length, MSG_NOSIGNAL));
        if (sent < 0)
            break;
        text += sent;
        length -= (size_t)sent;
    }
    pthread_mutex_unlock(&lock);
    return length == 0;
}

static int link_write(lua_State *L) {
    const Link *link = link_check(L, 1);
    size_t length = 0;
    const char *text = luaL_checklstring(L, 2, &length);
    return luaL_fileresult(L, link_send(link->own.socket, text, length), NULL);
}

typedef union {
    char bytes[CMSG_SPACE(sizeof(LinkEnd))];
    struct cmsghdr header;
} Attachment;

static struct msghdr message_of(struct iovec *text, Attachment *attachment) {
    return (struct msghdr){.msg_iov = text,
                           .msg_iovlen = 1,
                           .msg_control = attachment,
                           .msg_controllen = sizeof *attachment};
}

static int link_read(lua_State *L) {
    Link *link = link_check(L, 1);
    int flags = MSG_CMSG_CLOEXEC | (lua_toboolean(L, 2) ? 0 : MSG_DONTWAIT);
    char bytes[CHUNK];
    Attachment attachment = {0};
    struct iovec text = {bytes, sizeof bytes};
    struct msghdr message = message_of(&text, &attachment);
    ssize_t count = recvmsg(link->own.socket, &message, flags);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        return 0;
    if (attachment.header.cmsg_len == CMSG_LEN(sizeof link->offer)) {
        memcpy(&link->offer, CMSG_DATA(&attachment.header), sizeof link->offer);
        link->has_offer = true;
    }
    lua_pushlstring(L, bytes, count > 0 ? (size_t)count : 0);
    return 1;
}

/* Descriptors travel only with some text, and a space before a message changes nothing. */
static int link_offer(lua_State *L) {
    const Link *link = link_check(L, 1);
    LinkEnd far;
    if (!link_connect(link_push(L), &far))
        return luaL_fileresult(L, false, NULL);
    Attachment attachment = {0};
    attachment.header.cmsg_len = CMSG_LEN(sizeof far);
    attachment.header.cmsg_level = SOL_SOCKET;
    attachment.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&attachment.header), &far, sizeof far);
    struct iovec text = {" ", 1};
    struct msghdr message = message_of(&text, &attachment);
    bool sent = sendmsg(link->own.socket, &message, MSG_NOSIGNAL) == 1;
    link_close_end(&far);
    return sent ? 1 : luaL_fileresult(L, false, NULL);
}

static int link_adopt(lua_State *L) {
    Link *link = link_check(L, 1);
    pid_t pid = (pid_t)luaL_checkinteger(L, 2);
    bool is_child = waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
    link->pid = is_child ? pid : 0;
    lua_pushboolean(L, is_child);
    return 1;
}

static int link_hang_up(lua_State *L) {
    const Link *link = link_check(L, 1);
    shutdown(link->own.socket, SHUT_WR);
    return 0;
}

/* Leaves the child unreaped, so that its process group's number cannot yet be anyone else's. */
static int link_has_ended(lua_State *L) {
    const Link *link = link_check(L, 1);
    siginfo_t info = {0};
    bool running = link->own.socket >= 0; /* for a fork that is not adopted yet */
    if (link->pid > 0)
        running = waitid(P_PID, (id_t)link->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
                  info.si_pid != link->pid;
    lua_pushboolean(L, !running);
    return 1;
}

static int link_kill(lua_State *L) {
    const Link *link = link_check(L, 1);
    if (link->pid > 0) {
        kill(link->pid, SIGKILL);
        kill(-link->pid, SIGKILL);
    }
    return 0;
}

static int link_pause(lua_State *L) {
    const Link *link = link_check(L, 1);
    int number = lua_toboolean(L, 2) ? SIGSTOP : SIGCONT;
    if (link->pid > 0) {
        kill(link->pid, number);
        kill(-link->pid, number);
    }
    return 0;
}

static int link_close(lua_State *L) {
    Link *link = link_check(L, 1);
    int status = SIGKILL;
    link_kill(L);
    if (link->pid > 0)
        waitpid(link->pid, &status, WNOHANG);
    link_close_end(&link->own);
    link->pid = 0;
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
    static const luaL_Reg methods[] = {{"write", link_write},
                                       {"read", link_read},
                                       {"offer", link_offer},
                                       {"adopt", link_adopt},
                                       {"hang_up", link_hang_up},
                                       {"has_ended", link_has_ended},
                                       {"kill", link_kill},
                                       {"pause", link_pause},
                                       {"close", link_close},
                                       {"__gc", link_close},
                                       {NULL, NULL}};
    luaL_newmetatable(L, LINK_TYPE);
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
    lua_pushcfunction(L, wait_for_input);
    lua_setfield(L, -2, "wait_for_input");
}
