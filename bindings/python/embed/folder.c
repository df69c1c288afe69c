#include "bindings/python/embed/folder.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

/* Static, because a process has one working folder. Both are -1 until Python first changes it. */
static struct {
    int of_runner, of_python;
    bool has_changed; /* since folder_enter */
} folders = {-1, -1, false};

static int open_working_folder(void) {
    return open(".", O_PATH | O_CLOEXEC);
}

static void change_to(int folder) {
    if (folder >= 0 && fchdir(folder) != 0)
        perror("gpubench: cannot change the working folder");
}

void folder_will_change(void) {
    if (folders.of_runner < 0)
        folders.of_runner = open_working_folder();
    folders.has_changed = true;
}

void folder_enter(void) {
    change_to(folders.of_python);
}

void folder_leave(void) {
    if (folders.has_changed) {
        if (folders.of_python >= 0)
            close(folders.of_python);
        folders.of_python = open_working_folder();
        folders.has_changed = false;
    }
    change_to(folders.of_runner);
}
