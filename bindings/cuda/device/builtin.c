#include "bindings/cuda/device/builtin.h"

#include "bindings/cuda/compile/compile.h"
#include "bindings/cuda/device/device.h"
#include "bindings/sources/embedded.h"

#include <pthread.h>
#include <stdlib.h>

/* NVRTC compiles one program at a time. So only what most cases need is compiled ahead, in no more
 * time than the context takes to make, and the other kernels wait for their first use. */
typedef struct {
    const char *file, *define;
    Compiled *compiled;
    CUmodule module;
} Unit;

static Unit common = {.file = "bindings/cuda/device/builtin.cu", .define = "COMMON=1"};
static Unit general = {.file = "bindings/cuda/device/builtin.cu", .define = "COMMON=0"};
static Unit data = {.file = "bindings/cuda/device/data.cu"};
static Unit compare = {.file = "bindings/cuda/device/compare.cu"};
static Unit sweep = {.file = "bindings/cuda/device/sweep.cu"};
static pthread_t compiler;
static bool compiling;

static struct {
    const char *name;
    Unit *unit;
    CUfunction function;
    int resident; /* blocks on an SM */
} kernels[BUILTINS] = {
    [BUILTIN_IDLE] = {.name = "gpubench_idle", .unit = &common},
    [BUILTIN_PAUSE] = {.name = "gpubench_pause", .unit = &common},
    [BUILTIN_FLUSH] = {.name = "gpubench_flush", .unit = &common},
    [BUILTIN_PIN] = {.name = "gpubench_pin", .unit = &common},
    [BUILTIN_FILL_F32] = {.name = "gpubench_fill", .unit = &common},
    [BUILTIN_FILL] = {.name = "gpubench_fill", .unit = &general},
    [BUILTIN_NORMAL] = {.name = "gpubench_normal", .unit = &data},
    [BUILTIN_ASSIGN] = {.name = "gpubench_assign", .unit = &data},
    [BUILTIN_SCALES] = {.name = "gpubench_scales", .unit = &compare},
    [BUILTIN_COMPARE_F32] = {.name = "gpubench_compare_f32", .unit = &compare},
    [BUILTIN_COMPARE] = {.name = "gpubench_compare", .unit = &compare},
    [BUILTIN_SWEEP] = {.name = "gpubench_sweep", .unit = &sweep},
};

static SourceFile embedded_source(const char *name) {
    const EmbeddedFile *file = embedded_find(name);
    return (SourceFile){
        .name = file->name, .text = file->text, .size = (size_t)(file->end - file->text)};
}

static Status compile(Unit *unit) {
    SourceFile headers[] = {embedded_source("bindings/base/element_math.h"),
                            embedded_source("bindings/base/element_data.h"),
                            embedded_source("bindings/base/tensor/comparison.h"),
                            embedded_source("bindings/base/tensor/sweep.h"),
                            embedded_source("bindings/base/tensor/walk.h")};
    Source source = {.file = embedded_source(unit->file),
                     .defines = {&unit->define, unit->define ? 1 : 0},
                     .headers = headers,
                     .header_count = sizeof headers / sizeof *headers,
                     .is_builtin = true,
                     .arch = cuda_device.arch};
    compiled_release(unit->compiled);
    return compile_builtin(&source, &unit->compiled);
}

/* A failure here is met again, with its message, by whoever first needs the kernel. */
static void *compile_ahead(void *unit) {
    compile(unit);
    status_clear();
    return NULL;
}

void builtins_start(void) {
    compiling = pthread_create(&compiler, NULL, compile_ahead, &common) == 0;
}

static void finish_compiling(void) {
    if (compiling)
        pthread_join(compiler, NULL);
    compiling = false;
}

static void unload(Unit *unit) {
    compiled_release(unit->compiled);
    unit->compiled = NULL;
    if (unit->module)
        cu.ModuleUnload(unit->module);
    unit->module = NULL;
}

void builtins_close(void) {
    finish_compiling();
    unload(&common);
    unload(&general);
    unload(&data);
    unload(&compare);
    unload(&sweep);
    for (Builtin builtin = 0; builtin < BUILTINS; builtin++)
        kernels[builtin].function = NULL;
}

static Status load(Builtin builtin) {
    Unit *unit = kernels[builtin].unit;
    finish_compiling();
    if (!unit->compiled || !unit->compiled->image)
        TRY(compile(unit));
    if (!unit->module)
        TRY(CU(ModuleLoadDataEx, &unit->module, unit->compiled->image, 0, NULL, NULL));
    CUfunction function;
    TRY(CU(ModuleGetFunction, &function, unit->module, kernels[builtin].name));
    TRY(CU(OccupancyMaxActiveBlocksPerMultiprocessor, &kernels[builtin].resident, function,
           BUILTIN_BLOCK, 0));
    kernels[builtin].function = function;
    return STATUS_OK;
}

const char *builtin_name(Builtin builtin) {
    return kernels[builtin].name;
}

Status builtin_launch(Builtin builtin, size_t items, CUstream stream, void **arguments) {
    if (!kernels[builtin].function)
        TRY(load(builtin));
    size_t resident = (size_t)cuda_device.sm_count * (size_t)kernels[builtin].resident;
    size_t needed = (items + BUILTIN_BLOCK - 1) / BUILTIN_BLOCK;
    unsigned grid = (unsigned)(needed < resident ? needed : resident);
    return CU(LaunchKernel, kernels[builtin].function, grid, 1, 1,
              items < BUILTIN_BLOCK ? (unsigned)items : BUILTIN_BLOCK, 1, 1, 0, stream, arguments,
              NULL);
}
