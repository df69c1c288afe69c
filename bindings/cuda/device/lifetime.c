#include "bindings/cuda/device/lifetime.h"

#include "bindings/base/sensors.h"
#include "bindings/cuda/compile/compile.h"
#include "bindings/cuda/device/builtin.h"
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/gemm.h"
#include "bindings/cuda/device/persist.h"
#include "bindings/cuda/device/queue.h"
#include "bindings/cuda/device/sweep.h"
#include "bindings/cuda/device/timer.h"

static bool is_taken;

bool device_is_taken(void) {
    return is_taken;
}

static Status make_context(void) {
    CUresult result = cu.DevicePrimaryCtxRetain(&cuda_device.context, cuda_device.handle);
    if (result == CUDA_SUCCESS)
        return STATUS_OK;
    cuda_device.context = NULL;
    int mode = CU_COMPUTEMODE_DEFAULT;
    TRY(CU(DeviceGetAttribute, &mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, cuda_device.handle));
    if (mode == CU_COMPUTEMODE_PROHIBITED)
        return status_failed("this card's compute mode is 'prohibited', so no process can use it");
    is_taken = mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS && result == CUDA_ERROR_DEVICE_UNAVAILABLE;
    return cuda_check(result, "cuDevicePrimaryCtxRetain");
}

static Status open_steps(int index) {
    char uuid[UUID_TEXT];
    TRY(device_read_limits(index, &cuda_device));
    device_choose_toolkit(cuda_device.cc);
    TRY(device_read_uuid(cuda_device.handle, uuid));
    /* These two work in threads while the context, which takes a tenth of a second, is made. */
    builtins_start();
    sensors.start(uuid);
    TRY(make_context());
    TRY(CU(CtxSetCurrent, cuda_device.context));
    TRY(persist_open());
    return queues_open();
}

Status device_open(int index) {
    is_taken = false;
    Status status = open_steps(index);
    if (status != STATUS_OK)
        device_close();
    return status;
}

void device_close(void) {
    gemm_close();
    timer_close();
    sweep_close();
    persist_close();
    builtins_close();
    queues_close();
    compile_forget();
    if (cuda_device.context)
        cu.DevicePrimaryCtxRelease(cuda_device.handle);
    cuda_device = (CudaDevice){0};
}
