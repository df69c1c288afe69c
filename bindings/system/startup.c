#include "bindings/system/startup.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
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

void startup_pin_environment(void) {
    /* These would change the precision in which a matrix product is computed. */
    unsetenv("NVIDIA_TF32_OVERRIDE");
    unsetenv("TORCH_ALLOW_TF32_CUBLAS_OVERRIDE");
    unsetenv("CUBLAS_EMULATE_SINGLE_PRECISION");
    unsetenv("CUBLAS_EMULATE_DOUBLE_PRECISION");
    /* Mesa's device-select layer would reorder Vulkan's devices, and look for a display. */
    setenv("NODEVICE_SELECT", "1", 0);
}
