/* Reads the log of NVRTC or nvcc to say what a user can do about a failure. The two share a front
 * end, and give the same result code for every error in a source, so only the log tells the
 * cause. */
#ifndef GPUBENCH_CUDA_DIAGNOSIS_H
#define GPUBENCH_CUDA_DIAGNOSIS_H

#include "bindings/base/compiled.h"

/* Is appended to a source, and fails to compile if the source left a brace or a statement open. */
#define END_OF_SOURCE "the end of the source"
#define END_CHECK "#line 1 \"" END_OF_SOURCE "\"\nstruct __closed; typedef ::__closed __all_closed;"

/* The start of the first line that has `mark`, or `end` where none before it does. */
const char *line_with(const char *log, const char *end, const char *mark);

/* Turns the compiler's log, which is in the status message, into a message for the user. `names` is
 * the file name under which the log reports errors in the kernels' names. `hint` is appended to an
 * error in the source itself. */
Status diagnosis_explain(const Source *source, const char *names, const char *hint);

/* A line to put after the log, or "". */
const char *diagnosis_hint(const char *log);
const char *diagnosis_nvrtc_hint(const Source *source, const char *log);

#endif
