#include "bindings/cuda/compile/assembly.h"

#include "bindings/cuda/compile/log.h"
#include "bindings/cuda/compile/tools.h"
#include "bindings/system/preparing.h"

#include <stdio.h>
#include <string.h>

#define INPUT "input"
#define OUTPUT "output"

/* A program that takes one file, after its options. */
typedef struct {
    Scratch scratch;
    Words arguments;
    bool refused;
} Run;

static Status find(const char *name, char path[PATH_MAX]) {
    return tool_find(name, path) ? STATUS_OK : status_unavailable("%s was not found", name);
}

static Status begin(Run *run, const char *name) {
    char path[PATH_MAX];
    TRY(find(name, path));
    TRY(scratch_open(&run->scratch));
    return words_add(&run->arguments, "%s", path);
}

static Status feed(Run *run, const char *doing, const SourceFile *file, char **printed) {
    TRY(scratch_write(&run->scratch, INPUT, file->text, file->size));
    TRY(words_add(&run->arguments, "%s/" INPUT, run->scratch.path));
    char what[PATH_MAX];
    snprintf(what, sizeof what, "%s %s", doing, file->name);
    preparing_begin(what);
    Status status =
        tool_run(&run->scratch, run->arguments.items, (char *[]){NULL}, printed, &run->refused);
    preparing_end();
    return status;
}

static Status end(Run *run, Status status) {
    words_free(&run->arguments);
    scratch_close(&run->scratch);
    return status;
}

/* The program's messages name the temporary file, which differs each time and is gone by then. */
static void drop_input_name(const Run *run, char *log) {
    const char *path = run->arguments.items[run->arguments.count - 1];
    for (char *at = log; (at = strstr(at, path));) {
        const char *rest = at + strlen(path);
        rest += strspn(rest, ", ");
        memmove(at, rest, strlen(rest) + 1);
    }
}

static Status run_ptxas(Run *run, const Source *source, Compiled *compiled) {
    TRY(begin(run, "ptxas"));
    TRY(words_add(&run->arguments, "--verbose"));
    TRY(words_add(&run->arguments, "--gpu-name=%s", source->arch));
    TRY(words_add(&run->arguments, "--output-file=%s/" OUTPUT, run->scratch.path));
    TRY(feed(run, "assembling", &source->file, &compiled->log));
    drop_input_name(run, compiled->log);
    log_tidy(compiled->log, run->refused);
    if (run->refused)
        return STATUS_OK;
    return scratch_read(&run->scratch, OUTPUT, &compiled->image, &compiled->size);
}

static Status assemble(const Source *source, Compiled *compiled) {
    Run run = {0};
    return end(&run, run_ptxas(&run, source, compiled));
}

static Status describe(Words *identity, HeaderFolders *folders) {
    (void)folders;
    char path[PATH_MAX];
    TRY(find("ptxas", path));
    return cache_identify(identity, path);
}

const Compiler assembler = {assemble, describe, .name = "ptxas"};

static Status run_nvdisasm(Run *run, const SourceFile *cubin, char **sass) {
    TRY(begin(run, "nvdisasm"));
    TRY(words_add(&run->arguments, "--print-code"));
    TRY(words_add(&run->arguments, "--print-line-info"));
    TRY(feed(run, "disassembling", cubin, sass));
    drop_input_name(run, *sass);
    return run->refused ? status_failed("%.*s", (int)strcspn(*sass, "\n"), *sass) : STATUS_OK;
}

Status assembly_disassemble(const SourceFile *cubin, char **sass) {
    Run run = {0};
    return end(&run, run_nvdisasm(&run, cubin, sass));
}
