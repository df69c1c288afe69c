#include "runner/core/verify/new_data.h"

#include "bindings/system/preparing.h"
#include "runner/core/verify/contrast.h"
#include "runner/core/verify/leftovers.h"

#include <stdio.h>

/* A small answer, such as one index, may be the same for other data by chance. */
enum { MOST_SETS_FOR_A_CHANGE = 8 };

typedef struct {
    Verifier *verifier;
    bool is_repeatable; /* whether a set comes out the same when it is made again */
} Renewal;

static Status use_set(Verifier *verifier, unsigned set) {
    verifier->set = set;
    verifier->knows_inputs = false;
    preparing_begin("making new data");
    Status status = verifier->code.renew(verifier->code.context, set);
    preparing_end();
    return status;
}

static Status call_on_new_set(void *context, double *seconds) {
    Verifier *verifier = ((Renewal *)context)->verifier;
    TRY(use_set(verifier, verifier->set + 1));
    return calls_again(verifier, seconds);
}

static Status call_on_same_set(void *context, double *seconds) {
    Renewal *renewal = context;
    Verifier *verifier = renewal->verifier;
    Bits before = verifier->inputs_key;
    if (renewal->is_repeatable)
        TRY(use_set(verifier, verifier->set));
    TRY(calls_again(verifier, seconds));
    renewal->is_repeatable &= verifier->inputs_key == before;
    return STATUS_OK;
}

/* A check that keeps what it wanted of the first data would pass a remembered answer. A reference
 * cannot do that. */
static Status call_until_changed(Renewal *renewal, double *seconds) {
    Verifier *verifier = renewal->verifier;
    Bits inputs = verifier->inputs_key, outputs = verifier->outputs_key;
    for (int sets = 0; sets < MOST_SETS_FOR_A_CHANGE; sets++) {
        TRY(call_on_new_set(renewal, seconds));
        if (verifier->inputs_key == inputs)
            return status_unavailable(
                "no input changed when new data was asked for, so a remembered answer would pass; "
                "give a refill that draws other data for each seed");
        if (verifier->outputs_key != outputs || verifier->reference.code.run)
            return STATUS_OK;
    }
    return status_unavailable("its result is the same for new inputs, so a remembered answer would "
                              "pass; list in inputs the data that it depends on");
}

/* Making data disturbs the host's caches. Where the control cannot be treated alike, that may be
 * all that the times show. */
static Status compare_times(Renewal *renewal, Contrast *contrast, double offset) {
    Verifier *verifier = renewal->verifier;
    bool is_slower = false;
    Operands inputs;
    TRY(verifier->code.list(verifier->code.context, ROLE_INPUTS, &inputs));
    contrast->is_on_cpu = true;
    for (size_t i = 0; i < inputs.count; i++)
        contrast->is_on_cpu &= !inputs.items[i].tensor.region.backend;
    verifier->is_unjudged = true;
    TRY(contrast_is_slower(contrast, &is_slower));
    verifier->is_unjudged = false;
    if (!is_slower)
        return STATUS_OK;
    status_set("a call takes %s on new data, and %s on data that it has seen",
               calls_time_text(contrast->fastest_treated, offset).text,
               calls_time_text(contrast->fastest_control, offset).text);
    if (renewal->is_repeatable)
        return calls_were_unlike(verifier);
    return status_unavailable("%s; to tell why, give a refill that makes the same data for the "
                              "same seed",
                              status_message());
}

static Status test(Verifier *verifier, const Measurement *timing) {
    Renewal renewal = {verifier, .is_repeatable = true};
    Contrast contrast = {call_on_new_set, call_on_same_set, &renewal,
                         .fastest_control = timing->quantiles[0] + timing->offset};
    /* One poison for all these calls, or holes would pass for a change of the result. */
    verifier->outputs.forced = POISON_HUGE;
    if (verifier->outputs.poison != POISON_HUGE)
        TRY(calls_again(verifier, NULL));
    TRY(leftovers_save(verifier));
    snprintf(verifier->circumstance, sizeof verifier->circumstance, ", on new data,");
    Status status = call_until_changed(&renewal, &contrast.fastest_treated);
    if (status == STATUS_FAILED && verifier->was_wrong)
        status_set("%s\n(if the code is right, the script derives something from an input only "
                   "once; do that in check, reset or refill)",
                   status_message());
    TRY(status);
    TRY(leftovers_test_mixed(verifier));
    return compare_times(&renewal, &contrast, timing->offset);
}

Status new_data_test(Verifier *verifier, const Measurement *timing) {
    /* A `reset` may have drawn other inputs for every call. */
    if (!verifier->code.renew || 2 * verifier->input_sets > verifier->calls)
        return STATUS_OK;
    return calls_doubt_if_unavailable(verifier, test(verifier, timing));
}
