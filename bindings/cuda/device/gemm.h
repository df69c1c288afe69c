/* Row-major matrix products on cuBLAS. Its Lt interface is the one that has every type. */
#ifndef GPUBENCH_CUDA_GEMM_H
#define GPUBENCH_CUDA_GEMM_H

#include "bindings/cuda/device/state.h"

#include <library_types.h>

/* The part of cublasLt.h that is used. It is declared here so that gpubench builds with a toolkit
 * that has no cuBLAS; a unit test holds it to the real header. */
typedef struct {
    uint64_t algorithm[8];
    size_t workspace;
    int state;
    float waves;
    int reserved[4];
} LtChoice;

enum {
    LT_NOT_SUPPORTED = 15,
    LT_COMPUTE_32F = 68,
    LT_COMPUTE_64F = 70,
    LT_COMPUTE_32I = 72,
    LT_COMPUTE_TF32 = 77,
    LT_TRANSPOSE_A = 3,
    LT_TRANSPOSE_B = 4,
    LT_BATCH_COUNT = 5,
    LT_BATCH_STRIDE = 6,
    LT_MOST_WORKSPACE = 1,
    LT_ALIGNMENT_A = 5, /* B, C and D follow */
};

typedef int LtSet(void *object, int attribute, const void *value, size_t size);

typedef struct {
    size_t (*GetVersion)(void);
    const char *(*GetStatusName)(int status);
    int (*Create)(void **handle);
    int (*MatmulDescCreate)(void **operation, int compute, cudaDataType scale);
    int (*MatrixLayoutCreate)(void **layout, cudaDataType type, uint64_t rows, uint64_t columns,
                              int64_t stride);
    int (*MatmulPreferenceCreate)(void **preference);
    int (*Destroy)(void *), (*MatmulDescDestroy)(void *), (*MatrixLayoutDestroy)(void *),
        (*MatmulPreferenceDestroy)(void *);
    LtSet *MatmulDescSetAttribute, *MatrixLayoutSetAttribute, *MatmulPreferenceSetAttribute;
    int (*MatmulAlgoGetHeuristic)(void *handle, void *operation, void *a, void *b, void *c, void *d,
                                  void *preference, int wanted, LtChoice *choices, int *found);
    int (*Matmul)(void *handle, void *operation, const void *alpha, const void *a, void *a_layout,
                  const void *b, void *b_layout, const void *beta, const void *c, void *c_layout,
                  void *d, void *d_layout, const void *algorithm, void *workspace,
                  size_t workspace_size, void *stream);
} CublasLt;

/* The library's functions. If a stand-in fills them before the first use, the library is not
 * loaded. */
extern CublasLt lt;

/* c = alpha a b + beta c, where a is m by k, b is k by n, each after its transposition. */
typedef struct {
    Memory a, b, c;
    Element a_type, b_type, c_type;
    int64_t m, n, k, batch;
    bool transpose_a, transpose_b, tf32;
    double alpha, beta;
} Gemm;

/* Whether gemm_enqueue can do this without loading or allocating, which may wait for the device. */
bool gemm_is_prepared(Device *cuda, const Gemm *gemm, Queue *queue);
Status gemm_enqueue(Device *cuda, const Gemm *gemm, Queue *queue);

void gemm_survey(Facts *notes);
void gemm_close(Device *cuda);

#endif
