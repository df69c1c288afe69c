#include "bindings/python/embed/folder.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static int runners = -1, pythons = -1;
static bool has_changed;

static int open_working_folder(void) {
    return open(".", O_PATH | O_CLOEXEC);
}

static void change_to(int folder) {
    if (folder >= 0 && fchdir(folder) != 0)
        perror("gpubench: cannot change the working folder");
}

void folder_will_change(void) {
    if (runners < 0)
        runners = open_working_folder();
    has_changed = true;
}

void folder_enter(void) {
    change_to(pythons);
}

void folder_leave(void) {
    if (has_changed) {
        if (pythons >= 0)
            close(pythons);
        pythons = open_working_folder();
        has_changed = false;
    }
    change_to(runners);
}
