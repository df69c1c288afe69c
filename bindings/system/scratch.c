#include "bindings/system/scratch.h"

#include "bindings/system/folders.h"
#include "bindings/system/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* A worker that runs out of time is killed with its whole process group, and cannot clean up. So a
 * shell outside that group waits for its input to end, and then removes the folder. It tries twice,
 * since a dying compiler may still be adding files. */
#define REMOVER "read -r line; rm -rf -- \"$0\" || { sleep 1; rm -rf -- \"$0\"; }"

static int start_remover(Scratch *scratch) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    Invocation remover = {.path = "/bin/sh",
                          .arguments = (char *[]){"sh", "-c", REMOVER, scratch->path, NULL},
                          .environment = (char *[]){"PATH=/usr/bin:/bin", NULL},
                          .descriptors = {ends[1], PROGRAM_DEV_NULL, PROGRAM_DEV_NULL},
                          .descriptor_count = 3,
                          .leads_group = true};
    int error = program_start(&remover, &scratch->remover);
    close(ends[1]);
    if (error)
        close(ends[0]);
    scratch->socket = ends[0];
    return error;
}

/* nvcc passes paths through a shell and through lists with commas, and GCC splits one at a space.
 * So a folder with such characters in its path is reached through /proc. */
static Status make_path_plain(Scratch *scratch) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-";
    if (!scratch->path[strspn(scratch->path, plain)])
        return STATUS_OK;
    char process[PATH_MAX];
    scratch->folder = open(scratch->path, O_PATH | O_CLOEXEC);
    if (scratch->folder < 0 || !realpath("/proc/self", process))
        return status_failed("cannot open %s: %m", scratch->path);
    snprintf(scratch->path, sizeof scratch->path, "%.64s/fd/%d", process, scratch->folder);
    return STATUS_OK;
}

Status scratch_open(Scratch *scratch) {
    *scratch = (Scratch){.folder = -1};
    const char *given = getenv("TMPDIR"), *parent = given && given[0] ? given : "/tmp";
    char real[PATH_MAX];
    bool made = realpath(parent, real) &&
                snprintf(scratch->path, sizeof scratch->path, "%s/gpubench-XXXXXX", real) > 0 &&
                mkdtemp(scratch->path);
    if (!made)
        return status_failed("cannot make a temporary folder in %s: %m", parent);
    int error = start_remover(scratch);
    if (!error)
        return make_path_plain(scratch);
    rmdir(scratch->path);
    *scratch = (Scratch){0};
    return status_failed("cannot start /bin/sh: %s", strerror(error));
}

void scratch_close(Scratch *scratch) {
    if (!scratch->remover)
        return;
    if (scratch->folder >= 0)
        close(scratch->folder);
    shutdown(scratch->socket, SHUT_WR); /* a forked child may hold a copy of the descriptor */
    close(scratch->socket);
    program_wait(scratch->remover, NULL);
    *scratch = (Scratch){0};
}

/* Static, because what lies there must outlast any lua_State: a loaded library is never unloaded.
 */
Status scratch_of_process(const Scratch **scratch) {
    static Scratch own;
    *scratch = &own;
    return own.remover ? STATUS_OK : scratch_open(&own);
}

static Status path_of(const Scratch *scratch, const char *name, char path[PATH_MAX]) {
    bool fits = snprintf(path, PATH_MAX, "%s/%s", scratch->path, name) < PATH_MAX;
    return fits ? STATUS_OK : status_failed("the name %s is too long", name);
}

Status scratch_write(const Scratch *scratch, const char *name, const char *text, size_t size) {
    char path[PATH_MAX];
    TRY(path_of(scratch, name, path));
    folders_make_above(path, strlen(scratch->path));
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(text, 1, size, file) == size;
    bool closed = file && fclose(file) == 0;
    return written && closed ? STATUS_OK : status_failed("cannot write %s: %m", path);
}

Status scratch_read(const Scratch *scratch, const char *name, char **bytes, size_t *size) {
    char path[PATH_MAX];
    TRY(path_of(scratch, name, path));
    FILE *file = fopen(path, "re");
    struct stat facts;
    *size = file && fstat(fileno(file), &facts) == 0 ? (size_t)facts.st_size : 0;
    *bytes = file ? calloc(*size + 1, 1) : NULL;
    bool whole = *bytes && fread(*bytes, 1, *size, file) == *size;
    Status status = whole ? STATUS_OK : status_failed("cannot read %s: %m", path);
    if (file)
        fclose(file);
    return status;
}
