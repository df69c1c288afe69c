/* From a script's source to a loadable image, with the symbol and the real parameter types of each
 * kernel. What was compiled is remembered for the life of the worker. */
#ifndef GPUBENCH_CUDA_COMPILE_H
#define GPUBENCH_CUDA_COMPILE_H

#include "bindings/cuda/compile/nvrtc.h"

/* For kernel i, symbols[2i] is its own symbol and symbols[2i + 1] spells its parameters. The
 * program is valid until the next call. */
Status compile_cached(const Source *source, const Program **program);
void compile_forget(void);

/* Reads such a spelling. `parameters` may be NULL, to count them. */
size_t compile_read_parameters(const char *spelling, Parameter *parameters);

#endif
