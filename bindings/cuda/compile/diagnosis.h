/* Reads the log of NVRTC or nvcc, which have one front end, to say what a user can do about a
 * failure. Either has one result for all faults of a source, so only the log tells them apart. */
#ifndef GPUBENCH_CUDA_DIAGNOSIS_H
#define GPUBENCH_CUDA_DIAGNOSIS_H

#include "bindings/base/compiled.h"

/* Follows a source, and does not compile where that has left something open. */
#define END_OF_SOURCE "the end of the source"
#define END_CHECK "#line 1 \"" END_OF_SOURCE "\"\nstruct __closed; typedef ::__closed __all_closed;"

/* The start of the first line that has `mark`, or `end` where none before it does. */
const char *line_with(const char *log, const char *end, const char *mark);

/* Words the failure whose log is in the status message. `names` is the file that the log blames
 * for the kernels' names, and `hint` is put after a fault of the source's own. */
Status diagnosis_explain(const Source *source, const char *names, const char *hint);

/* A line to put after the log, or "". */
const char *diagnosis_hint(const char *log);
const char *diagnosis_nvrtc_hint(const Source *source, const char *log);

#endif
