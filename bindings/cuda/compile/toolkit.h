/* Finds the CUDA toolkit's libraries and headers on the machine where gpubench runs. */
#ifndef GPUBENCH_CUDA_TOOLKIT_H
#define GPUBENCH_CUDA_TOOLKIT_H

#include "bindings/base/status.h"

#include <limits.h>
#include <stddef.h>

typedef struct {
    const char *name;
    void *slot; /* a function pointer */
} ToolkitSymbol;

typedef struct {
    void *handle;
    char found_as[PATH_MAX], path[PATH_MAX]; /* before and after following links */
} ToolkitLibrary;

/* Chooses toolkits as for a driver of that version, such as 13000, whatever this machine has. */
void toolkit_assume_driver(int version);

/* Loads lib`stem`.so of the newest toolkit that the driver can run, and its symbols. `package` is
 * the folder of the library's CUDA 12 wheel. */
Status toolkit_load(const char *stem, const char *package, const ToolkitSymbol *symbols,
                    size_t count, ToolkitLibrary *library);

/* Finds the folder that has `header`, in the toolkit of `library`; "" for none. */
void toolkit_find_headers(const ToolkitLibrary *library, const char *header, char folder[PATH_MAX]);

#endif
