/* Lines that work has pinned in L2, and the share that is set aside for them. Both outlast a flush.
 */
#ifndef GPUBENCH_CUDA_PERSIST_H
#define GPUBENCH_CUDA_PERSIST_H

#include "bindings/cuda/device/state.h"

/* Notes how much of L2 the new context has set aside. */
Status persist_open(Device *cuda);

/* Makes pinned lines ordinary ones. */
Status persist_unpin(Device *cuda);

/* The same, and it takes back the share and the default streams' access policies. */
Status persist_end_case(Device *cuda);

void persist_close(Device *cuda);

#endif
