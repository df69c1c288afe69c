#include "bindings/lua/buffer/uploads.h"

#include "bindings/lua/devices.h"

bool uploads_have(const Uploads *uploads, const Storage *storage) {
    for (size_t i = 0; i < uploads->count; i++) {
        if (uploads->sources[i] == storage)
            return true;
    }
    return false;
}

void uploads_finish(Uploads *uploads) {
    while (uploads->count > 0)
        storage_let_go(uploads->sources[--uploads->count]);
}

Status uploads_add(BindingsState *state, Storage *source) {
    Uploads *uploads = &state->uploads;
    if (uploads_have(uploads, source))
        return STATUS_OK;
    if (uploads->count == MOST_UPLOADS) {
        TRY(devices_wait(&state->devices));
        uploads_finish(uploads);
    }
    storage_hold(source);
    uploads->sources[uploads->count++] = source;
    return STATUS_OK;
}
