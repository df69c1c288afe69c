/* Reads what NVRTC, nvcc and ptxas print. ptxas is always asked to be verbose, as nothing else
 * tells of spills. */
#ifndef GPUBENCH_CUDA_LOG_H
#define GPUBENCH_CUDA_LOG_H

#include <stdbool.h>

#define VERBOSE_PTXAS "-Xptxas=-v"

/* The bytes of spill stores in a kernel and in its copies of the functions that it calls, or -1
 * where the log, which may be NULL, does not say. */
int log_spill_bytes(const char *log, const char *cubin, const char *symbol);

/* Takes out how long ptxas took, so that equal compiles have equal logs. The log of a failure also
 * loses its warnings and figures, which would bury the cause. NULL is ignored. */
void log_tidy(char *log, bool has_failed);

/* Takes out each warning of the front end that the filter picks, by its file and its number. */
typedef bool WarningFilter(const char *file, int number);
void log_drop_warnings(char *log, WarningFilter *is_unwanted);

/* Takes out the lines of source that GCC quotes. It reads those from whichever file a #line names,
 * and does not list that file. */
void log_drop_quotations(char *log);

#endif
