#include "bindings/cuda/toolkit.h"

#include "bindings/cuda/driver.h"

#include <dlfcn.h>
#include <glob.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NEWEST_MAJOR = 13, OLDEST_MAJOR = 12 };

/* In the order of the search. A place with neither is the dynamic loader's own search. */
static const struct {
    const char *variable, *pattern;
} places[] = {
    {"CUDA_HOME", ""},           {"CUDA_PATH", ""},   {"VIRTUAL_ENV", ""},
    {"CONDA_PREFIX", ""},        {NULL, NULL},        {NULL, "/usr/local/cuda"},
    {NULL, "/usr/local/cuda-*"}, {NULL, "/opt/cuda"}, {"HOME", "/.local"},
    {NULL, "/usr/local"},
};

/* `folder` is taken literally, and `pattern` as a glob. The last match has the highest version. */
static bool find_path(const char *folder, const char *pattern, char path[PATH_MAX]) {
    char whole[3 * PATH_MAX];
    size_t length = 0;
    for (; *folder && length < 2 * PATH_MAX - 2; folder++) {
        if (!strchr("/.", *folder))
            whole[length++] = '\\';
        whole[length++] = *folder;
    }
    snprintf(whole + length, sizeof whole - length, "%s", pattern);
    glob_t matches;
    bool found = glob(whole, GLOB_BRACE, NULL, &matches) == 0 &&
                 realpath(matches.gl_pathv[matches.gl_pathc - 1], path);
    globfree(&matches);
    return found;
}

static void *open_at(size_t place, const char *file, const char *package) {
    if (!places[place].pattern)
        return dlopen(file, RTLD_LAZY);
    const char *root = places[place].variable ? getenv(places[place].variable) : "";
    char pattern[512], path[PATH_MAX];
    snprintf(pattern, sizeof pattern,
             "%s/{lib/python3*/*-packages/nvidia/{%s,cu13}/lib,targets/*/lib,lib,lib64}/%s",
             places[place].pattern, package, file);
    return root && find_path(root, pattern, path) ? dlopen(path, RTLD_LAZY) : NULL;
}

static void *open_newest(const char *stem, const char *package, int newest) {
    for (size_t place = 0; place < sizeof places / sizeof *places; place++) {
        for (int major = newest; major >= OLDEST_MAJOR; major--) {
            char file[64];
            snprintf(file, sizeof file, "lib%s.so.%d", stem, major);
            void *handle = open_at(place, file, package);
            if (handle)
                return handle;
        }
    }
    return NULL;
}

/* NVRTC opens its builtins by name alone, and not every layout lets it find them. */
static void load_companion(const ToolkitLibrary *library, const char *stem) {
    char pattern[64], folder[PATH_MAX], path[PATH_MAX];
    memcpy(folder, library->path, sizeof folder);
    snprintf(pattern, sizeof pattern, "/lib%s-builtins.so.*", stem);
    if (find_path(dirname(folder), pattern, path))
        dlopen(path, RTLD_LAZY);
}

Status toolkit_load(const char *stem, const char *package, const ToolkitSymbol *symbols,
                    size_t count, ToolkitLibrary *library) {
    int driver = 0, newest = NEWEST_MAJOR;
    if (cu.DriverGetVersion && cu.DriverGetVersion(&driver) == CUDA_SUCCESS &&
        driver / 1000 < newest)
        newest = driver / 1000;
    void *handle = open_newest(stem, package, newest);
    if (!handle)
        return status_unavailable(
            "lib%s of CUDA %s was not found; install the toolkit, or set CUDA_HOME", stem,
            newest == NEWEST_MAJOR ? "12 or 13" : "12, which this driver needs,");
    struct link_map *map = NULL;
    if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0 || !realpath(map->l_name, library->path))
        return status_unavailable("the path of lib%s cannot be read", stem);
    for (size_t i = 0; i < count; i++) {
        if (!(*(void **)symbols[i].slot = dlsym(handle, symbols[i].name)))
            return status_unavailable("%s lacks %s", library->path, symbols[i].name);
    }
    load_companion(library, stem);
    library->handle = handle;
    return STATUS_OK;
}

void toolkit_find_headers(const ToolkitLibrary *library, const char *header,
                          char folder[PATH_MAX]) {
    /* Beside the library: as the toolkit, conda, the CUDA 12 wheels and Debian lay them out. */
    static const char *const layouts[] = {"../include", "../targets/*/include",
                                          "../../cuda_{runtime,cccl}/include", "../../include"};
    char beside[PATH_MAX], pattern[256];
    memcpy(beside, library->path, sizeof beside);
    const char *root = dirname(beside);
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        snprintf(pattern, sizeof pattern, "/%s/{,cccl/}%s", layouts[i], header);
        if (find_path(root, pattern, folder)) {
            folder[strlen(folder) - strlen(header) - 1] = '\0';
            return;
        }
    }
    folder[0] = '\0';
}
