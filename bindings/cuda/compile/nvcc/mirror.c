#include "bindings/cuda/compile/nvcc/mirror.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t depth_of(const char *folder) {
    size_t depth = 0;
    for (; (folder = strchr(folder, '/')); folder++)
        depth++;
    return depth;
}

static bool append(char path[PATH_MAX], const char *more) {
    size_t length = strlen(path);
    return (size_t)snprintf(path + length, PATH_MAX - length, "%s", more) < PATH_MAX - length;
}

/* A folder that cannot be listed has no links. */
static Status link_entries(const char *folder, const char *mirror) {
    DIR *listing = opendir(folder);
    Status status = STATUS_OK;
    for (struct dirent *entry; status == STATUS_OK && listing && (entry = readdir(listing));) {
        char original[2 * PATH_MAX], link[2 * PATH_MAX];
        snprintf(original, sizeof original, "%s/%s", folder, entry->d_name);
        snprintf(link, sizeof link, "%s/%s", mirror, entry->d_name);
        bool is_reserved = strncmp(entry->d_name, MIRROR_RESERVED, strlen(MIRROR_RESERVED)) == 0;
        if (!is_reserved && symlink(original, link) != 0 && errno != EEXIST)
            status = status_failed("cannot make %s: %m", link);
    }
    if (listing)
        closedir(listing);
    return status;
}

static Status link_upwards(const char *folder, const char *innermost) {
    char original[PATH_MAX] = "", mirror[PATH_MAX] = "";
    bool fits = append(original, folder) && append(mirror, innermost);
    for (size_t level = 0; fits && level <= depth_of(folder); level++) {
        TRY(link_entries(original, mirror));
        fits = append(original, "/..") && append(mirror, "/..");
    }
    return STATUS_OK;
}

Status mirror_make(const char *path, const SourceFile *file) {
    size_t depth = 0;
    EACH_BESIDE(folder, file) {
        depth = depth_of(folder) > depth ? depth_of(folder) : depth;
    }
    char innermost[PATH_MAX];
    snprintf(innermost, sizeof innermost, "%s.top", path);
    bool made = mkdir(innermost, S_IRWXU) == 0;
    for (size_t level = 0; made && level < depth; level++)
        made = append(innermost, "/" MIRROR_RESERVED) && mkdir(innermost, S_IRWXU) == 0;
    if (!made || symlink(innermost, path) != 0)
        return status_failed("cannot make %s: %m", path);
    EACH_BESIDE(folder, file) {
        TRY(link_upwards(folder, innermost));
    }
    return STATUS_OK;
}

bool mirror_original(const char *mirror, const char **inside, char *original, size_t size) {
    const char *end = *inside;
    while (strncmp(end, "/../", 4) == 0 || strncmp(end, "/./", 3) == 0)
        end = strchr(end + 1, '/');
    /* In a message, a line number follows the name. */
    static const char *const enders[] = {"/\n", "/\n:("};
    for (size_t i = 0; *end == '/' && i < sizeof enders / sizeof *enders; i++) {
        const char *name_end = end + 1 + strcspn(end + 1, enders[i]);
        char link[2 * PATH_MAX];
        snprintf(link, sizeof link, "%s%.*s", mirror, (int)(name_end - *inside), *inside);
        ssize_t length = readlink(link, original, size - 1);
        if (length > 0) {
            original[length] = '\0';
            *inside = name_end;
            return true;
        }
    }
    return false;
}
