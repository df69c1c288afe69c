#include "bindings/lua/pairing.h"

#include "bindings/base/uuid.h"
#include "bindings/lua/apis.h"

static Status read_uuid(const Backend *backend, int native, char uuid[UUID_TEXT]) {
    Facts facts = {0};
    Status status = backend->describe(backend->state, native, &facts, NULL);
    snprintf(uuid, UUID_TEXT, "%s", facts_find_text(&facts, "uuid"));
    return status;
}

static int count_cards(void) {
    int cards = 0;
    return apis[0]->backend->count(&cards) == STATUS_OK ? cards : 0;
}

/* Leaves `cards` in `card` where the first API does not see the device. */
static Status find_card(const Backend *backend, int native, int cards, int *card) {
    char own[UUID_TEXT], other[UUID_TEXT];
    TRY(read_uuid(backend, native, own));
    for (*card = 0; *card < cards; ++*card) {
        TRY(read_uuid(apis[0]->backend, *card, other));
        if (strcmp(own, other) == 0)
            break;
    }
    return STATUS_OK;
}

Status pairing_shared_index(const Backend *backend, int native, int *index) {
    *index = native;
    int cards = backend == apis[0]->backend ? 0 : count_cards(), unpaired = 0;
    for (int i = 0; cards > 0 && i <= native; i++) {
        TRY(find_card(backend, i, cards, index));
        if (*index == cards)
            *index += unpaired++;
    }
    return STATUS_OK;
}

Status pairing_native_index(const Backend *backend, int index, int *native) {
    *native = index;
    if (backend == apis[0]->backend)
        return STATUS_OK;
    int count = 0, shared = 0;
    TRY(backend->count(&count));
    for (*native = 0; *native < count; ++*native) {
        TRY(pairing_shared_index(backend, *native, &shared));
        if (shared == index)
            return STATUS_OK;
    }
    return status_unavailable("no %s driver serves device %d; `gpubench devices` lists the "
                              "indexes that --device can choose",
                              backend->name, index);
}
