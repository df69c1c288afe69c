/* The entry points of libgpubench.so, which measures and verifies a case in the caller's process.
 *
 * Loading the library and calling it leave that process as it was: its environment, signals,
 * standard streams, working folder and current CUDA context. So, unlike the command, the library
 * obeys variables such as NVIDIA_TF32_OVERRIDE, has no time limit, and does not survive a crash. */
#ifndef GPUBENCH_H
#define GPUBENCH_H

typedef struct {
    const char *script;    /* the path of a script, which runs as it would without --trust */
    const char *benchmark; /* the name of a benchmark that the script declares */
    const char *params;    /* the case's parameters as a JSON object; NULL for none */

    /* As the options of `gpubench run` with those names, but with no defaults. */
    int device;
    long long seed;
    double precision, min_time, max_time;

    /* A CUcontext on that device, and a CUstream in that context to serve as the script's default
     * stream. Both remain the caller's. NULL means the primary context, or a new stream. */
    void *cuda_context, *cuda_stream;
} GpubenchCase;

/* Gives the case's record as a JSON object. Its `status` and `message` report any failure of
 * the case or the request. NULL means an internal error, such as a lack of host memory. Calls must
 * not overlap. */
char *gpubench_measure(const GpubenchCase *request);

/* Frees a record. */
void gpubench_free(char *record);

#endif
