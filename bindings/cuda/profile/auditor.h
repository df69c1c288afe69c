/* Finds work on streams that the timer does not see, by holding the whole context. */
#ifndef GPUBENCH_CUDA_AUDITOR_H
#define GPUBENCH_CUDA_AUDITOR_H

#include "bindings/base/profile/auditor.h"

extern const Auditor cuda_auditor;

#endif
