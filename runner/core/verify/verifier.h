/* Decides whether a case is right. docs/verifying.md gives the method. In order:
 *
 *     the first call, on the outputs as the script made them, is judged
 *     verifier_survey finds the elements that calls leave alone
 *     every timed call is poisoned and judged
 *     verifier_conclude changes the guards, looks at more calls, tests the check, poisons workspace
 *         memory, withholds the inputs, and brings new data
 *
 * A case that declares no outputs gets only the first call's check, and the tests of guards and of
 * workspace memory. */
#ifndef GPUBENCH_VERIFIER_H
#define GPUBENCH_VERIFIER_H

#include "runner/core/verify/calls.h"

/* Gives the work its inspector. Call it before the work is used, and keep the work where it is. */
void verifier_attach(Verifier *verifier, Work *work);

/* Follows the first call. */
Status verifier_survey(Verifier *verifier, const Meter *meter, MeasureClock clock);

/* Follows the measurement, and completes the verdict. */
Status verifier_conclude(Verifier *verifier, const FirstCall *first, const Measurement *timing);

void verifier_close(Verifier *verifier);

#endif
