/* A Link of gpubench.process: the socket between the supervisor and a child, and the child's end.
 */
#ifndef GPUBENCH_MODULES_LINK_H
#define GPUBENCH_MODULES_LINK_H

#include <lua.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    int socket;
    int lifeline; /* a pipe whose closing kills the child's process group; nothing is written */
} LinkEnd;

typedef struct {
    LinkEnd own;
    pid_t pid; /* of the child at the other end, or 0 for a parent or a reaped child */
    bool has_offer;
    LinkEnd offer; /* the far end of another link, which arrived over this one */
} Link;

/* Pushes a closed link. */
Link *link_push(lua_State *L);
Link *link_check(lua_State *L, int index);

/* Opens a link, and gives the end for its child. On failure errno says why. */
bool link_connect(Link *link, LinkEnd *far);
void link_close_end(LinkEnd *end);

/* Sends all of it, from any thread. */
bool link_send(int socket, const char *text, size_t length);

/* Adds its functions to the module on top of the stack. */
void link_extend(lua_State *L);

#endif
