/* The CUDA device that this process has opened, and facts about any device. */
#ifndef GPUBENCH_CUDA_DEVICE_H
#define GPUBENCH_CUDA_DEVICE_H

#include "bindings/base/uuid.h"
#include "bindings/cuda/device/state.h"

extern const Backend cuda_backend;

Status device_count(int *devices);
Status device_describe(Device *cuda, int index, Facts *facts, Facts *attributes);

/* Makes later loads of the toolkit's libraries pick a version for that compute capability. */
void device_choose_toolkit(int cc);

Status device_read_limits(int index, CudaCard *card);
Status device_read_uuid(CUdevice handle, char text[UUID_TEXT]);

Status device_wait(Device *cuda);

#endif
