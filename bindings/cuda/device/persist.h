/* Undoes L2 persistence: the lines that work has pinned in L2, and the share of L2 that is set
 * aside for them. A cache flush affects neither.
 */
#ifndef GPUBENCH_CUDA_PERSIST_H
#define GPUBENCH_CUDA_PERSIST_H

#include "bindings/cuda/device/state.h"

/* Notes how much of L2 the new context has set aside. */
Status persist_open(Device *cuda);

/* Makes pinned lines ordinary ones. */
Status persist_unpin(Device *cuda);

/* The same, and also restores the share and clears the default streams' access policy windows. */
Status persist_end_case(Device *cuda);

void persist_close(Device *cuda);

#endif
