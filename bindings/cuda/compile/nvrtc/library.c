#include "bindings/cuda/compile/nvrtc/library.h"

#include <dlfcn.h>
#include <pthread.h>

#define SYMBOL(name) {"nvrtc" #name, &nvrtc.name},

/* Global, because a process loads one NVRTC and never unloads it. */
Nvrtc nvrtc;

static bool knows_card(void *handle, int cc) {
    enum { MOST = 128 };
    __typeof__(nvrtcGetNumSupportedArchs) *get_count = NULL;
    __typeof__(nvrtcGetSupportedArchs) *get_all = NULL;
    *(void **)&get_count = dlsym(handle, "nvrtcGetNumSupportedArchs");
    *(void **)&get_all = dlsym(handle, "nvrtcGetSupportedArchs");
    int count = 0, known[MOST];
    if (!get_count || !get_all || get_count(&count) != NVRTC_SUCCESS || count > MOST ||
        get_all(known) != NVRTC_SUCCESS)
        return false;
    while (count > 0 && known[count - 1] != cc)
        count--;
    return count > 0;
}

static Status open_for(int cc, const ToolkitSymbol *symbols, size_t count,
                       ToolkitLibrary *library) {
    return toolkit_load_for(
        &(ToolkitRequest){"nvrtc", "cuda_nvrtc", symbols, count, cc, knows_card}, library);
}

static Status load_locked(void) {
    static const ToolkitSymbol symbols[] = {NVRTC_FUNCTIONS(SYMBOL)};
    if (nvrtc.library.handle)
        return STATUS_OK;
    TRY(open_for(toolkit_card(), symbols, sizeof symbols / sizeof *symbols, &nvrtc.library));
    nvrtc.Version(&nvrtc.major, &nvrtc.minor);
    toolkit_find_headers(&nvrtc.library, "cuda_fp16.h", nvrtc.headers);
    toolkit_find_headers(&nvrtc.library, "cuda/std/version", nvrtc.cccl);
    toolkit_find_headers(&nvrtc.library, "crt/mma.h", nvrtc.crt);
    return STATUS_OK;
}

Status nvrtc_load(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    Status status = load_locked();
    pthread_mutex_unlock(&lock);
    return status;
}

bool nvrtc_knows(int cc) {
    return knows_card(nvrtc.library.handle, cc);
}

/* The process that lists the cards asks about each, so another card's NVRTC is not made current. */
int nvrtc_version(int cc) {
    __typeof__(nvrtcVersion) *get_version = NULL;
    ToolkitLibrary library = {0};
    int major = 0, minor = 0;
    if (cc == toolkit_card())
        return nvrtc_load() == STATUS_OK ? nvrtc.major * 10 + nvrtc.minor : 0;
    if (open_for(cc, &(ToolkitSymbol){"nvrtcVersion", &get_version}, 1, &library) == STATUS_OK)
        get_version(&major, &minor);
    return major * 10 + minor;
}

const char *nvrtc_path(void) {
    return nvrtc_load() == STATUS_OK ? nvrtc.library.path : "";
}

Status nvrtc_describe(Words *identity, HeaderFolders *folders) {
    TRY(nvrtc_load());
    TRY(cache_identify(identity, nvrtc.library.path));
    TRY(words_add(identity, "%d.%d", nvrtc.major, nvrtc.minor));
    const char *const own[] = {nvrtc.headers, nvrtc.cccl, nvrtc.crt};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++) {
        TRY(words_add(identity, "%s", own[i]));
        if (own[i][0])
            TRY(words_add(&folders->shipped, "%s", own[i]));
    }
    return STATUS_OK;
}

void nvrtc_survey(Facts *notes) {
    if (nvrtc_load() != STATUS_OK) {
        facts_text(notes, NULL, "%s", status_message());
        return;
    }
    facts_text(notes, NULL, "NVRTC %d.%d: %s", nvrtc.major, nvrtc.minor, nvrtc.library.path);
    facts_text(notes, NULL, "headers: %s", nvrtc.headers[0] ? nvrtc.headers : "not found");
    facts_text(notes, NULL, "CUB and libcu++: %s", nvrtc.cccl[0] ? nvrtc.cccl : "not found");
}
