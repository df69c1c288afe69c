#include "bindings/system/child.h"

#include "bindings/system/program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define OWN_PROGRAM "/proc/self/exe"

enum { LIFELINE = CHILD_PARENT_SOCKET + 1 };

/* Whether this process is a child of the supervisor, and so gpubench's own to change. */
static bool is_child;

/* Asks the kernel to send SIGKILL to the child's process group when the lifeline becomes readable,
 * which happens only when the supervisor has gone. That ends compilers and stopped processes too.
 */
static void arm_lifeline(int lifeline, pid_t group) {
    fcntl(lifeline, F_SETFL, O_ASYNC);
    fcntl(lifeline, F_SETSIG, SIGKILL);
    fcntl(lifeline, F_SETOWN, -group);
}

/* The program leads its own group, so that Ctrl-C is the supervisor's to handle. */
static int start_linked(Link *link, Invocation program, int output) {
    LinkEnd far;
    if (!link_connect(link, &far))
        return errno;
    const int descriptors[] = {PROGRAM_DEV_NULL, output, STDERR_FILENO, far.socket, far.lifeline};
    memcpy(program.descriptors, descriptors, sizeof descriptors);
    program.descriptor_count = LIFELINE + 1;
    program.leads_group = true;
    int error = program_start(&program, &link->pid);
    if (!error)
        arm_lifeline(far.lifeline, link->pid);
    link_close_end(&far);
    return error;
}

static size_t count_words(char *const *words) {
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

static bool is_replaced(const char *variable, char *const *settings) {
    size_t length = strcspn(variable, "=") + 1;
    while (*settings && strncmp(*settings, variable, length) != 0)
        settings++;
    return *settings != NULL;
}

/* This process's environment with `settings` applied. The caller frees the list, not its strings.
 */
static char **environment_with(char *const *settings) {
    size_t count = count_words(settings);
    char **all = calloc(count + count_words(environ) + 1, sizeof *all);
    if (!all)
        return NULL;
    memcpy(all, settings, count * sizeof *all);
    for (char **variable = environ; *variable; variable++) {
        if (!is_replaced(*variable, settings))
            all[count++] = *variable;
    }
    return all;
}

static int start_launched(Link *link, const char *argument, const Launcher *launcher) {
    char own_path[PATH_MAX], *arguments[LAUNCHER_MOST_WORDS + 3] = {0};
    if (!realpath(OWN_PROGRAM, own_path) || fcntl(launcher->output, F_SETFL, O_APPEND) != 0)
        return errno;
    size_t count = count_words(launcher->words);
    memcpy(arguments, launcher->words, count * sizeof *arguments);
    arguments[count] = own_path;
    arguments[count + 1] = (char *)argument;
    char **environment = environment_with(launcher->settings);
    if (!environment)
        return ENOMEM;
    Invocation program = {.path = arguments[0], .arguments = arguments, .environment = environment};
    int error = start_linked(link, program, launcher->output);
    free(environment);
    return error;
}

int child_start(Link *link, const char *argument, const Launcher *launcher) {
    if (launcher)
        return start_launched(link, argument, launcher);
    char *arguments[] = {program_invocation_name, (char *)argument, NULL};
    return start_linked(link, (Invocation){.path = OWN_PROGRAM, .arguments = arguments},
                        STDERR_FILENO);
}

/* They do inherit the lifeline, so that it still ends them after the child itself has died. */
static void hide_socket_from_programs(void) {
    fcntl(CHILD_PARENT_SOCKET, F_SETFD, FD_CLOEXEC);
}

bool child_begin(void) {
    int type = 0;
    socklen_t size = sizeof type;
    if (getsockopt(CHILD_PARENT_SOCKET, SOL_SOCKET, SO_TYPE, &type, &size) != 0)
        return false;
    hide_socket_from_programs();
    dup2(STDERR_FILENO, STDOUT_FILENO); /* a launcher's stdout is for its own report only */
    /* It is blocked already, but a shell that a script starts would unblock it. */
    signal(SIGTTOU, SIG_IGN);
    /* After the exec of /proc/self/exe, ps and nvidia-smi would show "exe". */
    prctl(PR_SET_NAME, "gpubench-worker");
    is_child = true;
    return true;
}

void child_unbuffer_stdout(void) {
    if (is_child)
        setvbuf(stdout, NULL, _IONBF, 0);
}

/* The inherited link still holds its two numbers, so the offer has neither. */
void child_take_offer(LinkEnd offer) {
    setpgid(0, 0);
    dup2(offer.socket, CHILD_PARENT_SOCKET);
    dup2(offer.lifeline, LIFELINE);
    link_close_end(&offer);
    arm_lifeline(LIFELINE, getpid());
    hide_socket_from_programs();
}
