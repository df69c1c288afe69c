#include "bindings/system/link.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* A build can be announced from another thread, and two messages must not mix. The lock is the
 * process's, as such a thread knows only the number of the socket. */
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

ssize_t link_receive(Link *link, char *bytes, size_t room, bool wait) {
    Attachment attachment = {0};
    struct iovec text = {bytes, room};
    struct msghdr message = message_of(&text, &attachment);
    ssize_t count =
        recvmsg(link->own.socket, &message, MSG_CMSG_CLOEXEC | (wait ? 0 : MSG_DONTWAIT));
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        return -1;
    if (attachment.header.cmsg_len == CMSG_LEN(sizeof link->offer)) {
        memcpy(&link->offer, CMSG_DATA(&attachment.header), sizeof link->offer);
        link->has_offer = true;
    }
    return count > 0 ? count : 0;
}

/* Descriptors travel only with some text, and a space before a message changes nothing. */
bool link_offer(const Link *link, Link *fresh) {
    LinkEnd far;
    if (!link_connect(fresh, &far))
        return false;
    Attachment attachment = {0};
    attachment.header.cmsg_len = CMSG_LEN(sizeof far);
    attachment.header.cmsg_level = SOL_SOCKET;
    attachment.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&attachment.header), &far, sizeof far);
    struct iovec text = {" ", 1};
    struct msghdr message = message_of(&text, &attachment);
    bool sent = sendmsg(link->own.socket, &message, MSG_NOSIGNAL) == 1;
    link_close_end(&far);
    return sent;
}

bool link_adopt(Link *link, pid_t pid) {
    bool is_child = waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
    link->pid = is_child ? pid : 0;
    return is_child;
}

void link_hang_up(const Link *link) {
    shutdown(link->own.socket, SHUT_WR);
}

/* Leaves the child unreaped, so that no other process can get its process group's number yet. */
bool link_has_ended(const Link *link) {
    siginfo_t info = {0};
    if (link->pid <= 0) /* a fork that is not adopted yet counts as running */
        return link->own.socket < 0;
    return waitid(P_PID, (id_t)link->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid == link->pid;
}

void link_signal(const Link *link, int number) {
    if (link->pid > 0) {
        kill(link->pid, number);
        kill(-link->pid, number);
    }
}

int link_close(Link *link) {
    int ending = SIGKILL;
    link_signal(link, SIGKILL);
    if (link->pid > 0)
        waitpid(link->pid, &ending, WNOHANG);
    link_close_end(&link->own);
    link->pid = 0;
    return ending;
}
