/* The driver of a dry run (`gpubench check`): it stands where the driver and cuBLAS would, beneath
 * the real bindings. It knows an architecture's limits and reads real cubins, but runs nothing. */
#ifndef GPUBENCH_CUDA_DRY_H
#define GPUBENCH_CUDA_DRY_H

#include "bindings/base/status.h"

/* Takes the libraries' place, as a card of `arch`, such as "sm_90". The architecture "any" is an
 * sm_90 that also loads the code of every other. */
Status dry_install(const char *arch);

#endif
