#include "runner/core/verify/overreads.h"

#include "bindings/base/tensor/guard.h"

#include <stdlib.h>

/* A result that varies by itself follows the guards so many times in a row once in 16 million. */
enum { CONFIRMATIONS = 12, MOST_GUARDS_TRIED = 64 };

typedef struct {
    Verifier *verifier;
    Bits usual; /* the digest of the result, where no judge looks at every call */
    unsigned char byte;
} Trying;

static Status call_with_guards(const Trying *trying, size_t which, bool *differs) {
    Verifier *verifier = trying->verifier;
    Bits digest = trying->usual;
    TRY(guards_change(which, trying->byte));
    TRY(calls_try(verifier, differs));
    if (!verifier->plan.declares_outputs)
        TRY(workspace_digest(&verifier->workspace, &digest));
    *differs |= digest != trying->usual;
    return STATUS_OK;
}

static Status follows_guards(const Trying *trying, bool *follows) {
    *follows = true;
    int rounds = trying->verifier->plan.declares_outputs ? 2 : CONFIRMATIONS;
    for (int call = 0; call < 2 * rounds && *follows; call++) {
        bool is_changed = call % 2 == 1, differs = false;
        TRY(call_with_guards(trying, is_changed ? GUARDS_ALL : GUARDS_NONE, &differs));
        *follows = differs == is_changed;
    }
    return STATUS_OK;
}

/* Oldest first, as inputs usually are. */
static Status name_buffer(const Trying *trying) {
    size_t count = guards_count(), taken = 0;
    bool differs = false;
    while (!differs && taken < count && taken < MOST_GUARDS_TRIED)
        TRY(call_with_guards(trying, guards_count() - ++taken, &differs));
    return status_failed("%s is read past its ends: the result changes with the bytes around it",
                         differs ? guards_name(guards_count() - taken) : "a buffer");
}

static Status test_byte(const Trying *trying) {
    bool differs = false, follows = false;
    TRY(call_with_guards(trying, GUARDS_ALL, &differs));
    if (!differs)
        return STATUS_OK;
    /* A call that was wrong for any other reason fails all the same. */
    char *wrong = trying->verifier->was_wrong ? strdup(status_message()) : NULL;
    Status status = follows_guards(trying, &follows);
    if (status == STATUS_OK && follows)
        status = name_buffer(trying);
    else if (status == STATUS_OK && trying->verifier->plan.declares_outputs)
        status = status_failed("%s", wrong ? wrong : "a call was wrong");
    free(wrong);
    return status;
}

Status overreads_test(Verifier *verifier) {
    Trying trying = {.verifier = verifier};
    if (!verifier->plan.declares_outputs)
        TRY(workspace_digest(&verifier->workspace, &trying.usual));
    bool can_tell =
        verifier->plan.declares_outputs ? calls_have_judge(verifier) : trying.usual != 0;
    /* The guards begin as a small number, so the last poison has had its turn. */
    for (unsigned turn = 0; can_tell && guards_count() > 0 && turn < POISONS - 1; turn++) {
        trying.byte = scrub_poison(turn);
        TRY(test_byte(&trying));
    }
    return guards_change(GUARDS_NONE, 0);
}
