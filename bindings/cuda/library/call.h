/* Calls a host function, and tells its result from its failure. */
#ifndef GPUBENCH_LIBRARY_CALL_H
#define GPUBENCH_LIBRARY_CALL_H

#include "bindings/cuda/library/function.h"

extern const ForeignOperations host_operations;

/* Fills in `interface`, from the function's types. */
Status host_prepare_interface(HostFunction *function);

#endif
