#include "bindings/cuda/device/gemm.h"

#include "bindings/cuda/compile/toolkit.h"
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/memory.h"
#include "bindings/cuda/device/queue.h"

#include <stdlib.h>

enum { WORKSPACE_BYTES = 32 << 20, PLANS = 64, FIRST_CC_WITH_FP8 = 89, FIRST_CC_WITH_TF32 = 80 };

/* Hopper has had FP8 in every cuBLAS 12, and Ada only since this one. */
enum { ADA = 89, FIRST_CUBLAS_WITH_ADA_FP8 = 120103 };

/* What decides the algorithm. The fields have one type, so there is no padding and memcmp can
 * compare keys. */
typedef struct {
    int64_t types[3], alignments[3], m, n, k, batch, transpose_a, transpose_b, tf32;
} Key;

/* cuBLAS is column-major, and reads a row-major matrix as its transpose. So it is asked for
 * c' = b' a', and "first" and "second" below are b and a. */
typedef struct {
    Key key;
    void *operation, *first, *second, *result;
    LtChoice choice;
} Plan;

typedef struct Products {
    void *handle; /* cuBLAS's */
    Plan plans[PLANS];
    size_t plans_made;
} Products;

/* A process loads the library once. */
CublasLt lt;
static ToolkitLibrary library;

#define SYMBOL(name)                                                                               \
    { "cublasLt" #name, &table.name }

static Status load(void) {
    CublasLt table = {0};
    const ToolkitSymbol symbols[] = {
        SYMBOL(GetVersion),
        SYMBOL(GetStatusName),
        SYMBOL(Create),
        SYMBOL(Destroy),
        SYMBOL(MatmulDescCreate),
        SYMBOL(MatmulDescDestroy),
        SYMBOL(MatmulDescSetAttribute),
        SYMBOL(MatrixLayoutCreate),
        SYMBOL(MatrixLayoutDestroy),
        SYMBOL(MatrixLayoutSetAttribute),
        SYMBOL(MatmulPreferenceCreate),
        SYMBOL(MatmulPreferenceDestroy),
        SYMBOL(MatmulPreferenceSetAttribute),
        SYMBOL(MatmulAlgoGetHeuristic),
        SYMBOL(Matmul),
    };
    if (lt.Create)
        return STATUS_OK;
    TRY(toolkit_load("cublasLt", "cublas", symbols, sizeof symbols / sizeof *symbols, &library));
    lt = table;
    return STATUS_OK;
}

void gemm_survey(Facts *notes) {
    if (load() != STATUS_OK) {
        facts_text(notes, NULL, "%s", status_message());
        return;
    }
    size_t version = lt.GetVersion();
    facts_text(notes, NULL, "cuBLAS %zu.%zu: %s", version / 10000, version / 100 % 100,
               library.path);
}

static Status check(int result) {
    if (result == 0)
        return STATUS_OK;
    TRY(cuda_health());
    return status_failed("cuBLAS failed: %s", lt.GetStatusName(result));
}

static cudaDataType data_type(Element element) {
    switch (element) {
    case ELEMENT_I8: return CUDA_R_8I;
    case ELEMENT_I32: return CUDA_R_32I;
    case ELEMENT_F8E4M3: return CUDA_R_8F_E4M3;
    case ELEMENT_F8E5M2: return CUDA_R_8F_E5M2;
    case ELEMENT_F16: return CUDA_R_16F;
    case ELEMENT_BF16: return CUDA_R_16BF;
    case ELEMENT_F64: return CUDA_R_64F;
    default: return CUDA_R_32F;
    }
}

/* The type of the sums, and of alpha and beta. */
static Element scale_type(const Gemm *gemm) {
    return gemm->c_type == ELEMENT_F64 || gemm->c_type == ELEMENT_I32 ? gemm->c_type : ELEMENT_F32;
}

static int64_t alignment(Memory memory) {
    return 1LL << __builtin_ctzll(memory_device_address(memory) | 256);
}

static Key key_of(const Gemm *g) {
    return (Key){{g->b_type, g->a_type, g->c_type},
                 {alignment(g->b), alignment(g->a), alignment(g->c)},
                 g->m,
                 g->n,
                 g->k,
                 g->batch,
                 g->transpose_a,
                 g->transpose_b,
                 g->tf32};
}

static Status make_layout(void **layout, Element element, int64_t rows, int64_t columns,
                          int64_t batch) {
    int32_t count = (int32_t)batch;
    int64_t stride = rows * columns;
    TRY(check(lt.MatrixLayoutCreate(layout, data_type(element), (uint64_t)columns, (uint64_t)rows,
                                    columns)));
    if (batch == 1)
        return STATUS_OK;
    TRY(check(lt.MatrixLayoutSetAttribute(*layout, LT_BATCH_COUNT, &count, sizeof count)));
    return check(lt.MatrixLayoutSetAttribute(*layout, LT_BATCH_STRIDE, &stride, sizeof stride));
}

static Status describe(const Gemm *g, Plan *plan) {
    Element scale = scale_type(g);
    int compute = scale == ELEMENT_F64   ? LT_COMPUTE_64F
                  : scale == ELEMENT_I32 ? LT_COMPUTE_32I
                  : g->tf32              ? LT_COMPUTE_TF32
                                         : LT_COMPUTE_32F;
    int32_t first = g->transpose_b, second = g->transpose_a;
    TRY(check(lt.MatmulDescCreate(&plan->operation, compute, data_type(scale))));
    TRY(check(lt.MatmulDescSetAttribute(plan->operation, LT_TRANSPOSE_A, &first, sizeof first)));
    TRY(check(lt.MatmulDescSetAttribute(plan->operation, LT_TRANSPOSE_B, &second, sizeof second)));
    TRY(make_layout(&plan->first, g->b_type, first ? g->n : g->k, first ? g->k : g->n, g->batch));
    TRY(make_layout(&plan->second, g->a_type, second ? g->k : g->m, second ? g->m : g->k,
                    g->batch));
    return make_layout(&plan->result, g->c_type, g->m, g->n, g->batch);
}

static Status choose(Device *cuda, const Gemm *gemm, Plan *plan, void *preference) {
    uint64_t workspace = WORKSPACE_BYTES;
    TRY(check(lt.MatmulPreferenceSetAttribute(preference, LT_MOST_WORKSPACE, &workspace,
                                              sizeof workspace)));
    for (int i = 0; i < 4; i++) {
        uint32_t bytes = (uint32_t)plan->key.alignments[i < 3 ? i : 2];
        TRY(check(
            lt.MatmulPreferenceSetAttribute(preference, LT_ALIGNMENT_A + i, &bytes, sizeof bytes)));
    }
    int found = 0;
    int result = lt.MatmulAlgoGetHeuristic(cuda->products->handle, plan->operation, plan->first,
                                           plan->second, plan->result, plan->result, preference, 1,
                                           &plan->choice, &found);
    if (result != LT_NOT_SUPPORTED && (result != 0 || found > 0))
        return check(result);
    const char *hint =
        element_size(gemm->a_type) == 1
            ? " (8-bit types want transpose_b = true, and sizes that are multiples of 16)"
            : "";
    return status_failed("cuBLAS has no kernel for this product on this card%s", hint);
}

static void forget(Plan *plan) {
    void *layouts[] = {plan->first, plan->second, plan->result};
    for (size_t i = 0; i < 3; i++) {
        if (layouts[i])
            lt.MatrixLayoutDestroy(layouts[i]);
    }
    if (plan->operation)
        lt.MatmulDescDestroy(plan->operation);
    *plan = (Plan){0};
}

static Status make_plan(Device *cuda, const Gemm *gemm, Plan *plan) {
    bool fp8 = gemm->a_type == ELEMENT_F8E4M3 || gemm->a_type == ELEMENT_F8E5M2;
    if (fp8 && cuda->card.cc < FIRST_CC_WITH_FP8)
        return status_unavailable("FP8 needs compute capability 8.9, and this card is %s",
                                  cuda->card.arch);
    if ((gemm->tf32 || gemm->a_type == ELEMENT_BF16) && cuda->card.cc < FIRST_CC_WITH_TF32)
        return status_unavailable("TF32 and BF16 need compute capability 8.0, and this card is %s",
                                  cuda->card.arch);
    TRY(load());
    size_t version = lt.GetVersion();
    if (fp8 && cuda->card.cc == ADA && version < FIRST_CUBLAS_WITH_ADA_FP8)
        return status_unavailable("FP8 on sm_89 needs cuBLAS 12.1.3 or later, not %zu.%zu.%zu",
                                  version / 10000, version / 100 % 100, version % 100);
    if (!cuda->products->handle)
        TRY(check(lt.Create(&cuda->products->handle)));
    void *preference = NULL;
    plan->key = key_of(gemm);
    TRY(describe(gemm, plan));
    TRY(check(lt.MatmulPreferenceCreate(&preference)));
    Status status = choose(cuda, gemm, plan, preference);
    lt.MatmulPreferenceDestroy(preference);
    return status;
}

static Plan *find_plan(Device *cuda, const Gemm *gemm) {
    Key key = key_of(gemm);
    for (size_t i = 0; cuda->products && i < PLANS; i++) {
        if (memcmp(&cuda->products->plans[i].key, &key, sizeof key) == 0)
            return &cuda->products->plans[i];
    }
    return NULL;
}

bool gemm_is_prepared(Device *cuda, const Gemm *gemm, Queue *queue) {
    const Plan *plan = find_plan(cuda, gemm);
    return plan && (plan->choice.workspace == 0 || queue_or_current(cuda, queue)->workspace);
}

static Bits scale_bits(Element type, double value) {
    return type == ELEMENT_I32 ? (Bits)(long long)value : element_from_double(type, value);
}

Status gemm_enqueue(Device *cuda, const Gemm *gemm, Queue *queue) {
    if (!cuda->products && !(cuda->products = calloc(1, sizeof(Products))))
        return status_no_memory();
    Plan *plan = find_plan(cuda, gemm);
    if (!plan) {
        plan = &cuda->products->plans[cuda->products->plans_made++ % PLANS];
        forget(plan);
        Status status = make_plan(cuda, gemm, plan);
        if (status != STATUS_OK) {
            forget(plan);
            return status;
        }
    }
    CUstream stream = NULL;
    queue = queue_or_current(cuda, queue);
    if (plan->choice.workspace > 0 && !queue->workspace)
        TRY(CU(MemAlloc, &queue->workspace, WORKSPACE_BYTES));
    TRY(queue_enter(cuda, queue, &stream));
    Bits alpha = scale_bits(scale_type(gemm), gemm->alpha),
         beta = scale_bits(scale_type(gemm), gemm->beta);
    char *c = memory_address(gemm->c);
    return check(lt.Matmul(cuda->products->handle, plan->operation, &alpha, memory_address(gemm->b),
                           plan->first, memory_address(gemm->a), plan->second, &beta, c,
                           plan->result, c, plan->result, plan->choice.algorithm,
                           (void *)(uintptr_t)queue->workspace,
                           queue->workspace ? WORKSPACE_BYTES : 0, stream));
}

void gemm_close(Device *cuda) {
    Products *products = cuda->products;
    if (!products)
        return;
    for (size_t i = 0; i < PLANS; i++)
        forget(&products->plans[i]);
    if (products->handle)
        lt.Destroy(products->handle);
    free(products);
}
