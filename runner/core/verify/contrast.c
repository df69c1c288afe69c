#include "runner/core/verify/contrast.h"

#include "bindings/base/element_math.h"

#include <math.h>
#include <stddef.h>

/* What a disturbed cache or one more page may add to a call. */
#define RATIO 1.25
#define SLACK_SECONDS 1.5e-6

/* A CPU sorts a short array several times faster once it has learnt the branches. */
#define CPU_RATIO 10.0

/* If the treatment changes nothing, each of the fastest calls is as likely of one kind as of the
 * other. So the fastest 20 are all controls once in a million, even without the allowance. */
enum { CONTROLS_TO_CONVICT = 20, MOST_ROUNDS = 200 };

/* A round is alike if none of several controls is clearly faster than every treated call. A busy
 * host may delay one control, but hardly all of them in most rounds. */
enum { CONTROLS_IN_A_ROUND = 6, ROUNDS_TO_ACQUIT = 3 };

static bool is_clearly_faster(const Contrast *contrast, double control) {
    double ratio = contrast->is_on_cpu ? CPU_RATIO : RATIO;
    return ratio * control + SLACK_SECONDS < contrast->fastest_treated;
}

static Status call_treated(Contrast *contrast) {
    double seconds = 0;
    TRY(contrast->treated(contrast->context, &seconds));
    contrast->fastest_treated = fmin(contrast->fastest_treated, seconds);
    return STATUS_OK;
}

static Status call_control(Contrast *contrast, double *seconds) {
    TRY(contrast->control(contrast->context, seconds));
    contrast->fastest_control = fmin(contrast->fastest_control, *seconds);
    return STATUS_OK;
}

/* A round begins with a treated call and a control, whose seconds go to `*paired`. Their order is
 * random, or else a periodic disturbance, such as a scheduler that delays every other call, could
 * hit only the treated ones. */
static Status play_round(Contrast *contrast, size_t round, double *paired, bool *is_alike) {
    bool is_treated_first = random_bits(1, round) % 2;
    if (is_treated_first)
        TRY(call_treated(contrast));
    *paired = INFINITY;
    if (is_clearly_faster(contrast, contrast->fastest_control))
        TRY(call_control(contrast, paired));
    if (!is_treated_first)
        TRY(call_treated(contrast));
    double seconds = *paired;
    for (int k = 1; k < CONTROLS_IN_A_ROUND && !is_clearly_faster(contrast, seconds) &&
                    is_clearly_faster(contrast, contrast->fastest_control);
         k++)
        TRY(call_control(contrast, &seconds));
    *is_alike = !is_clearly_faster(contrast, seconds);
    return STATUS_OK;
}

Status contrast_is_slower(Contrast *contrast, bool *is_slower) {
    double controls[MOST_ROUNDS];
    size_t alike = 0;
    *is_slower = false;
    for (size_t round = 0; round < MOST_ROUNDS && !*is_slower; round++) {
        bool is_alike = false;
        if (!is_clearly_faster(contrast, contrast->fastest_control) ||
            (alike >= ROUNDS_TO_ACQUIT && 2 * alike > round))
            return STATUS_OK;
        TRY(play_round(contrast, round, &controls[round], &is_alike));
        alike += is_alike;
        size_t faster = 0;
        for (size_t k = 0; k <= round; k++)
            faster += is_clearly_faster(contrast, controls[k]);
        *is_slower = faster >= CONTROLS_TO_CONVICT;
    }
    return STATUS_OK;
}
