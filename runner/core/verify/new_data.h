/* Calls the case on data that it has not seen, which no remembered answer fits. */
#ifndef GPUBENCH_VERIFY_NEW_DATA_H
#define GPUBENCH_VERIFY_NEW_DATA_H

#include "runner/core/verify/calls.h"

Status new_data_test(Verifier *verifier, const Measurement *timing);

#endif
