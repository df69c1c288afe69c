#include "bindings/cuda/builtin.h"

#include "bindings/cuda/device.h"
#include "bindings/cuda/nvrtc.h"
#include "bindings/embedded.h"

#include <pthread.h>
#include <stdlib.h>

enum { BLOCK = 256, UNITS = 2 };

/* Two files, so that a case which fills nothing does not wait for the larger one. */
typedef struct {
    const char *file;
    pthread_t thread;
    bool running;
    Program program;
    CUmodule module;
} Unit;

static Unit units[UNITS] = {{.file = "bindings/cuda/timer.cu"}, {.file = "bindings/cuda/data.cu"}};

static struct {
    const char *name;
    Unit *unit;
    CUfunction function;
} kernels[BUILTINS] = {
    {"gpubench_empty", &units[0], NULL},
    {"gpubench_flush", &units[0], NULL},
    {"gpubench_fill", &units[1], NULL},
    {"gpubench_compare", &units[1], NULL},
};

static SourceFile embedded_source(const char *name) {
    const EmbeddedFile *file = embedded_find(name);
    return (SourceFile){file->name, file->text, (size_t)(file->end - file->text)};
}

static Status compile(Unit *unit) {
    SourceFile header = embedded_source("bindings/element_math.h");
    Source source = {.file = embedded_source(unit->file),
                     .headers = &header,
                     .header_count = 1,
                     .arch = cuda_device.arch};
    return nvrtc_compile(&source, "", (Strings){0}, &unit->program);
}

/* A failure here is met again, with its message, by whoever first needs the kernel. */
static void *compile_ahead(void *unit) {
    compile(unit);
    status_clear();
    return NULL;
}

void builtins_start(void) {
    for (Unit *unit = units; unit < units + UNITS; unit++)
        unit->running = pthread_create(&unit->thread, NULL, compile_ahead, unit) == 0;
}

static void finish(Unit *unit) {
    if (unit->running)
        pthread_join(unit->thread, NULL);
    unit->running = false;
}

void builtins_close(void) {
    for (Unit *unit = units; unit < units + UNITS; unit++) {
        finish(unit);
        program_free(&unit->program);
        if (unit->module)
            cu.ModuleUnload(unit->module);
        unit->module = NULL;
    }
    for (Builtin builtin = 0; builtin < BUILTINS; builtin++)
        kernels[builtin].function = NULL;
}

Status builtin_load(Builtin builtin) {
    Unit *unit = kernels[builtin].unit;
    if (kernels[builtin].function)
        return STATUS_OK;
    finish(unit);
    if (!unit->program.image)
        TRY(compile(unit));
    if (!unit->module)
        TRY(CU(ModuleLoadDataEx, &unit->module, unit->program.image, 0, NULL, NULL));
    return CU(ModuleGetFunction, &kernels[builtin].function, unit->module, kernels[builtin].name);
}

Status builtin_launch(Builtin builtin, size_t items, CUstream stream, void **arguments) {
    TRY(builtin_load(builtin));
    size_t resident = (size_t)cuda_device.sm_count * (size_t)(cuda_device.threads_per_sm / BLOCK);
    size_t needed = (items + BLOCK - 1) / BLOCK;
    unsigned grid = (unsigned)(needed < resident ? needed : resident);
    return CU(LaunchKernel, kernels[builtin].function, grid, 1, 1,
              items < BLOCK ? (unsigned)items : BLOCK, 1, 1, 0, stream, arguments, NULL);
}
