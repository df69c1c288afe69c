#include "bindings/cuda/device/persist.h"

#include "bindings/cuda/device/builtin.h"
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/memory.h"
#include "bindings/cuda/device/queue.h"

enum { SECTOR_BYTES = 32 };

/* A card before Ampere refuses these calls, as does one under MIG or MPS. */
static Status unless_refused(CUresult result, const char *call) {
    bool is_refusal = result == CUDA_ERROR_UNSUPPORTED_LIMIT ||
                      result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_INVALID_VALUE;
    return is_refusal ? STATUS_OK : cuda_check(result, call);
}

Status persist_open(Device *cuda) {
    CUresult result = cu.CtxGetLimit(&cuda->persist.set_aside, CU_LIMIT_PERSISTING_L2_CACHE_SIZE);
    cuda->persist.is_supported = result == CUDA_SUCCESS;
    return unless_refused(result, "cuCtxGetLimit");
}

static Status make_decoys(Device *cuda, size_t bytes) {
    if (cuda->persist.decoys.bytes >= bytes)
        return STATUS_OK;
    persist_close(cuda);
    Status status = memory_alloc(cuda, PLACE_DEVICE, bytes, &cuda->persist.decoys);
    if (status == STATUS_OK)
        return memory_set(cuda, cuda->persist.decoys, 0, NULL);
    cuda->persist.decoys = (Memory){0};
    return status;
}

static Status touch_decoys(Device *cuda, size_t bytes, int pins) {
    CUdeviceptr data = memory_device_address(cuda->persist.decoys);
    size_t sectors = bytes / SECTOR_BYTES;
    return builtin_launch(cuda, BUILTIN_PIN, sectors, queue_or_current(cuda, NULL)->stream,
                          (void *[]){&data, &sectors, &pins});
}

/* Displaces the pinned lines by pinning decoy lines, and then unpins the decoys.
 * cuCtxResetPersistingL2Cache would do it in one call, but after about eight calls every kernel of
 * the process costs 0.18 us more. So it is used only when there is no memory for the decoys. */
Status persist_unpin(Device *cuda) {
    size_t share = 0;
    if (cuda->persist.is_supported)
        TRY(CU(CtxGetLimit, &share, CU_LIMIT_PERSISTING_L2_CACHE_SIZE));
    if (share == 0)
        return STATUS_OK;
    if (make_decoys(cuda, 2 * share) != STATUS_OK)
        return unless_refused(cu.CtxResetPersistingL2Cache(), "cuCtxResetPersistingL2Cache");
    TRY(touch_decoys(cuda, 2 * share, true));
    TRY(touch_decoys(cuda, 2 * share, false));
    return device_wait(cuda);
}

static Status close_window(CUstream stream) {
    const CUstreamAttrID window = CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW;
    CUstreamAttrValue value = {0};
    TRY(unless_refused(cu.StreamGetAttribute(stream, window, &value), "cuStreamGetAttribute"));
    if (value.accessPolicyWindow.num_bytes == 0)
        return STATUS_OK;
    value.accessPolicyWindow.num_bytes = 0;
    return CU(StreamSetAttribute, stream, window, &value);
}

Status persist_end_case(Device *cuda) {
    size_t now = cuda->persist.set_aside;
    if (!cuda->persist.is_supported)
        return STATUS_OK;
    TRY(persist_unpin(cuda));
    /* A caller that lends a context or a stream keeps its streams' access policies. */
    if (!cuda->borrowed.context && !cuda->borrowed.stream) {
        TRY(close_window(queue_or_current(cuda, NULL)->stream));
        TRY(close_window(NULL));
    }
    TRY(CU(CtxGetLimit, &now, CU_LIMIT_PERSISTING_L2_CACHE_SIZE));
    if (now == cuda->persist.set_aside)
        return STATUS_OK;
    return CU(CtxSetLimit, CU_LIMIT_PERSISTING_L2_CACHE_SIZE, cuda->persist.set_aside);
}

void persist_close(Device *cuda) {
    if (cuda->persist.decoys.handle)
        memory_free(cuda, cuda->persist.decoys);
    cuda->persist.decoys = (Memory){0};
}
