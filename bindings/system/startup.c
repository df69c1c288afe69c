#include "bindings/system/startup.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

void startup_repair_process(void) {
    /* While SIGCHLD is ignored, the kernel throws the children's exit statuses away. */
    signal(SIGCHLD, SIG_DFL);
    /* If a standard stream stayed closed, a journal or a socket would take its number. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    }
}
