/* Finds foreign work that runs ahead of the timer, as in another context or process. One call is
 * issued while its inputs hold zeros, and they arrive behind the gate, in the order of the timed
 * queue. Only work that waits its turn there gets the right answer. */
#ifndef GPUBENCH_VERIFY_LATE_INPUTS_H
#define GPUBENCH_VERIFY_LATE_INPUTS_H

#include "runner/core/verify/calls.h"

/* For foreign work that was timed behind the gate of `device`, on one queue. */
Status late_inputs_test(Verifier *verifier, const Backend *device);

#endif
