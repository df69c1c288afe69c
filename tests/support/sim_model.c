/* What sets one machine's card and libraries apart, from the environment:
 *   SIM_INTEGRATED    it shares the host's memory
 *   SIM_COMPUTE_MODE  a CUcomputemode. In exclusive-process mode, a context holds the lock of the
 *                     file "context" in the current folder.
 *   SIM_SECOND_CC     the compute capability of device 1
 *   SIM_CUBLAS        cuBLAS's version, such as 120002 */
#include "bindings/cuda/device/gemm.h"
#include "bindings/cuda/dry/dry_card.h"
#include "tests/support/sim.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

static CudaDriver plain;

static int setting(const char *name) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static CUresult get_attribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    CUresult result = plain.DeviceGetAttribute(value, attribute, device);
    int other_cc = device == 1 ? setting("SIM_SECOND_CC") : 0;
    if (attribute == CU_DEVICE_ATTRIBUTE_INTEGRATED)
        *value = setting("SIM_INTEGRATED");
    else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)
        *value = setting("SIM_COMPUTE_MODE");
    else if (other_cc && attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        *value = other_cc / 10;
    else if (other_cc && attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
        *value = other_cc % 10;
    return result;
}

/* The lock lasts as long as the process. */
static bool take_card(void) {
    static int descriptor = -1;
    if (descriptor < 0)
        descriptor = open("context", O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0;
}

static CUresult retain_context(CUcontext *context, CUdevice device) {
    int mode = setting("SIM_COMPUTE_MODE");
    if (mode == CU_COMPUTEMODE_PROHIBITED)
        return CUDA_ERROR_UNKNOWN;
    if (mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS && !take_card())
        return CUDA_ERROR_DEVICE_UNAVAILABLE;
    if (device == 1 && setting("SIM_SECOND_CC"))
        dry_card.cc = setting("SIM_SECOND_CC");
    return plain.DevicePrimaryCtxRetain(context, device);
}

/* A card has the same name before and after its context is made. */
static CUresult get_name(char *name, int size, CUdevice device) {
    if (device != 1 || !setting("SIM_SECOND_CC"))
        return plain.DeviceGetName(name, size, device);
    snprintf(name, (size_t)size, "dry sm_%d", setting("SIM_SECOND_CC"));
    return CUDA_SUCCESS;
}

static _Thread_local CUcontext current;

static CUresult get_context(CUcontext *context) {
    *context = current;
    return CUDA_SUCCESS;
}

static CUresult set_context(CUcontext context) {
    current = context;
    return CUDA_SUCCESS;
}

static size_t get_cublas_version(void) {
    return (size_t)setting("SIM_CUBLAS");
}

void sim_install_model(void) {
    plain = cu;
    cu.DeviceGetAttribute = get_attribute;
    cu.DeviceGetName = get_name;
    cu.DevicePrimaryCtxRetain = retain_context;
    cu.CtxGetCurrent = get_context;
    cu.CtxSetCurrent = set_context;
    if (getenv("SIM_CUBLAS"))
        lt.GetVersion = get_cublas_version;
}
