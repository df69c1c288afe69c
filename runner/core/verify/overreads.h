/* Finds a read past a buffer's ends that changes the result, by changing the guards. */
#ifndef GPUBENCH_VERIFY_OVERREADS_H
#define GPUBENCH_VERIFY_OVERREADS_H

#include "runner/core/verify/calls.h"

Status overreads_test(Verifier *verifier);

#endif
