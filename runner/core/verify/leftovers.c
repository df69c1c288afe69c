#include "runner/core/verify/leftovers.h"

#include "runner/core/verify/contrast.h"

#include <stdio.h>

/* Work may take turns among its buffers. */
enum { MOST_CALLS_TO_FILL = 16, MOST_NAMES = 3 };

/* Not the poison that the first call found, so that work cannot wait for that. */
enum { MARK = POISON_HUGE };

typedef struct {
    Verifier *verifier;
    char names[192];
    size_t unfilled, lacking; /* the position of a buffer, and its bytes that are still poison */
} Poisoning;

static bool is_poisoned(const Tracked *tracked) {
    return tracked->is_settled && tracked->left < tracked->bytes;
}

static Status scrub_stretches(Workspace *workspace, ScrubAction action) {
    Scrubber scrubber = {0};
    TRY(workspace->code->list(workspace->code->context, ROLE_WORKSPACE, &workspace->live));
    for (size_t i = 0; i < workspace->live.count; i++) {
        Tracked *tracked = workspace_tracked(workspace, i);
        Region region = workspace->live.items[i].tensor.region;
        if (is_poisoned(tracked))
            scrubber_add(&scrubber, region_part(region, tracked->first, tracked->bytes), action,
                         MARK, &tracked->now);
    }
    return scrubber_finish(&scrubber);
}

/* Work that writes only some of a buffer may not choose the same part each time. */
static Status find_unfilled(Poisoning *poisoning) {
    Workspace *workspace = &poisoning->verifier->workspace;
    poisoning->lacking = 0;
    TRY(scrub_stretches(workspace, SCRUB_READ));
    for (size_t i = 0; i < workspace->live.count && poisoning->lacking == 0; i++) {
        const Tracked *tracked = workspace_tracked(workspace, i);
        size_t excused = tracked->left > 0 ? (tracked->bytes - tracked->left) / 2 : 0;
        poisoning->unfilled = i;
        if (is_poisoned(tracked) && tracked->now.marked > tracked->left + excused)
            poisoning->lacking = tracked->now.marked - tracked->left;
    }
    return STATUS_OK;
}

static Status call_poisoned(void *context, double *seconds) {
    Poisoning *poisoning = context;
    TRY(scrub_stretches(&poisoning->verifier->workspace, SCRUB_POISON));
    for (int call = 0; call < MOST_CALLS_TO_FILL; call++) {
        TRY(calls_again(poisoning->verifier, seconds));
        TRY(find_unfilled(poisoning));
        if (poisoning->lacking == 0)
            return STATUS_OK;
    }
    /* No call is faster, which ends the contrast. */
    *seconds = 0;
    return STATUS_OK;
}

static Status call_rewritten(void *context, double *seconds) {
    Poisoning *poisoning = context;
    TRY(scrub_stretches(&poisoning->verifier->workspace, SCRUB_REWRITE));
    TRY(calls_again(poisoning->verifier, seconds));
    return scrub_stretches(&poisoning->verifier->workspace, SCRUB_READ);
}

/* Names the buffers to poison, and notes how much of the others looks like that poison already. */
static Status prepare(Poisoning *poisoning) {
    Workspace *workspace = &poisoning->verifier->workspace;
    size_t named = 0;
    for (size_t i = 0; i < workspace->live.count && named < MOST_NAMES; i++) {
        size_t used = strlen(poisoning->names);
        if (is_poisoned(workspace_tracked(workspace, i)))
            snprintf(poisoning->names + used, sizeof poisoning->names - used, "%s%s",
                     named++ ? " and " : "", workspace->live.items[i].name);
    }
    if (named > 0)
        TRY(workspace_read(workspace, MARK));
    for (size_t i = 0; i < workspace->live.count; i++)
        workspace_tracked(workspace, i)->marked = workspace_tracked(workspace, i)->now.marked;
    return STATUS_OK;
}

/* Work in which two buffers swap their roles carries the poison from one to the other. */
static Status report_unfilled(const Poisoning *poisoning) {
    Workspace *workspace = &poisoning->verifier->workspace;
    const Operand *buffer = &workspace->live.items[poisoning->unfilled];
    size_t size = element_size(buffer->tensor.element);
    size_t elements = (poisoning->lacking + size - 1) / size;
    char name[128];
    snprintf(name, sizeof name, "%s", buffer->name);
    TRY(workspace_read(workspace, MARK));
    for (size_t i = 0; i < workspace->live.count; i++) {
        const Tracked *tracked = workspace_tracked(workspace, i);
        if (!is_poisoned(tracked) && tracked->now.marked > tracked->marked)
            return STATUS_OK;
    }
    status_set("the first call wrote %s, but with it poisoned again, later calls left %zu "
               "element%s unwritten",
               name, elements, elements == 1 ? "" : "s");
    return calls_were_unlike(poisoning->verifier);
}

Status leftovers_test_poisoned(Verifier *verifier, const Measurement *timing) {
    Poisoning poisoning = {.verifier = verifier};
    Contrast contrast = {call_poisoned, call_rewritten, &poisoning,
                         .fastest_control = timing->quantiles[0] + timing->offset};
    bool is_slower = false;
    TRY(prepare(&poisoning));
    if (!poisoning.names[0])
        return STATUS_OK;
    snprintf(verifier->circumstance, sizeof verifier->circumstance, ", with %s poisoned again,",
             poisoning.names);
    TRY(call_poisoned(&poisoning, &contrast.fastest_treated));
    TRY(contrast_is_slower(&contrast, &is_slower));
    verifier->circumstance[0] = '\0';
    if (poisoning.lacking > 0)
        return report_unfilled(&poisoning);
    if (!is_slower)
        return STATUS_OK;
    status_set("a call takes %s with %s poisoned again, and %s while the last result is there",
               calls_time_text(contrast.fastest_treated, timing->offset).text, poisoning.names,
               calls_time_text(contrast.fastest_control, timing->offset).text);
    return calls_were_unlike(verifier);
}

/* ---- Mixing two calls' leftovers ---- */

/* A buffer that there is no room to copy is left to the contrast of times. */
Status leftovers_save(Verifier *verifier) {
    Workspace *workspace = &verifier->workspace;
    TRY(workspace_digest(workspace, &(Bits){0}));
    for (size_t i = 0; i < workspace->live.count; i++) {
        Tracked *tracked = workspace_tracked(workspace, i);
        Region region = workspace->live.items[i].tensor.region;
        tracked->digest = tracked->now.digest;
        if (tracked->is_settled &&
            region_clone(region_device(region), region, &tracked->saved) == STATUS_FATAL)
            return STATUS_FATAL;
    }
    return STATUS_OK;
}

static Status call_mixed(Verifier *verifier, Region part, Region older, bool *is_wrong) {
    Region right;
    Status status = region_clone(region_device(part), part, &right);
    if (status != STATUS_OK)
        return status == STATUS_FATAL ? status : STATUS_OK;
    status = region_copy(part, older);
    if (status == STATUS_OK)
        status = calls_try(verifier, is_wrong);
    if (status == STATUS_OK)
        status = region_copy(part, right);
    region_free(&right);
    return status;
}

static Status mix(Verifier *verifier, const Operand *buffer, Region older) {
    Region region = buffer->tensor.region;
    size_t half = buffer->tensor.count / 2 * element_size(buffer->tensor.element);
    size_t rest = region.memory.bytes - half;
    bool is_wrong = false;
    TRY(call_mixed(verifier, region_part(region, half, rest), region_part(older, half, rest),
                   &is_wrong));
    if (!is_wrong && half > 0)
        TRY(call_mixed(verifier, region_part(region, 0, half), region_part(older, 0, half),
                       &is_wrong));
    if (is_wrong)
        calls_doubt(verifier,
                    "its result depends on what the call before left in %s, so it may remember "
                    "answers; clear that in reset",
                    buffer->name);
    return STATUS_OK;
}

Status leftovers_test_mixed(Verifier *verifier) {
    Workspace *workspace = &verifier->workspace;
    TRY(workspace_digest(workspace, &(Bits){0}));
    for (size_t i = 0; i < workspace->live.count; i++) {
        Tracked *tracked = workspace_tracked(workspace, i);
        if (tracked->saved.memory.handle && tracked->now.digest != tracked->digest)
            TRY(mix(verifier, &workspace->live.items[i], tracked->saved));
        region_free(&tracked->saved);
    }
    return STATUS_OK;
}
