/* The metrics of each chip from libnvperf_host, the library beside CUPTI that CUPTI asks for them.
 * It needs no driver. */
#ifndef GPUBENCH_CUDA_PERFWORKS_H
#define GPUBENCH_CUDA_PERFWORKS_H

#include "bindings/base/profile/profiler.h"

/* As in Catalog. CUPTI must be loaded. */
Status perfworks_chips(MetricNames *chips);
Status perfworks_open(const char *chip);
Status perfworks_metrics(MetricKind kind, MetricNames *metrics);
Status perfworks_endings(const char *metric, MetricNames *endings);

#endif
