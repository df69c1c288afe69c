#include "bindings/cuda/profile/cupti_clock.h"

#include "bindings/base/clock.h"
#include "bindings/cuda/profile/cupti.h"

#include <math.h>

enum { READINGS = 5 };

/* A clock whose rate is this near to a nanosecond's is taken to count those exactly. */
#define NEAR_ENOUGH 0.01

/* The thread may be put aside between the two clocks, so the quickest reading is kept. */
CuptiMoment cupti_clock_now(void) {
    CuptiMoment best = {0};
    double quickest = INFINITY;
    for (int i = 0; i < READINGS; i++) {
        uint64_t count = 0;
        double before = clock_now();
        cupti.GetTimestamp(&count);
        double took = clock_now() - before;
        if (took < quickest) {
            quickest = took;
            best = (CuptiMoment){count, before + took / 2};
        }
    }
    return best;
}

static uint64_t converted(uint64_t count, uint64_t origin, double nanos_per_count) {
    return origin + (uint64_t)llround((double)(int64_t)(count - origin) * nanos_per_count);
}

void cupti_clock_convert(CuptiMoment began, Timeline *timeline) {
    CuptiMoment now = cupti_clock_now();
    if (now.count <= began.count)
        return;
    double nanos_per_count =
        (now.seconds - began.seconds) * 1e9 / (double)(now.count - began.count);
    if (fabs(nanos_per_count - 1) < NEAR_ENOUGH)
        return;
    for (size_t i = 0; i < timeline->count; i++) {
        Operation *operation = &timeline->operations[i];
        operation->start = converted(operation->start, began.count, nanos_per_count);
        operation->end = converted(operation->end, began.count, nanos_per_count);
    }
}
