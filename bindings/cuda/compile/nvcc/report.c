#include "bindings/cuda/compile/nvcc/report.h"

#include "bindings/cuda/compile/trace.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEEPEST = 256 };

/* GCC ends the list with this, and then with some of the paths again. */
#define ADVICE "Multiple include guards may be useful for:"

#define FOLDERS_START "#include \"...\" search starts here:"
#define FOLDERS_END "End of search list."

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* --resume does not track files in these folders: it compares the toolkit's version instead. */
static bool is_shipped(const Report *report, const char *path) {
    return starts_with(path, report->toolkit) || starts_with(path, "/usr/include") ||
           starts_with(path, "/usr/lib");
}

/* The system folder that has the file, or NULL. Folders that are a prefix of the path are tried
 * first, since that needs no look at the disk. */
static const char *system_folder_of(const Report *report, const char *path) {
    if (starts_with(path, report->layout->scratch->path))
        return NULL;
    for (int is_spelled = 1; is_spelled >= 0; is_spelled--) {
        for (size_t i = 0; i < report->system_folders.count; i++) {
            const char *folder = report->system_folders.items[i];
            if (starts_with(path, folder) == is_spelled && trace_is_under(path, folder))
                return folder;
        }
    }
    return NULL;
}

static char *restored(const Report *report, const char *path) {
    char *name = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&name, &size);
    if (!out)
        return NULL;
    layout_restore_names(report->layout, path, out);
    fclose(out);
    return name;
}

static Status add_file(const Report *report, const char *path, const char *includer,
                       FilesRead *files) {
    char *name = restored(report, path), *parent = includer ? restored(report, includer) : NULL;
    Status status = name ? trace_add(files, name, parent, report->start) : status_no_memory();
    free(name);
    free(parent);
    return status;
}

static Status add_header(const Report *report, const char *path, const char *includer,
                         FilesRead *files) {
    const char *folder = system_folder_of(report, path);
    if (layout_owns(report->layout, path) || (folder && is_shipped(report, folder)))
        return STATUS_OK;
    TRY(add_file(report, path, includer, files));
    files->items[files->count - 1].is_system = folder != NULL;
    return STATUS_OK;
}

/* -H leaves out all that cuda_runtime.h brings in, and a user's header can take the place of one of
 * those by having its name. */
static Status add_unlisted(const Report *report, const char *path, FilesRead *files) {
    if (layout_owns(report->layout, path) || system_folder_of(report, path))
        return STATUS_OK;
    char *name = restored(report, path);
    bool is_listed = false;
    for (size_t i = 0; name && i < files->count; i++)
        is_listed |= strcmp(files->items[i].path, name) == 0;
    free(name);
    return is_listed ? STATUS_OK : add_file(report, path, NULL, files);
}

/* After a fatal error GCC writes no rules, and only its messages tell of such a header. */
static Status add_blamed(const Report *report, const char *line, FilesRead *files) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)strcspn(line, ":"), line);
    return access(path, F_OK) == 0 ? add_unlisted(report, path, files) : STATUS_OK;
}

/* Other bare paths are headers again, or shared libraries, which are reported when they load. */
static Status add_linked(const Report *report, const char *path, FilesRead *files) {
    bool is_static = fnmatch("*.[ao]", path, 0) == 0;
    if (!is_static || layout_owns(report->layout, path) || is_shipped(report, path))
        return STATUS_OK;
    return add_file(report, path, NULL, files);
}

/* nvcc has removed its own files by now. */
static bool is_bare_path(const char *line) {
    return access(line, F_OK) == 0 || (line[0] == '/' && !strchr(line, ':'));
}

/* Reads the rest of a list of folders. Only the first counts, as it comes before anything that the
 * source can have printed. */
static Status read_folders(Report *report, char **printed) {
    bool is_first = report->system_folders.count == 0;
    for (char *line; (line = strsep(printed, "\n")) && strcmp(line, FOLDERS_END) != 0;) {
        if (is_first && line[0] == ' ' && !starts_with(line + 1, report->layout->scratch->path))
            TRY(words_add(&report->system_folders, "%s", line + 1));
    }
    return STATUS_OK;
}

static bool is_noise(const char *line) {
    return strcmp(line, ADVICE) == 0 || starts_with(line, "ignoring nonexistent directory") ||
           starts_with(line, "ignoring duplicate directory") ||
           starts_with(line, "  as it is a non-system directory") ||
           starts_with(line, "clang -cc1 version");
}

/* A line of the list is a path, after a dot for each level of inclusion and a space. */
static Status read_lines(Report *report, char *printed, FILE *log, FilesRead *files) {
    const char *within[DEEPEST + 1] = {0};
    bool has_early_fault = strstr(printed, "from <command-line>") != NULL;
    for (char *line; (line = strsep(&printed, "\n"));) {
        size_t depth = strspn(line, ".");
        if (depth > 0 && depth <= DEEPEST && line[depth] == ' ') {
            within[depth] = line + depth + 1;
            TRY(add_header(report, within[depth], within[depth - 1], files));
        } else if (strcmp(line, FOLDERS_START) == 0) {
            TRY(read_folders(report, &printed));
        } else if (is_bare_path(line)) {
            TRY(add_linked(report, line, files));
        } else if (!is_noise(line)) {
            if (has_early_fault)
                TRY(add_blamed(report, line, files));
            layout_restore_names(report->layout, line, log);
            fputc('\n', log);
        }
    }
    return STATUS_OK;
}

Status report_read(Report *report, char *printed, char **log, FilesRead *files) {
    size_t size = 0;
    FILE *out = open_memstream(log, &size);
    if (!out)
        return status_no_memory();
    Status status = read_lines(report, printed, out, files);
    if (fclose(out) != 0)
        return status_no_memory();
    while (size > 0 && strchr("\n ", (*log)[size - 1]))
        (*log)[--size] = '\0';
    if (size == 0) {
        free(*log);
        *log = NULL;
    }
    return status;
}

/* Cuts the next word out of rules for make, without the escapes of " ", "#" and "$". */
static char *next_word(char **rules) {
    char *at = *rules;
    while (*at == ' ' || *at == '\n' || starts_with(at, "\\\n"))
        at++;
    char *word = at, *end = at;
    for (; *at && *at != ' ' && *at != '\n'; at++) {
        at += starts_with(at, "\\ ") || starts_with(at, "\\#") || starts_with(at, "$$");
        *end++ = *at;
    }
    *rules = at + (*at != '\0');
    *end = '\0';
    return word;
}

Status report_read_needs(const Report *report, char *rules, FilesRead *files) {
    for (const char *word; *(word = next_word(&rules));) {
        if (word[strlen(word) - 1] == ':' || layout_owns(report->layout, word))
            continue;
        char *name = restored(report, word);
        Status status = name ? words_add(&files->all, "%s", name) : status_no_memory();
        free(name);
        TRY(status);
        TRY(add_unlisted(report, word, files));
    }
    return STATUS_OK;
}
