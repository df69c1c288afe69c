#include "bindings/cuda/compile.h"

#include "bindings/embedded.h"

#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#define MOST_REMEMBERED_BYTES ((size_t)128 << 20)

_Static_assert(ELEMENT_F8E4M3 == 8 && ELEMENT_ANY == 14 && PARAMETER_BYTES == 3,
               "probe.cu repeats these numbers");

typedef struct Entry {
    XXH128_hash_t key;
    Program program;
    struct Entry *next;
} Entry;

static Entry *remembered;
static size_t remembered_bytes;

static void mix(XXH128_hash_t *key, const char *text, size_t size) {
    XXH128_hash_t pair[2] = {*key, XXH3_128bits(text, size)};
    *key = XXH3_128bits(pair, sizeof pair);
}

static void mix_strings(XXH128_hash_t *key, Strings strings) {
    mix(key, (const char *)&strings.count, sizeof strings.count);
    for (size_t i = 0; i < strings.count; i++)
        mix(key, strings.items[i], strlen(strings.items[i]));
}

static XXH128_hash_t key_of(const Source *source) {
    XXH128_hash_t key = {0, 0};
    mix(&key, source->arch, strlen(source->arch));
    for (size_t i = 0; i <= source->header_count; i++) {
        const SourceFile *file = i < source->header_count ? &source->headers[i] : &source->file;
        mix(&key, file->name, strlen(file->name));
        mix(&key, file->text, file->size);
    }
    mix_strings(&key, source->kernels);
    mix_strings(&key, source->defines);
    mix_strings(&key, source->include);
    mix_strings(&key, source->options);
    return key;
}

/* NVRTC blames a file of its own for a name that is no kernel, and then blames the probe too. */
static Status explain(const Source *source) {
    const char *log = status_message(), *first_error = strstr(log, "error");
    const char *in_names = strstr(log, "__nv_name_map("),
               *in_probe = strstr(log, "gpubench's probe");
    if (in_names && first_error > in_names) {
        const char *cause = first_error + strcspn(first_error, " ");
        return status_failed("%s has no such kernel:%.*s", source->file.name,
                             (int)strcspn(cause, "\n"), cause);
    }
    if (in_probe && first_error > in_probe)
        return status_failed("%s\n(is a brace, comment or #if left open, or a keyword redefined?)",
                             log);
    const char *noise = in_probe ? in_probe : in_names;
    if (!noise)
        return STATUS_FAILED;
    while (noise > log && noise[-1] == '\n')
        noise--;
    return status_failed("%.*s", (int)(noise - log), log);
}

static Status compile(const Source *source, Program *program) {
    size_t count = source->kernels.count;
    char **expressions = calloc(2 * count + 1, sizeof *expressions);
    Status status = expressions ? STATUS_OK : status_no_memory();
    for (size_t i = 0; i < 2 * count && status == STATUS_OK; i++) {
        const char *form =
            i % 2 ? "&__gpubench::__probe<decltype(__gpubench::__describe(%s))>" : "%s";
        if (asprintf(&expressions[i], form, source->kernels.items[i / 2]) < 0) {
            expressions[i] = NULL;
            status = status_no_memory();
        }
    }
    if (status == STATUS_OK) {
        Strings list = {(const char *const *)expressions, 2 * count};
        status =
            nvrtc_compile(source, embedded_find("bindings/cuda/probe.cu")->text, list, program);
    }
    for (size_t i = 0; expressions && i < 2 * count; i++)
        free(expressions[i]);
    free(expressions);
    return status == STATUS_FAILED ? explain(source) : status;
}

Status compile_cached(const Source *source, const Program **program) {
    XXH128_hash_t key = key_of(source);
    Entry *entry = remembered;
    while (entry && !XXH128_isEqual(entry->key, key))
        entry = entry->next;
    if (!entry) {
        Program fresh = {0};
        TRY(compile(source, &fresh));
        if (remembered_bytes > MOST_REMEMBERED_BYTES)
            compile_forget();
        if (!(entry = malloc(sizeof *entry))) {
            program_free(&fresh);
            return status_no_memory();
        }
        *entry = (Entry){key, fresh, remembered};
        remembered = entry;
        remembered_bytes += fresh.size;
    }
    *program = &entry->program;
    return STATUS_OK;
}

void compile_forget(void) {
    while (remembered) {
        Entry *entry = remembered;
        remembered = entry->next;
        program_free(&entry->program);
        free(entry);
    }
    remembered_bytes = 0;
}

size_t compile_read_parameters(const char *spelling, Parameter *parameters) {
    size_t count = 0;
    /* The Itanium ABI writes an unsigned long long template argument as Ly<digits>E. */
    for (const char *at = spelling; (at = strstr(at, "Ly")); at++, count++) {
        Bits code = strtoull(at + 2, NULL, 10);
        if (parameters)
            parameters[count] = (Parameter){.kind = code & 0xF,
                                            .element = code >> 4 & 0xF,
                                            .alignment = code >> 8 & 0xFFFF,
                                            .size = (uint32_t)(code >> 24)};
    }
    return count;
}
