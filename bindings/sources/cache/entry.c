#include "bindings/sources/cache/entry.h"

#include <stdlib.h>

void entry_write(FILE *out, const Compiled *compiled, const char *failure) {
    field_put_bytes(out, compiled->image, compiled->size);
    field_put_text(out, compiled->ptx);
    field_put_text(out, compiled->log);
    for (size_t i = 0; i < compiled->kernel_count; i++) {
        const Signature *signature = &compiled->kernels[i].signature;
        field_put_text(out, compiled->kernels[i].symbol);
        field_put_bytes(out, signature->parameters, signature->count * sizeof(Parameter));
        field_put_number(out, signature->buffers_first);
        for (int side = 0; side < 3; side++)
            field_put_number(out, signature->block[side]);
    }
    field_put_number(out, compiled->files.count);
    for (size_t i = 0; i < compiled->files.count; i++) {
        field_put_text(out, compiled->files.items[i].path);
        field_put_text(out, compiled->files.items[i].includer);
        field_put_number(out, compiled->files.items[i].is_system);
    }
    field_put_text(out, failure);
}

static void read_kernel(Fields *fields, CompiledKernel *kernel) {
    size_t size = 0;
    kernel->symbol = field_copy(fields, NULL);
    kernel->signature.parameters = field_copy(fields, &size);
    kernel->signature.count = size / sizeof(Parameter);
    kernel->signature.buffers_first = field_number(fields);
    for (int side = 0; side < 3; side++)
        kernel->signature.block[side] = (uint32_t)field_number(fields);
}

static void read_files(Fields *fields, FilesRead *files) {
    size_t count = field_number(fields);
    files->items = count < fields->left ? calloc(count + 1, sizeof *files->items) : NULL;
    fields->failed |= !files->items;
    for (; files->items && files->count < count; files->count++) {
        files->items[files->count].path = field_copy(fields, NULL);
        files->items[files->count].includer = field_copy(fields, NULL);
        files->items[files->count].is_system = field_number(fields);
    }
}

Compiled *entry_read(Fields *fields, size_t kernel_count, char **failure) {
    Compiled *compiled = NULL;
    if (compiled_new(kernel_count, &compiled) != STATUS_OK)
        return NULL;
    compiled->image = field_copy(fields, &compiled->size);
    compiled->ptx = field_copy(fields, NULL);
    compiled->log = field_copy(fields, NULL);
    for (size_t i = 0; i < kernel_count; i++)
        read_kernel(fields, &compiled->kernels[i]);
    read_files(fields, &compiled->files);
    *failure = field_copy(fields, NULL);
    if (!fields->failed)
        return compiled;
    compiled_release(compiled);
    return NULL;
}
