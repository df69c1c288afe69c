/* The results that have passed, so that only a new one is judged. A result is known by a digest of
 * the inputs and outputs. One that differs from a passed one only in its last bits, as sums of
 * float atomics do, need not go through a slow check either. */
#ifndef GPUBENCH_VERIFY_PASSED_H
#define GPUBENCH_VERIFY_PASSED_H

#include "runner/core/verify/case_code.h"

enum { PASSED_MOST_KEYS = 64 };

/* Begin with all zeros. */
typedef struct {
    Bits keys[PASSED_MOST_KEYS];
    size_t count;   /* on the present inputs; only the latest keys are kept */
    Tensor *copies; /* of the second result that passed */
    size_t copy_count;
    double spread; /* the greatest distance from that of a result which the check passed */
} Passed;

/* For other inputs, or at the end. */
void passed_forget(Passed *passed);

bool passed_has(const Passed *passed, Bits key);

/* `*distance` is the share of the default tolerance by which the result differs from the copy, and
 * is infinite if there is none. */
Status passed_distance(const Passed *passed, Operands written, double *distance);

/* Whether the check has passed results that differ about as much. */
bool passed_is_near(const Passed *passed, double distance);

/* `distance` is 0 unless the check was called. With `copies` it may keep a copy of the result. */
void passed_add(Passed *passed, Bits key, Operands written, double distance, bool copies);

#endif
