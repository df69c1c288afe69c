#include "bindings/cuda/profile/profiler.h"

#include "bindings/cuda/profile/catalog.h"
#include "bindings/cuda/profile/counters.h"
#include "bindings/cuda/profile/kept_modules.h"
#include "bindings/cuda/profile/lines/sampler.h"
#include "bindings/cuda/profile/unroll.h"

static Status prepare(void) {
    TRY(unroll_keep_graphs());
    kept_modules_begin();
    return STATUS_OK;
}

const Profiler cuda_profiler = {
    .prepare = prepare,
    .unroll_graphs = unroll_graphs,
    .count_begin = counters_begin,
    .counting = counters_timer,
    .has_counted = counters_are_done,
    .count_end = counters_end,
    .release_counters = counters_close,
    .sampler = &cuda_sampler,
    .catalog = &cuda_catalog,
};
