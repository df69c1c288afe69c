#include "bindings/cuda/profile/cupti.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

Cupti cupti;

static struct {
    void *handle;
    char absence[PATH_MAX]; /* why it was not found; looking again for each case is too slow */
    const char *user;       /* another profiler that is at work, or NULL */
} library;

static int note_cupti(struct dl_phdr_info *object, size_t size, void *path) {
    (void)size;
    if (!strstr(object->dlpi_name, "/libcupti"))
        return 0;
    snprintf(path, PATH_MAX, "%s", object->dlpi_name);
    return 1;
}

/* Only one copy of CUPTI can attach to the driver. So a copy that is already loaded, such as
 * PyTorch's, is used in preference to the toolkit's.
 */
static Status open_library(void) {
    char path[PATH_MAX];
    if (dl_iterate_phdr(note_cupti, path) &&
        (library.handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD)))
        return STATUS_OK;
    ToolkitLibrary found = {0};
    if (!library.absence[0] && toolkit_load("cupti", "cuda_cupti", NULL, 0, &found) != STATUS_OK)
        snprintf(library.absence, sizeof library.absence, "%s", status_message());
    library.handle = found.handle;
    return library.handle ? STATUS_OK : status_unavailable("%s", library.absence);
}

const char *cupti_find(const ToolkitSymbol *symbols, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!library.handle ||
            !(*(void **)symbols[i].slot = dlsym(library.handle, symbols[i].name)))
            return symbols[i].name;
    }
    return NULL;
}

const char *cupti_leave_to(const char *profiler) {
    const char *before = library.user;
    library.user = profiler;
    return before;
}

Status cupti_load(void) {
    if (library.user)
        return status_unavailable("%s is using CUPTI, which serves one profiler", library.user);
    if (cupti.ActivityEnable)
        return STATUS_OK;
    TRY(open_library());
    Cupti table = {0};
#define SYMBOL(name)                                                                               \
    { "cupti" #name, &table.name }
    const ToolkitSymbol symbols[] = {
        SYMBOL(GetResultString),
        SYMBOL(ActivityRegisterCallbacks),
        SYMBOL(ActivityEnable),
        SYMBOL(ActivityDisable),
        SYMBOL(ActivityFlushAll),
        SYMBOL(ActivityGetNextRecord),
        SYMBOL(ActivityGetNumDroppedRecords),
        SYMBOL(GetCallbackName),
        SYMBOL(GetTimestamp),
    };
    const char *lacking = cupti_find(symbols, sizeof symbols / sizeof *symbols);
    if (lacking)
        return status_unavailable("libcupti lacks %s", lacking);
    cupti = table;
    return STATUS_OK;
}

Status cupti_check(int result, const char *call) {
    if (result == 0)
        return STATUS_OK;
    const char *text = NULL;
    cupti.GetResultString(result, &text);
    return status_unavailable("%s failed: %s", call, text ? text : "unrecognized error code");
}
