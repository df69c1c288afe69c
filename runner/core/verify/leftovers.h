/* Finds work that leans on what an earlier call left in workspace memory. */
#ifndef GPUBENCH_VERIFY_LEFTOVERS_H
#define GPUBENCH_VERIFY_LEFTOVERS_H

#include "runner/core/verify/calls.h"

/* Poisons again what the first call wrote over poison. A call must fill it, and must take no longer
 * for it than the timed calls did. */
Status leftovers_test_poisoned(Verifier *verifier, const Measurement *timing);

/* Before the data changes: copies the settled workspace memory. */
Status leftovers_save(Verifier *verifier);

/* After a call on new data: puts back half of each copy at a time. A memory of inputs and their
 * answers then gives a wrong one. */
Status leftovers_test_mixed(Verifier *verifier);

#endif
