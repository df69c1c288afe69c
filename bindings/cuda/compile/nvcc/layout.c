#include "bindings/cuda/compile/nvcc/layout.h"

#include "bindings/cuda/compile/nvcc/mirror.h"
#include "bindings/cuda/compile/trace.h"
#include "bindings/sources/directives.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* File N of the source is FILE_FOLDER N "/" COPY: the headers in their order, then the main one. */
#define FILE_FOLDER "gpubench-file-"
#define COPY MIRROR_RESERVED ".cu"
#define MAIN_PTX "gpubench-assembly.ptx"
#define EARLY_DEFINES "gpubench-defines.h"
#define LINK "gpubench-folder-"
#define PACKED "gpubench-packed"

/* As bindings/sources/text.lua spells them. */
#define FOLDER_OPTION "--include-path="
#define PRELUDE_OPTION "--pre-include="

/* What follows `prefix` in `text`, or NULL. */
static const char *after(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static void put_line_mark(const char *name, FILE *out) {
    fputs("#line 1 \"", out);
    for (; *name; name++)
        fputc(strchr("\"\\\r\n", *name) ? '_' : *name, out);
    fputs("\"\n", out);
}

static void put_header_name(const Layout *layout, const char *name, size_t length, FILE *out) {
    for (size_t i = 0; i < layout->source->header_count; i++) {
        const char *own = layout->source->headers[i].name;
        if (strlen(own) == length && memcmp(own, name, length) == 0) {
            fprintf(out, "%s/" FILE_FOLDER "%zu/" COPY, layout->scratch->path, i);
            return;
        }
    }
    fwrite(name, 1, length, out);
}

/* Copies a file, and points each #include of a header in memory at the copy of that header.
 */
static void put_code(const Layout *layout, const SourceFile *file, FILE *out) {
    put_line_mark(file->name, out);
    const char *copied = file->text;
    for (Directive found = {0}; directive_next(file->text, &found);) {
        if (!found.is_certain || !found.is_quoted || found.is_test || found.is_next)
            continue;
        fwrite(copied, 1, (size_t)(found.name - copied), out);
        put_header_name(layout, found.name, found.length, out);
        copied = found.name + found.length;
    }
    fputs(copied, out);
    fputs("\n\n", out); /* ends a comment or macro whose last line was continued */
}

/* nvcc reads cuda_runtime.h first, and a macro such as T or N would wreck it. Only those that may
 * be meant for it, or for the C library that it includes, come before it. */
static bool is_early(const char *define) {
    return define[0] == '_' || after(define, "CUDA") || after(define, "NDEBUG=");
}

static void put_defines(Strings defines, bool early, FILE *out) {
    put_line_mark("defines", out);
    for (size_t i = 0; i < defines.count; i++) {
        const char *define = defines.items[i], *equals = strchr(define, '=');
        if (is_early(define) != early)
            continue;
        fputs("#define ", out);
        for (const char *at = define; *at; at++)
            fputc(at == equals || strchr("\r\n", *at) ? ' ' : *at, out);
        fputs("\n\n", out);
    }
}

static void put_main(const Layout *layout, const void *trailer, FILE *out) {
    const Source *source = layout->source;
    put_defines(source->defines, false, out);
    put_line_mark("options", out);
    for (size_t i = 0; i < source->options.count; i++) {
        const char *name = after(source->options.items[i], PRELUDE_OPTION);
        if (name) {
            fputs("#include \"", out);
            put_header_name(layout, name, strlen(name), out);
            fputs("\"\n", out);
        }
    }
    put_code(layout, &source->file, out);
    fprintf(out, "%s\n", (const char *)trailer);
}

static void put_header(const Layout *layout, const void *file, FILE *out) {
    put_code(layout, file, out);
}

static void put_early_defines(const Layout *layout, const void *unused, FILE *out) {
    (void)unused;
    put_defines(layout->source->defines, true, out);
}

typedef void Writer(const Layout *layout, const void *subject, FILE *out);

static Status write_file(const Layout *layout, const char *name, Writer *put, const void *subject) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return status_no_memory();
    put(layout, subject, out);
    Status status =
        fclose(out) == 0 ? scratch_write(layout->scratch, name, text, size) : status_no_memory();
    free(text);
    return status;
}

static const SourceFile *file_at(const Source *source, size_t index) {
    return index < source->header_count ? &source->headers[index] : &source->file;
}

static Status write_copy(const Layout *layout, size_t index, Writer *put, const void *subject) {
    const SourceFile *file = file_at(layout->source, index);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" FILE_FOLDER "%zu", layout->scratch->path, index);
    if (file->beside)
        TRY(mirror_make(path, file));
    snprintf(path, sizeof path, FILE_FOLDER "%zu/" COPY, index);
    return write_file(layout, path, put, subject);
}

static size_t count_climbs(const char *name) {
    size_t count = 0;
    for (const char *at = name; (at = strstr(at, "..")); at += 2)
        count++;
    return count;
}

/* The fallback headers keep their own names. They go in a folder so deep that no ".." leads out of
 * the scratch. */
static Status write_fallbacks(const Layout *layout) {
    enum { DEEPEST = 16 };
    static const char folder[] = PACKED "/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_";
    const Source *source = layout->source;
    if (source->fallback_count == 0)
        return STATUS_OK;
    for (size_t i = 0; i < source->fallback_count; i++) {
        const SourceFile *file = &source->fallbacks[i];
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%s/%s", folder, file->name);
        if (count_climbs(file->name) <= DEEPEST)
            TRY(write_file(layout, name, put_header, file));
    }
    TRY(words_add(layout->arguments, "-Xcompiler=-iquote,\"%s/%s\"", layout->scratch->path,
                  folder));
    return words_add(layout->arguments, "-I%s/%s", layout->scratch->path, folder);
}

/* The source's own folder is searched last, so that it cannot hide a system header. */
static Status add_folder(Layout *layout, const char *folder, bool is_own) {
    char link[PATH_MAX], real[PATH_MAX];
    snprintf(link, sizeof link, "%s/" LINK "%zu", layout->scratch->path, layout->folders.count);
    if (!realpath(folder, real))
        return STATUS_OK;
    if (symlink(real, link) != 0)
        return status_failed("cannot make %s: %m", link);
    TRY(words_add(&layout->folders, "%s", folder));
    if (is_own)
        return words_add(layout->arguments, "-Xcompiler=-idirafter,\"%s\"", link);
    return words_add(layout->arguments, "-I%s", link);
}

static Status add_options(Layout *layout) {
    const Source *source = layout->source;
    for (size_t i = 0; i < source->include.count; i++)
        TRY(add_folder(layout, source->include.items[i], i < source->own_folders));
    for (size_t i = 0; i < source->options.count; i++) {
        const char *option = source->options.items[i], *folder = after(option, FOLDER_OPTION);
        if (folder)
            TRY(add_folder(layout, folder, false));
        else if (!after(option, PRELUDE_OPTION))
            TRY(words_add(layout->arguments, "%s", option));
    }
    return STATUS_OK;
}

static Status write_ptx(Layout *layout) {
    const SourceFile *file = &layout->source->file;
    TRY(scratch_write(layout->scratch, MAIN_PTX, file->text, file->size));
    TRY(words_add(layout->arguments, "%s/" MAIN_PTX, layout->scratch->path));
    return add_options(layout);
}

Status layout_write(Layout *layout, const char *trailer) {
    const char *root = layout->scratch->path, *language = layout->source->language;
    if (language && strcmp(language, "ptx") == 0)
        return write_ptx(layout);
    size_t count = layout->source->header_count;
    for (size_t i = 0; i < count; i++)
        TRY(write_copy(layout, i, put_header, &layout->source->headers[i]));
    TRY(write_file(layout, EARLY_DEFINES, put_early_defines, NULL));
    TRY(write_copy(layout, count, put_main, trailer));
    TRY(words_add(layout->arguments, "%s/" FILE_FOLDER "%zu/" COPY, root, count));
    TRY(words_add(layout->arguments, "-Xcompiler=-imacros,\"%s/" EARLY_DEFINES "\"", root));
    TRY(write_fallbacks(layout));
    return add_options(layout);
}

/* `*at` is past the name of the folder of file `index`. */
static const char *name_in_folder(const Layout *layout, size_t index, const char **at,
                                  char room[PATH_MAX]) {
    const char *copy_end = after(*at, "/" COPY);
    if (copy_end) {
        *at = copy_end;
        return file_at(layout->source, index)->name;
    }
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/" FILE_FOLDER "%zu", layout->scratch->path, index);
    if (!mirror_original(folder, at, room, PATH_MAX))
        memcpy(room, folder, sizeof folder);
    return room;
}

/* The user's name for the file or folder that `*at` begins with, which it then moves past. */
static const char *own_name(const Layout *layout, const char **at, char room[PATH_MAX]) {
    if (after(*at, "/" MAIN_PTX ", line") || after(*at, "/" NVCC_OUTPUT ", line")) {
        *at = strchr(*at, ',');
        return "in its PTX";
    }
    const char *file = after(*at, "/" FILE_FOLDER), *link = after(*at, "/" LINK);
    char *end = NULL;
    size_t index = file || link ? strtoul(file ? file : link, &end, 10) : 0;
    if (!end || index >= (file ? layout->source->header_count + 1 : layout->folders.count))
        return layout->scratch->path;
    *at = end;
    return file ? name_in_folder(layout, index, at, room) : layout->folders.items[index];
}

void layout_restore_names(const Layout *layout, const char *text, FILE *out) {
    const char *root = layout->scratch->path;
    char room[PATH_MAX];
    for (const char *found; (found = strstr(text, root));) {
        fwrite(text, 1, (size_t)(found - text), out);
        text = found + strlen(root);
        fputs(own_name(layout, &text, room), out);
    }
    fputs(text, out);
}

/* A link or a ".." can lead out of the scratch. nvcc's own files are gone by now. */
bool layout_owns(const Layout *layout, const char *path) {
    const char *inside = after(path, layout->scratch->path);
    char real[PATH_MAX];
    if (!inside || after(inside, "/" LINK))
        return false;
    return !realpath(path, real) || trace_is_under(real, layout->scratch->path);
}
