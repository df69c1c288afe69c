/* Loads the NVRTC that suits the card, and finds its headers. It may be used from any thread. */
#ifndef GPUBENCH_CUDA_NVRTC_LIBRARY_H
#define GPUBENCH_CUDA_NVRTC_LIBRARY_H

#include "bindings/base/facts.h"
#include "bindings/cuda/compile/toolkit.h"
#include "bindings/sources/cache/cache.h"

#include <nvrtc.h>

#define NVRTC_FUNCTIONS(X)                                                                         \
    X(Version)                                                                                     \
    X(GetErrorString)                                                                              \
    X(CreateProgram)                                                                               \
    X(DestroyProgram)                                                                              \
    X(AddNameExpression)                                                                           \
    X(CompileProgram)                                                                              \
    X(GetProgramLogSize)                                                                           \
    X(GetProgramLog) X(GetLoweredName) X(GetCUBINSize) X(GetCUBIN) X(GetPTXSize) X(GetPTX)

#define NVRTC_FIELD(name) __typeof__(nvrtc##name) *(name);

typedef struct {
    NVRTC_FUNCTIONS(NVRTC_FIELD)
    ToolkitLibrary library;
    int major, minor;
    char headers[PATH_MAX], cccl[PATH_MAX], crt[PATH_MAX]; /* wheels keep the three apart */
} Nvrtc;

/* Filled by the first nvrtc_load that succeeds, for the toolkit's card at that time. */
extern Nvrtc nvrtc;

Status nvrtc_load(void);

/* Whether the loaded NVRTC compiles for that compute capability. */
bool nvrtc_knows(int cc);

/* The version of the NVRTC that a card of `cc` gets, as major * 10 + minor; 0 where there is
 * none. */
int nvrtc_version(int cc);
void nvrtc_survey(Facts *notes);

/* A Compiler's `describe`. */
Status nvrtc_describe(Words *identity, HeaderFolders *folders);

/* The path of the library; "" where it is missing. */
const char *nvrtc_path(void);

#endif
