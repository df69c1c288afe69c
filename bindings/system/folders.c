#include "bindings/system/folders.h"

#include <string.h>
#include <sys/stat.h>

void folders_make_above(char *path, size_t known) {
    for (char *slash = path + known; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}
