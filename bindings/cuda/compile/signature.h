/* Makes a kernel's signature, from the probe, PTX or a cubin, whichever describes its parameters.
 * Each function takes a kernel that has its symbol and no signature yet. */
#ifndef GPUBENCH_CUDA_SIGNATURE_H
#define GPUBENCH_CUDA_SIGNATURE_H

#include "bindings/base/compiled.h"

/* Gives the next parameter as far as that description knows it, or sets `ended` after the last. */
typedef Status NextParameter(void *account, Parameter *parameter, bool *ended);

/* Reads the parameters, and adds the types that the kernel's C++ symbol spells. */
Status signature_read(CompiledKernel *kernel, NextParameter *next, void *account);

/* From the symbol of the kernel's probe: see gpubench_probe.h. */
Status signature_from_probe(CompiledKernel *kernel, const char *spelling);

/* From PTX whose comments were blanked. */
Status signature_from_ptx(CompiledKernel *kernel, const char *text);

#endif
