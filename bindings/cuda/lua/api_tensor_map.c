/* cuda.tensor_map: describes a tiled tensor to the copy engine of compute capability 9.0. */
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/lua/api.h"
#include "bindings/lua/buffer/buffer.h"
#include "bindings/lua/keys.h"
#include "bindings/lua/pointer.h"

enum { MOST_DIMENSIONS = 5, LARGEST_BOX = 256, GRANULE = 16, FIRST_CC = 90 };

/* Dimensions go from the innermost out, as a kernel's coordinates do. */
typedef struct {
    size_t rank, element_size;
    cuuint64_t shape[MOST_DIMENSIONS], strides[MOST_DIMENSIONS]; /* bytes; [0] is dimension 1's */
    cuuint32_t box[MOST_DIMENSIONS], steps[MOST_DIMENSIONS];
} TensorMap;

static CUtensorMapDataType data_type(Element element) {
    switch (element) {
    case ELEMENT_F16: return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case ELEMENT_BF16: return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case ELEMENT_F32: return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case ELEMENT_F64: return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    case ELEMENT_I32: return CU_TENSOR_MAP_DATA_TYPE_INT32;
    case ELEMENT_U32: return CU_TENSOR_MAP_DATA_TYPE_UINT32;
    case ELEMENT_I64: return CU_TENSOR_MAP_DATA_TYPE_INT64;
    case ELEMENT_U64: return CU_TENSOR_MAP_DATA_TYPE_UINT64;
    default:
        return element_size(element) == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                          : CU_TENSOR_MAP_DATA_TYPE_UINT8;
    }
}

/* Reads a list of exactly `count` numbers from 1 to `most`; false where the key is absent. */
static bool read_list(lua_State *L, const char *key, size_t count, lua_Integer most,
                      cuuint64_t *values) {
    bool present = option_push(L, 1, key);
    if (present && (!lua_istable(L, -1) || lua_rawlen(L, -1) != count))
        raise_error(L, "%s must be a list of %zu numbers", key, count);
    for (size_t i = 0; present && i < count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        values[i] = (cuuint64_t)value_integer(L, -1, key, 1, most);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return present;
}

static void read_strides(lua_State *L, const Buffer *buffer, TensorMap *tensor) {
    bool given = read_list(L, "strides", tensor->rank - 1, 1LL << 36, tensor->strides);
    double last = (double)tensor->shape[0] - 1, stride = 1;
    for (size_t i = 1; i < tensor->rank; i++) {
        stride = given ? (double)tensor->strides[i - 1] : stride * (double)tensor->shape[i - 1];
        last += stride * (double)(tensor->shape[i] - 1);
        tensor->strides[i - 1] = (cuuint64_t)fmin(stride, 0x1p40) * tensor->element_size;
        if (tensor->strides[i - 1] % GRANULE != 0)
            raise_error(L, "a tensor's rows must be a multiple of %d bytes apart", GRANULE);
    }
    if (last >= (double)buffer->count)
        raise_error(L, "the tensor spans %.0f elements, but the buffer has %zu", last + 1,
                    buffer->count);
}

static TensorMap read_tensor(lua_State *L, const Buffer *buffer) {
    TensorMap tensor = {.element_size = element_size(buffer->element)};
    tensor.rank = option_push(L, 1, "shape") && lua_istable(L, -1) ? lua_rawlen(L, -1) : 0;
    lua_pop(L, 1);
    cuuint64_t box[MOST_DIMENSIONS] = {0}, steps[MOST_DIMENSIONS] = {1, 1, 1, 1, 1};
    if (tensor.rank < 1 || tensor.rank > MOST_DIMENSIONS ||
        !read_list(L, "box", tensor.rank, LARGEST_BOX, box))
        raise_error(
            L, "a tensor map needs shape and box: lists of one to five sizes, the innermost first");
    read_list(L, "shape", tensor.rank, 1LL << 32, tensor.shape);
    read_list(L, "steps", tensor.rank, 8, steps);
    read_strides(L, buffer, &tensor);
    for (size_t i = 0; i < tensor.rank; i++) {
        tensor.box[i] = (cuuint32_t)box[i];
        tensor.steps[i] = (cuuint32_t)steps[i];
    }
    if (box[0] * tensor.element_size % GRANULE != 0 || buffer->memory.offset % GRANULE != 0)
        raise_error(L, "the buffer's start and the box's first size must be multiples of %d bytes",
                    GRANULE);
    return tensor;
}

/* The driver's enumerations for these count 0 for none, then 1 for `least`, doubling twice. */
static int read_bytes_choice(lua_State *L, const char *key, lua_Integer least) {
    lua_Integer bytes = option_integer(L, 1, key, 0, 4 * least, 0);
    if (bytes != 0 && bytes != least && bytes != 2 * least && bytes != 4 * least)
        raise_error(L, "%s must be 0, %lld, %lld or %lld", key, least, 2 * least, 4 * least);
    return bytes == 4 * least ? 3 : (int)(bytes / least);
}

int cuda_tensor_map(lua_State *L) {
    static const char *const known[] = {"buffer",  "shape",        "box",     "strides", "steps",
                                        "swizzle", "l2_promotion", "outside", NULL};
    static const char *const outside[] = {"zero", "nan", NULL};
    lua_settop(L, 1);
    keys_check(L, 1, known, "cuda.tensor_map");
    option_push(L, 1, "buffer");
    const Buffer *buffer = buffer_check(L, 2, "buffer");
    buffer_require_c_order(L, buffer, "cuda.tensor_map");
    if (buffer->resource.backend != &cuda_backend)
        raise_error(L, "buffer must be in CUDA memory");
    if (cuda_backend.state->card.cc < FIRST_CC)
        raise_status(
            L, status_unavailable("tensor maps need compute capability 9.0, and this card is %s",
                                  cuda_backend.state->card.arch));
    TensorMap tensor = read_tensor(L, buffer);
    int swizzle = read_bytes_choice(L, "swizzle", 32),
        promotion = read_bytes_choice(L, "l2_promotion", 64);
    if (swizzle && tensor.box[0] * tensor.element_size > (size_t)GRANULE << swizzle)
        raise_error(L, "the box's first size must not pass the swizzle's %d bytes",
                    GRANULE << swizzle);
    CUtensorMap map;
    raise_unless_ok(L, CU(TensorMapEncodeTiled, &map, data_type(buffer->element),
                          (cuuint32_t)tensor.rank, memory_address(buffer->memory), tensor.shape,
                          tensor.strides, tensor.box, tensor.steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                          swizzle, promotion, option_choice(L, 1, "outside", outside)));
    Opaque *opaque = resource_new(L, &opaque_class, &cuda_backend);
    _Static_assert(sizeof map <= sizeof opaque->bytes, "a tensor map fits an opaque value");
    opaque->size = sizeof map;
    memcpy(opaque->bytes, &map, sizeof map);
    resource_need(L, -1, 2);
    resource_open(&opaque->resource);
    return 1;
}
