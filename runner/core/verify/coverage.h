/* Tests a check: does it look at every element that a call writes? The comparisons that it makes
 * show where to look, and the proof is that it notices when an element is spoiled. */
#ifndef GPUBENCH_VERIFY_COVERAGE_H
#define GPUBENCH_VERIFY_COVERAGE_H

#include "bindings/base/tensor/compare.h"
#include "runner/core/verify/outputs.h"

/* Elements of one of the outputs that a comparison took. */
typedef struct {
    size_t output, first, past;
    size_t suspect; /* one to spoil, where a mask decides which count; otherwise SIZE_MAX */
} Compared;

/* Of the latest call of the check. Begin with all zeros. */
typedef struct {
    Compared *items;
    size_t count, room;
} Coverage;

void coverage_close(Coverage *coverage);

/* Gives the position among `written` of the output that was compared, or SIZE_MAX for none. */
size_t coverage_note(Coverage *coverage, const Outputs *outputs, const Expectation *expected);

/* Follows a call that passed. It is unavailable, with the reason, if `check` passes a spoiled
 * result. */
Status coverage_test(Coverage *coverage, const Outputs *outputs, Status (*check)(void *context),
                     void *context);

#endif
