#include "runner/core/verify/workspace.h"

#include <stdlib.h>

/* Less poison than this, within other data, may be data too: a few -1s. */
enum { LEAST_STRETCH_BYTES = 256 };

void workspace_close(Workspace *workspace) {
    for (size_t id = 0; id < workspace->count; id++)
        region_free(&workspace->items[id].saved);
    free(workspace->items);
    *workspace = (Workspace){0};
}

static Status list(Workspace *workspace) {
    return workspace->code->list(workspace->code->context, ROLE_WORKSPACE, &workspace->live);
}

Status workspace_read(Workspace *workspace, unsigned char mark) {
    Scrubber scrubber = {0};
    TRY(list(workspace));
    for (size_t i = 0; i < workspace->live.count; i++)
        scrubber_read(&scrubber, &workspace->live.items[i].tensor, mark,
                      &workspace_tracked(workspace, i)->now);
    return scrubber_finish(&scrubber);
}

Status workspace_before_first_call(Workspace *workspace, const CaseCode *code) {
    size_t count = 0;
    workspace->code = code;
    TRY(list(workspace));
    for (size_t i = 0; i < workspace->live.count; i++)
        count = workspace->live.items[i].id >= count ? workspace->live.items[i].id + 1 : count;
    if (!(workspace->items = calloc(count + 1, sizeof *workspace->items)))
        return status_no_memory();
    workspace->count = count;
    TRY(workspace_read(workspace, POISON));
    for (size_t i = 0; i < workspace->live.count; i++) {
        Tracked *tracked = workspace_tracked(workspace, i);
        Scrubbed now = tracked->now;
        size_t whole = workspace->live.items[i].tensor.region.memory.bytes;
        tracked->digest = now.digest;
        if (now.marked == now.end - ~now.not_first &&
            (now.marked >= LEAST_STRETCH_BYTES || now.marked == whole)) {
            tracked->first = ~now.not_first;
            tracked->bytes = now.marked;
        }
    }
    return STATUS_OK;
}

Status workspace_after_first_call(Workspace *workspace) {
    TRY(workspace_read(workspace, POISON));
    for (size_t i = 0; i < workspace->live.count; i++) {
        Tracked *tracked = workspace_tracked(workspace, i);
        tracked->is_written = tracked->now.digest != tracked->digest;
        tracked->digest = tracked->now.digest;
        tracked->left = tracked->now.marked < tracked->bytes ? tracked->now.marked : tracked->bytes;
    }
    return STATUS_OK;
}

/* What a check writes, such as the answer that it wants, says nothing of `run`. */
Status workspace_after_check(Workspace *workspace) {
    TRY(workspace_read(workspace, POISON));
    for (size_t i = 0; i < workspace->live.count; i++) {
        Tracked *tracked = workspace_tracked(workspace, i);
        if (!tracked->is_written && tracked->now.digest != tracked->digest)
            tracked->bytes = tracked->left = 0;
    }
    return STATUS_OK;
}

/* What has changed since the first call is state that later calls work on, and is not settled.
 * Nothing is, if they wrote over poison that the first call left alone. */
Status workspace_after_timing(Workspace *workspace) {
    bool takes_turns = false;
    TRY(workspace_read(workspace, POISON));
    for (size_t i = 0; i < workspace->live.count; i++) {
        const Tracked *tracked = workspace_tracked(workspace, i);
        takes_turns |= tracked->left == tracked->bytes && tracked->now.marked < tracked->bytes;
    }
    for (size_t i = 0; i < workspace->live.count; i++) {
        Tracked *tracked = workspace_tracked(workspace, i);
        tracked->is_settled =
            !takes_turns && tracked->is_written && tracked->now.digest == tracked->digest;
    }
    return STATUS_OK;
}

Status workspace_digest(Workspace *workspace, Bits *digest) {
    Scrubber scrubber = {0};
    *digest = 0;
    TRY(list(workspace));
    for (size_t i = 0; i < workspace->live.count; i++) {
        Tracked *tracked = workspace_tracked(workspace, i);
        if (tracked->is_settled)
            scrubber_read(&scrubber, &workspace->live.items[i].tensor, POISON, &tracked->now);
    }
    TRY(scrubber_finish(&scrubber));
    for (size_t i = 0; i < workspace->live.count; i++) {
        const Tracked *tracked = workspace_tracked(workspace, i);
        *digest = tracked->is_settled ? random_bits(*digest, tracked->now.digest) : *digest;
    }
    return STATUS_OK;
}
