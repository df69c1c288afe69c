/* Gets the right answer from a reference, on the case's own inputs, and compares with it. */
#ifndef GPUBENCH_VERIFY_REFERENCE_H
#define GPUBENCH_VERIFY_REFERENCE_H

#include "bindings/base/tensor/compare.h"
#include "runner/core/verify/outputs.h"

typedef struct {
    CaseCode code;
    const char *name; /* such as "the reference (by=naive)" */
    Tolerance tolerance;
    Outputs outputs;
    Operands inputs; /* the case's */
    unsigned set;
} Reference;

void reference_close(Reference *reference);

/* Fails, and says why, unless the inputs pair by position. */
Status reference_pair_inputs(Reference *reference, Operands inputs);

/* Calls it on those inputs, which pair. A failure is the reference's own. */
Status reference_answer(Reference *reference, Operands inputs, unsigned set);

/* Fails, and says why, unless what the case wrote pairs with that answer by position. */
Status reference_pair_outputs(const Reference *reference, Operands written);

/* Of the i-th of those. */
Status reference_compare(const Reference *reference, const Operand *written, size_t i,
                         Outcome *outcome);

#endif
