/* The dry driver's modules. A kernel's limits are read from its real cubin, so that `check` refuses
 * the launches that a card would. NVIDIA does not document these records: one that is not
 * understood only makes `check` more lenient, and nothing else depends on them. */
#include "bindings/cuda/compile/image.h"
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/dry/dry.h"

#include <stdlib.h>

enum {
    RECORD_HAS_BODY = 4,
    RECORD_BOUNDS = 0x05,
    RECORD_PARAMETER = 0x17,
    RECORD_REGISTERS = 0x2F
};
enum {
    MOST_THREADS = 1024,
    REGISTER_FILE = 65536,
    WARP = 32,
    RESERVED_SHARED = 1024,
    DEFAULT_SHARED = 48 << 10
};

struct CUfunc_st {
    CUfunction next;
    const char *image;
    int registers, most_threads, shared;
    char name[];
};

struct CUmod_st {
    CUfunction functions;
    char image[];
};

static int least(int a, int b) {
    return a < b ? a : b;
}

/* Finds the next record of that type: three words of its body, the rest being zeros. */
static bool next_record(const char *section, size_t size, size_t *at, int type, uint32_t words[3]) {
    while (section && *at + 4 <= size) {
        const char *record = section + *at;
        uint16_t length = 0;
        if (record[0] == RECORD_HAS_BODY)
            memcpy(&length, record + 2, sizeof length);
        *at += 4 + (size_t)length;
        if (record[1] == type && *at <= size) {
            memset(words, 0, 3 * sizeof *words);
            memcpy(words, record + 4, length < 3 * sizeof *words ? length : 3 * sizeof *words);
            return true;
        }
    }
    return false;
}

static void read_limits(CUfunction function) {
    const char *image = function->image;
    size_t size = 0, at = 0;
    uint32_t words[3];
    const char *section = cubin_section(image, ".nv.info", "", &size);
    while (next_record(section, size, &at, RECORD_REGISTERS, words)) {
        if (words[0] == cubin_symbol(image, function->name, &(size_t){0}) && words[1] > 0 &&
            words[1] < 256)
            function->registers = (int)words[1];
    }
    /* Registers are handed out by the warp in eights, from four equal files. */
    int warps = REGISTER_FILE / 4 / (WARP * ((function->registers + 7) / 8 * 8)) * 4;
    function->most_threads = least(MOST_THREADS, warps * WARP);
    section = cubin_section(image, ".nv.info.", function->name, &size);
    at = 0;
    if (next_record(section, size, &at, RECORD_BOUNDS, words))
        function->most_threads =
            least(function->most_threads, (int)(words[0] * words[1] * words[2]));
    cubin_section(image, ".nv.shared.", function->name, &size);
    bool reserves =
        cubin_section(image, ".nv.shared.", "reserved.0", &at) && size >= RESERVED_SHARED;
    function->shared = (int)size - (reserves ? RESERVED_SHARED : 0);
}

static CUresult load(CUmodule *module, const void *image, unsigned count, CUjit_option *options,
                     void **values) {
    (void)count, (void)options, (void)values;
    size_t size = image_size(image);
    if (!(*module = calloc(1, sizeof **module + size + 1)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    memcpy((*module)->image, image, size);
    return CUDA_SUCCESS;
}

static CUresult unload(CUmodule module) {
    while (module->functions) {
        CUfunction function = module->functions;
        module->functions = function->next;
        free(function);
    }
    free(module);
    return CUDA_SUCCESS;
}

static CUresult get_function(CUfunction *found, CUmodule module, const char *name) {
    size_t size = 0, length = strlen(name) + 1;
    bool cubin = image_is_cubin(module->image);
    if (cubin && !cubin_section(module->image, ".text.", name, &size))
        return CUDA_ERROR_NOT_FOUND;
    CUfunction function = malloc(sizeof *function + length);
    if (!function)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *function = (struct CUfunc_st){module->functions, module->image, WARP, MOST_THREADS, 0};
    memcpy(function->name, name, length);
    if (cubin)
        read_limits(function);
    *found = module->functions = function;
    return CUDA_SUCCESS;
}

/* PTX is not read for sizes: a variable that it names gets room for any use. */
static CUresult get_global(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) {
    *bytes = strstr(module->image, name) ? 1 << 20 : 0;
    size_t cubin_index =
        image_is_cubin(module->image) ? cubin_symbol(module->image, name, bytes) : 0;
    *address = (1ULL << 60) + (cubin_index << 32) + ((uintptr_t)module << 8);
    return *bytes ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

static CUresult get_attribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = function->most_threads; break;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = function->shared; break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        *value = DEFAULT_SHARED - function->shared;
        break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *value = function->registers; break;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: *value = cuda_device.cc; break;
    default: *value = 0;
    }
    return CUDA_SUCCESS;
}

static CUresult get_parameter(CUfunction function, size_t index, size_t *offset, size_t *bytes) {
    size_t size = 0, at = 0;
    uint32_t words[3];
    const char *section = cubin_section(function->image, ".nv.info.", function->name, &size);
    while (next_record(section, size, &at, RECORD_PARAMETER, words)) {
        if ((words[1] & 0xFFFF) == index) {
            *offset = words[1] >> 16;
            *bytes = words[2] >> 18;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

static CUresult count_blocks(int *blocks, CUfunction function, int block, size_t shared) {
    int threads = (block + WARP - 1) / WARP * WARP, bytes = function->shared + (int)shared;
    *blocks = least(least(32, cuda_device.threads_per_sm / threads),
                    REGISTER_FILE / (threads * function->registers));
    *blocks = least(*blocks,
                    (cuda_device.shared_per_block + RESERVED_SHARED) / (bytes + RESERVED_SHARED));
    return CUDA_SUCCESS;
}

static CUresult best_block(int *grid, int *block, CUfunction function, CUoccupancyB2DSize sizer,
                           size_t shared, int most) {
    (void)sizer, (void)shared, (void)most;
    *grid = cuda_device.sm_count;
    *block = function->most_threads;
    return CUDA_SUCCESS;
}

const char *dry_function_name(CUfunction function) {
    return function->name;
}

void dry_install_modules(void) {
    cu.ModuleLoadDataEx = load;
    cu.ModuleUnload = unload;
    cu.ModuleGetFunction = get_function;
    cu.ModuleGetGlobal = get_global;
    cu.FuncGetAttribute = get_attribute;
    cu.FuncGetParamInfo = get_parameter;
    cu.OccupancyMaxActiveBlocksPerMultiprocessor = count_blocks;
    cu.OccupancyMaxPotentialBlockSize = best_block;
}
