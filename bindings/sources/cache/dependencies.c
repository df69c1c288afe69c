#include "bindings/sources/cache/dependencies.h"

#include "bindings/sources/directives.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define FOLDER_OPTION "--include-path="

/* The state of a path is one of these, or the hash of its contents. */
enum { ABSENT, PRESENT, UNREADABLE };

typedef struct {
    FILE *out;
    struct timespec start;
    Words folders;    /* in which any spelling is looked for */
    Words spellings;  /* that a compiler may have searched for */
    Words own_names;  /* the spellings that stand in the user's own files */
    Words neighbours; /* where a file's quoted names were looked for first */
    bool failed;
} Collector;

struct timespec dependencies_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now;
}

/* Some file systems keep times to two seconds. */
static bool has_changed(const struct stat *facts, struct timespec start) {
    struct timespec changed = facts->st_ctim;
    changed.tv_sec += changed.tv_nsec == 0 ? 2 : 0;
    return changed.tv_sec > start.tv_sec ||
           (changed.tv_sec == start.tv_sec && changed.tv_nsec >= start.tv_nsec);
}

/* Gives the contents, which the caller frees. A pipe is not opened, as that would take its data. */
static char *read_file(const char *path, uint64_t *state) {
    struct stat facts;
    FILE *file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "re") : NULL;
    size_t size = file ? (size_t)facts.st_size : 0;
    char *text = file ? calloc(size + 2, 1) : NULL;
    bool is_whole = text && fread(text, 1, size + 1, file) == size;
    *state = is_whole ? XXH3_64bits(text, size) | 1ULL << 63 : UNREADABLE;
    if (file)
        fclose(file);
    return text;
}

static void put(Collector *collector, const char *path, uint64_t state) {
    field_put_text(collector->out, path);
    field_put_number(collector->out, state);
}

static void note(Collector *collector, Words *list, const char *text, size_t length) {
    collector->failed |= words_add(list, "%.*s", (int)length, text) != STATUS_OK;
}

/* ---- What may have been searched for ---- */

/* One text that the compiler read. `folder` is NULL for one in memory. */
typedef struct {
    const char *text, *folder;
    bool is_own;
} Scanned;

static void note_name(Collector *collector, const Scanned *in, const Directive *directive) {
    note(collector, &collector->spellings, directive->name, directive->length);
    if (in->is_own)
        note(collector, &collector->own_names, directive->name, directive->length);
    if (in->folder && directive->is_quoted)
        collector->failed |= words_add(&collector->neighbours, "%s/%.*s", in->folder,
                                       (int)directive->length, directive->name) != STATUS_OK;
}

/* The uncertain directives count too: a name too many costs only one more stat. */
static void scan(Collector *collector, const Scanned *in) {
    for (Directive directive = {0}; directive_next(in->text, &directive);) {
        if (directive.name)
            note_name(collector, in, &directive);
        else if (directive.is_test) /* nothing tells which header the macro asked about */
            collector->failed |= in->is_own;
        else if (in->folder)
            note(collector, &collector->folders, in->folder, strlen(in->folder));
    }
}

static bool is_own(const FilesRead *files, const char *path) {
    for (size_t i = 0; i < files->count; i++) {
        if (strcmp(files->items[i].path, path) == 0)
            return true;
    }
    return false;
}

/* A macro may have named the file, so each tail of its path counts as a spelling: b/c.h, c.h. */
static void add_file(Collector *collector, const char *path, bool own) {
    uint64_t state = UNREADABLE;
    struct stat facts;
    char *text = read_file(path, &state), folder[PATH_MAX] = ".";
    collector->failed |=
        state == UNREADABLE || stat(path, &facts) != 0 || has_changed(&facts, collector->start);
    put(collector, path, state);
    note(collector, &collector->spellings, path, strlen(path));
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        note(collector, &collector->spellings, slash + 1, strlen(slash + 1));
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
    }
    if (text)
        scan(collector, &(Scanned){text, folder, own});
    free(text);
}

static void add_from_memory(Collector *collector, const SourceFile *file) {
    scan(collector, &(Scanned){file->text, NULL, true});
    EACH_BESIDE(folder, file) {
        note(collector, &collector->folders, folder, PATH_MAX);
    }
}

static void add_source(Collector *collector, const Source *source) {
    add_from_memory(collector, &source->file);
    for (size_t i = 0; i < source->header_count; i++)
        add_from_memory(collector, &source->headers[i]);
    for (size_t i = 0; i < source->include.count; i++)
        note(collector, &collector->folders, source->include.items[i], PATH_MAX);
    for (size_t i = 0; i < source->options.count; i++) {
        const char *option = source->options.items[i];
        if (strncmp(option, FOLDER_OPTION, strlen(FOLDER_OPTION)) == 0)
            note(collector, &collector->folders, option + strlen(FOLDER_OPTION), PATH_MAX);
    }
}

/* ---- What is there ---- */

/* Records that the path exists. If it does not, the path is cut to its first missing part, and that
 * is recorded as absent. The first `known` bytes are a folder whose parts are not checked. */
static bool probe(Collector *collector, char *path, size_t known) {
    struct stat facts;
    for (char *slash = path + known; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (stat(path, &facts) != 0)
            break;
    }
    bool is_there = stat(path, &facts) == 0;
    collector->failed |=
        is_there && !S_ISDIR(facts.st_mode) && has_changed(&facts, collector->start);
    put(collector, path, is_there ? PRESENT : ABSENT);
    return is_there;
}

/* The names are sorted, so after a missing folder the names below it can be skipped. */
static void probe_in(Collector *collector, const char *folder, const Words *names) {
    char absent[PATH_MAX + 1] = "", path[PATH_MAX];
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        if (name[0] == '/')
            snprintf(path, sizeof path, "%s", name);
        else
            snprintf(path, sizeof path, "%s/%s", folder, name);
        if (!name[0] || (absent[0] && strncmp(path, absent, strlen(absent)) == 0))
            continue;
        if (!probe(collector, path, name[0] == '/' ? 0 : strlen(folder)))
            snprintf(absent, sizeof absent, "%s/", path);
    }
}

bool dependencies_write(FILE *out, const Source *source, const HeaderFolders *folders,
                        const FilesRead *files, struct timespec start) {
    Collector collector = {
        .out = out, .start = start, .failed = files->unknown || files->lacks_all};
    add_source(&collector, source);
    for (size_t i = 0; i < files->all.count; i++)
        add_file(&collector, files->all.items[i], is_own(files, files->all.items[i]));
    for (size_t i = 0; i < folders->open.count; i++)
        note(&collector, &collector.folders, folders->open.items[i], PATH_MAX);
    Words *lists[] = {&collector.folders, &collector.spellings, &collector.own_names,
                      &collector.neighbours, NULL};
    for (size_t i = 0; lists[i]; i++)
        words_make_set(lists[i]);
    for (size_t i = 0; i < collector.folders.count; i++)
        probe_in(&collector, collector.folders.items[i], &collector.spellings);
    for (size_t i = 0; i < folders->shipped.count; i++)
        probe_in(&collector, folders->shipped.items[i], &collector.own_names);
    probe_in(&collector, ".", &collector.neighbours);
    field_put_text(out, NULL);
    for (size_t i = 0; lists[i]; i++)
        words_free(lists[i]);
    return !collector.failed;
}

static bool holds(const char *path, uint64_t state) {
    struct stat facts;
    if (state == ABSENT || state == PRESENT)
        return (stat(path, &facts) == 0) == (state == PRESENT);
    uint64_t now = UNREADABLE;
    free(read_file(path, &now));
    return now == state;
}

bool dependencies_hold(Fields *fields) {
    bool all_hold = true;
    for (char *path; all_hold && (path = field_copy(fields, NULL)); free(path))
        all_hold = holds(path, field_number(fields));
    return all_hold && !fields->failed;
}
