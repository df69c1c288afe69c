/* Opens and closes the CUDA device, together with all that lives on it. */
#ifndef GPUBENCH_CUDA_LIFETIME_H
#define GPUBENCH_CUDA_LIFETIME_H

#include "bindings/cuda/device/state.h"

/* Makes the device's context current on this thread: `borrowed.context` if that is set, and
 * otherwise the card's primary context. */
Status device_open(Device *cuda, int index);
bool device_is_taken(Device *cuda);

/* Makes the context current again that was so before, and destroys nothing that was borrowed. */
void device_close(Device *cuda);

#endif
