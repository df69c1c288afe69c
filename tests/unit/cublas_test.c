/* gemm.h declares its part of cuBLAS itself; this holds it to the real header. */
#if __has_include(<cublasLt.h>)
#include "bindings/cuda/device/gemm.h"
#include "tests/unit/suite.h"

#include <cublasLt.h>

TEST(declarations_match_cublas_lt) {
    const size_t pairs[][2] = {
        {sizeof(LtChoice), sizeof(cublasLtMatmulHeuristicResult_t)},
        {offsetof(LtChoice, workspace), offsetof(cublasLtMatmulHeuristicResult_t, workspaceSize)},
        {LT_NOT_SUPPORTED, CUBLAS_STATUS_NOT_SUPPORTED},
        {LT_COMPUTE_32F, CUBLAS_COMPUTE_32F},
        {LT_COMPUTE_64F, CUBLAS_COMPUTE_64F},
        {LT_COMPUTE_32I, CUBLAS_COMPUTE_32I},
        {LT_COMPUTE_TF32, CUBLAS_COMPUTE_32F_FAST_TF32},
        {LT_TRANSPOSE_A, CUBLASLT_MATMUL_DESC_TRANSA},
        {LT_TRANSPOSE_B, CUBLASLT_MATMUL_DESC_TRANSB},
        {LT_BATCH_COUNT, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT},
        {LT_BATCH_STRIDE, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET},
        {LT_MOST_WORKSPACE, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES},
        {LT_ALIGNMENT_A, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES},
        {LT_ALIGNMENT_A + 3, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES},
        {true, CUBLAS_OP_T},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        CU_ASSERT_EQUAL(pairs[i][0], pairs[i][1]);
}
#endif
