/* From a script's source to a loadable image, with the symbol and the parameters of each kernel.
 * It needs no device. */
#ifndef GPUBENCH_CUDA_COMPILE_H
#define GPUBENCH_CUDA_COMPILE_H

#include "bindings/base/compiled.h"

/* The back end's `compile`. */
Status compile_source(const Source *source, Compiled **compiled);

/* Only the image, of one of our own kernels' files. It may be used from any thread. */
Status compile_builtin(const Source *source, Compiled **compiled);

/* Drops what was remembered of earlier compiles. */
void compile_forget(void);

#endif
