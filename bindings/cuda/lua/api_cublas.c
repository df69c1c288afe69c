/* cublas.gemm, for scripts. */
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/gemm.h"
#include "bindings/cuda/lua/api.h"
#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/element.h"
#include "bindings/lua/keys.h"
#include "bindings/lua/stream.h"

static int64_t read_size(lua_State *L, const char *key) {
    int64_t size = option_integer(L, 1, key, 1, INT32_MAX, 0);
    if (!size)
        raise_error(L, "cublas.gemm needs %s", key);
    return size;
}

static Memory read_matrix(lua_State *L, const char *key, int64_t rows, int64_t columns,
                          int64_t batch, Element *type) {
    option_push(L, 1, key);
    const Buffer *buffer = buffer_check(L, -1, key);
    if (!buffer_on_device(buffer) || buffer->resource.backend != &cuda_backend)
        raise_error(L, "%s must be in CUDA device memory", key);
    buffer_require_c_order(L, buffer, "cublas.gemm");
    if (buffer->count / (size_t)batch < (size_t)(rows * columns))
        raise_error(L, "%s has %zu elements, too few for %lld of %lld by %lld", key, buffer->count,
                    (long long)batch, (long long)rows, (long long)columns);
    activity_keep(L, -1);
    lua_pop(L, 1);
    *type = buffer->element;
    return buffer_slice(buffer, 0, (size_t)(batch * rows * columns));
}

static bool is_fp8(Element type) {
    return type == ELEMENT_F8E4M3 || type == ELEMENT_F8E5M2;
}

static bool types_go_together(Element a, Element b, Element c) {
    if (is_fp8(a) && is_fp8(b))
        return (a == ELEMENT_F8E4M3 || b == ELEMENT_F8E4M3) &&
               (c == ELEMENT_F16 || c == ELEMENT_BF16 || c == ELEMENT_F32);
    if (a == ELEMENT_I8)
        return b == a && c == ELEMENT_I32;
    return element_is_float(a) && b == a && (c == a || (c == ELEMENT_F32 && element_size(a) == 2));
}

static void validate(lua_State *L, const Gemm *g) {
    if (!types_go_together(g->a_type, g->b_type, g->c_type))
        raise_error(L, "cuBLAS cannot multiply %s by %s into %s", element_name(g->a_type),
                    element_name(g->b_type), element_name(g->c_type));
    if (g->tf32 && g->a_type != ELEMENT_F32)
        raise_error(L, "math = \"tf32\" is for f32 buffers");
    bool whole = g->alpha == trunc(g->alpha) && g->beta == trunc(g->beta) &&
                 fmax(fabs(g->alpha), fabs(g->beta)) <= INT32_MAX;
    if (g->c_type == ELEMENT_I32 && !whole)
        raise_error(L, "an integer product takes whole numbers for alpha and beta");
    if (memory_overlaps(g->c, g->a) || memory_overlaps(g->c, g->b))
        raise_error(L, "c overlaps a or b");
}

int cublas_gemm(lua_State *L) {
    static const char *const known[] = {"a",    "b",     "c",           "m",           "n",
                                        "k",    "batch", "transpose_a", "transpose_b", "alpha",
                                        "beta", "math",  "stream",      NULL};
    static const char *const modes[] = {"exact", "tf32", NULL};
    keys_check(L, 1, known, "cublas.gemm");
    Gemm g = {.m = read_size(L, "m")};
    g.n = read_size(L, "n");
    g.k = read_size(L, "k");
    g.batch = option_integer(L, 1, "batch", 1, INT32_MAX, 1);
    g.a = read_matrix(L, "a", g.m, g.k, g.batch, &g.a_type);
    g.b = read_matrix(L, "b", g.k, g.n, g.batch, &g.b_type);
    g.c = read_matrix(L, "c", g.m, g.n, g.batch, &g.c_type);
    g.transpose_a = option_boolean(L, 1, "transpose_a");
    g.transpose_b = option_boolean(L, 1, "transpose_b");
    g.alpha = option_number(L, 1, "alpha", 1);
    g.beta = option_number(L, 1, "beta", 0);
    g.tf32 = option_choice(L, 1, "math", modes) == 1;
    validate(L, &g);
    option_push(L, 1, "stream");
    Queue *queue = stream_optional(L, -1, &cuda_backend);
    if (!state_of(L)->capturing && !gemm_is_prepared(cuda_backend.state, &g, queue))
        activity_block(L, &cuda_backend, "cuBLAS's first product of a shape");
    activity_enqueue(state_of(L), &cuda_backend, queue, WORK_KERNEL);
    raise_unless_ok(L, gemm_enqueue(cuda_backend.state, &g, queue));
    return 0;
}
