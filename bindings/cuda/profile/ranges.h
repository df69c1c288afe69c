/* CUPTI's range profiler as a table of functions, loaded on first use. Its part of the headers is
 * declared here, since those of CUDA 12.0 to 12.5 lack it. Tests hold the two together. */
#ifndef GPUBENCH_CUDA_RANGES_H
#define GPUBENCH_CUDA_RANGES_H

#include "bindings/cuda/profile/cupti.h"

#include <stddef.h>

enum { RANGE_OF_KERNEL = 1, RANGE_OF_USER = 2, REPLAY_BY_USER = 3 };

/* Each function takes one structure, which begins with its own size, less any padding at its end.
 * `session` is a CUpti_RangeProfiler_Object, and `host` a CUpti_Profiler_Host_Object. */
#define RANGE_FUNCTIONS(X)                                                                         \
    X(ProfilerInitialize, )                                                                        \
    X(DeviceGetChipName, size_t device; const char *chip;)                                         \
    X(ProfilerHostGetSupportedChips, size_t count; const char **chips;)                            \
    X(ProfilerHostInitialize, int type; const char *chip; const void *availability; void *host;)   \
    X(ProfilerHostDeinitialize, void *host;)                                                       \
    X(ProfilerHostGetBaseMetrics, void *host; int kind; const char **metrics; size_t count;)       \
    X(ProfilerHostGetSubMetrics, void *host; int kind; const char *metric; size_t count;           \
      const char **endings;)                                                                       \
    X(ProfilerHostGetMetricProperties, void *host; const char *metric; const char *description;    \
      const char *unit; const char *dimension; int kind;)                                          \
    X(ProfilerHostConfigAddMetrics, void *host; const char **metrics; size_t count;)               \
    X(ProfilerHostGetConfigImageSize, void *host; size_t bytes;)                                   \
    X(ProfilerHostGetConfigImage, void *host; size_t bytes; void *config;)                         \
    X(ProfilerHostEvaluateToGpuValues, void *host; const void *data; size_t bytes; size_t range;   \
      const char **metrics; size_t count; double *values;)                                         \
    X(RangeProfilerEnable, CUcontext context; void *session;)                                      \
    X(RangeProfilerDisable, void *session;)                                                        \
    X(RangeProfilerGetCounterDataSize, void *session; const char **metrics; size_t count;          \
      size_t most_ranges; uint32_t most_nodes; size_t bytes;)                                      \
    X(RangeProfilerCounterDataImageInitialize, void *session; size_t bytes; void *data;)           \
    X(RangeProfilerSetConfig, void *session; size_t config_bytes; const void *config;              \
      size_t bytes; void *data; int range; int replay; size_t most_ranges; uint16_t levels;        \
      uint16_t first_level; size_t pass; uint16_t level;)                                          \
    X(RangeProfilerStart, void *session;)                                                          \
    X(RangeProfilerStop, void *session; size_t pass; size_t level; uint8_t is_done;)               \
    X(RangeProfilerPushRange, void *session; const char *name;)                                    \
    X(RangeProfilerPopRange, void *session;)                                                       \
    X(RangeProfilerDecodeData, void *session; size_t dropped;)                                     \
    X(RangeProfilerGetCounterDataInfo, const void *data; size_t bytes; size_t ranges;)

/* NOLINTBEGIN(bugprone-macro-parentheses): `fields` are declarations. */
#define RANGE_STRUCTURE(name, fields)                                                              \
    typedef struct {                                                                               \
        size_t size;                                                                               \
        void *reserved;                                                                            \
        fields char end[];                                                                         \
    } Cupti##name;
/* NOLINTEND(bugprone-macro-parentheses) */
RANGE_FUNCTIONS(RANGE_STRUCTURE)

#define RANGE_FIELD(name, fields) int (*(name))(Cupti##name *);

typedef struct {
    RANGE_FUNCTIONS(RANGE_FIELD)
} CuptiRanges;

/* The library's functions. If a stand-in fills them before the first use, the library is not
 * loaded. */
extern CuptiRanges ranges;

Status ranges_load(void);

/* Loads it, and starts its part that needs the driver. */
Status ranges_start(void);

/* As cupti_check, with the remedy. */
Status ranges_check(int result, const char *call);

#define RANGES(name, arguments)                                                                    \
    ((arguments)->size = offsetof(Cupti##name, end),                                               \
     ranges_check(ranges.name(arguments), "cupti" #name))

#endif
