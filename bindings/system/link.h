/* The link between the supervisor and one child: a socket for their messages, and the child's
 * process. Where a function returns false, errno says why. */
#ifndef GPUBENCH_SYSTEM_LINK_H
#define GPUBENCH_SYSTEM_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct {
    int socket;
    int lifeline; /* a pipe whose closing kills the child's process group; nothing is written */
} LinkEnd;

typedef struct {
    LinkEnd own;
    pid_t pid; /* of the child at the other end; 0 if a parent is there, or the child was reaped */
    bool has_offer;
    LinkEnd offer; /* the far end of another link, which arrived over this one */
} Link;

#define LINK_CLOSED ((Link){.own = {-1, -1}})

/* Opens a closed link, and gives the end for its child. */
bool link_connect(Link *link, LinkEnd *far);
void link_close_end(LinkEnd *end);

/* Sends the whole text. Any thread may call it. */
bool link_send(int socket, const char *text, size_t length);

/* How many bytes it read, which may be none; or -1 when the other end has gone. */
ssize_t link_receive(Link *link, char *bytes, size_t room, bool wait);

/* Opens the closed link `fresh`, and sends its far end over `link`, for a fork to take. */
bool link_offer(const Link *link, Link *fresh);

/* Records which process took an offered link. False unless that is a child of this process. */
bool link_adopt(Link *link, pid_t pid);

/* Tells the other end that nothing more will be sent. */
void link_hang_up(const Link *link);

bool link_has_ended(const Link *link);

/* Sends a signal to the child and to all that it started. */
void link_signal(const Link *link, int number);

/* Kills the child if it still runs, without waiting. Gives its status as waitpid would. */
int link_close(Link *link);

#endif
