#include "bindings/sources/embedded.h"

#include <stdlib.h>
#include <string.h>

static int compare_name(const void *name, const void *file) {
    return strcmp(name, ((const EmbeddedFile *)file)->name);
}

const EmbeddedFile *embedded_find(const char *name) {
    return bsearch(name, embedded_files, embedded_count, sizeof *embedded_files, compare_name);
}
