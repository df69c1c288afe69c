#include "bindings/cuda/compile/tools.h"

#include "bindings/cuda/compile/nvrtc/library.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG "gpubench-log"

static bool find_in(const char *folder, size_t length, const char *name, char found[PATH_MAX]) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s", (int)length, folder, name);
    return length > 0 && access(path, X_OK) == 0 && realpath(path, found);
}

bool tool_find_under(const char *folder, const char *name, char found[PATH_MAX]) {
    return folder && find_in(folder, strlen(folder), name, found);
}

bool tool_find_on_path(const char *name, char found[PATH_MAX]) {
    for (const char *at = getenv("PATH"); at && *at; at += *at == ':') {
        size_t length = strcspn(at, ":");
        if (find_in(at, length, name, found))
            return true;
        at += length;
    }
    return false;
}

static bool find_in_bin(const char *folder, const char *way, const char *name,
                        char found[PATH_MAX]) {
    char below[NAME_MAX];
    snprintf(below, sizeof below, "%sbin/%s", way, name);
    return tool_find_under(folder, below, found);
}

bool tool_find(const char *name, char found[PATH_MAX]) {
    char library[PATH_MAX];
    snprintf(library, sizeof library, "%s", nvrtc_path());
    const char *beside = library[0] ? dirname(library) : NULL;
    return find_in_bin(beside, "../../../", name, found) ||
           find_in_bin(beside, "../", name, found) ||
           find_in_bin(beside, "../../cuda_nvcc/", name, found) ||
           find_in_bin(getenv("CUDA_HOME"), "", name, found) ||
           find_in_bin(getenv("CUDA_PATH"), "", name, found) || tool_find_on_path(name, found) ||
           find_in_bin("/usr/local/cuda", "", name, found);
}

/* A compiler that runs out of room may blame anything, such as a file that it cut short itself,
 * and it has removed its files by now. */
static Status mention_full_disk(const Scratch *scratch, char **printed) {
    enum { LEAST_ROOM = 64 << 20 };
    struct statvfs disk;
    if (statvfs(scratch->path, &disk) != 0 || disk.f_blocks == 0 ||
        disk.f_bavail * disk.f_frsize >= LEAST_ROOM)
        return STATUS_OK;
    char *longer = NULL;
    if (asprintf(&longer, "%s\nTMPDIR has under 64 MiB free, so the cause may be: %s\n", *printed,
                 strerror(ENOSPC)) < 0)
        return status_no_memory();
    free(*printed);
    *printed = longer;
    return STATUS_OK;
}

Status tool_run(const Scratch *scratch, char *const *arguments, char *const *environment,
                char **printed, bool *refused) {
    const char *program = arguments[0];
    char log[PATH_MAX];
    snprintf(log, sizeof log, "%s/" LOG, scratch->path);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    int error = posix_spawn(&child, program, &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return status_unavailable("%s does not start: %s", program, strerror(error));
    int ending = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) < 0)
        return status_failed("cannot wait for %s: %m", program);
    if (WIFSIGNALED(ending))
        return status_failed("%s was ended by a signal: %s", program, strsignal(WTERMSIG(ending)));
    *refused = WEXITSTATUS(ending) != 0;
    TRY(scratch_read(scratch, LOG, printed, &(size_t){0}));
    return *refused ? mention_full_disk(scratch, printed) : STATUS_OK;
}
