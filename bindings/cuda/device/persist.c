#include "bindings/cuda/device/persist.h"

#include "bindings/cuda/device/queue.h"

static bool supported;
static size_t set_aside;

/* A card before Ampere refuses these calls, as does one under MIG or MPS. */
static Status unless_refused(CUresult result, const char *call) {
    bool is_refusal = result == CUDA_ERROR_UNSUPPORTED_LIMIT ||
                      result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_INVALID_VALUE;
    return is_refusal ? STATUS_OK : cuda_check(result, call);
}

Status persist_open(void) {
    CUresult result = cu.CtxGetLimit(&set_aside, CU_LIMIT_PERSISTING_L2_CACHE_SIZE);
    supported = result == CUDA_SUCCESS;
    return unless_refused(result, "cuCtxGetLimit");
}

Status persist_unpin(void) {
    if (!supported)
        return STATUS_OK;
    return unless_refused(cu.CtxResetPersistingL2Cache(), "cuCtxResetPersistingL2Cache");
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

Status persist_end_case(void) {
    size_t now = set_aside;
    if (!supported)
        return STATUS_OK;
    TRY(persist_unpin());
    TRY(close_window(queue_or_current(NULL)->stream));
    TRY(close_window(NULL));
    TRY(CU(CtxGetLimit, &now, CU_LIMIT_PERSISTING_L2_CACHE_SIZE));
    if (now == set_aside)
        return STATUS_OK;
    return CU(CtxSetLimit, CU_LIMIT_PERSISTING_L2_CACHE_SIZE, set_aside);
}
