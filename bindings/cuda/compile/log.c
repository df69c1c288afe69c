#include "bindings/cuda/compile/log.h"

#include "bindings/cuda/compile/image.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define WARNING "): warning #"
#define PROPERTIES "Function properties for "
#define BEFORE_STORES " bytes stack frame, "

static const char *find_in_line(const char *line, const char *mark) {
    return memmem(line, strcspn(line, "\n"), mark, strlen(mark));
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

/* ptxas gives a kernel its own copy of each function that is not inlined, as $kernel$function. */
static bool is_copy_for(const char *cubin, const char *kernel, const char *function) {
    char name[2 * IMAGE_LONGEST_SYMBOL + 2];
    snprintf(name, sizeof name, "$%s$%.*s", kernel, (int)strcspn(function, "\n"), function);
    return cubin_symbol(cubin, name, &(size_t){0}) != 0;
}

static int stores_after(const char *line) {
    const char *figure = find_in_line(next_line(line), BEFORE_STORES);
    return figure ? (int)strtol(figure + strlen(BEFORE_STORES), NULL, 10) : -1;
}

int log_spill_bytes(const char *log, const char *cubin, const char *symbol) {
    char heading[IMAGE_LONGEST_SYMBOL + sizeof PROPERTIES "\n"];
    snprintf(heading, sizeof heading, PROPERTIES "%s\n", symbol);
    const char *line = log ? strstr(log, heading) : NULL;
    int bytes = line ? stores_after(line) : -1;
    while (bytes >= 0 && *(line = next_line(line)) && !find_in_line(line, "entry function")) {
        const char *callee = find_in_line(line, PROPERTIES);
        if (callee && is_copy_for(cubin, symbol, callee + strlen(PROPERTIES)))
            bytes += stores_after(line);
    }
    return bytes;
}

static bool is_aside(const char *line, WarningFilter *unused) {
    (void)unused;
    return strncmp(line, "ptxas info", strlen("ptxas info")) == 0 ||
           strncmp(line, "Remark: ", strlen("Remark: ")) == 0 ||
           find_in_line(line, BEFORE_STORES) || find_in_line(line, WARNING) ||
           find_in_line(line, "): remark #");
}

/* A message of the front end continues in lines that are indented, or give another place as
 * "(12): here". A blank line ends it. */
static bool is_continuation(const char *line) {
    return strchr(" (\n", line[0]) || find_in_line(line, "): here");
}

/* Takes out the lines that `is_dropped` picks, and their continuations. */
static void drop(char *log, bool (*is_dropped)(const char *, WarningFilter *),
                 WarningFilter *filter) {
    if (!log)
        return;
    char *kept = log;
    bool is_dropping = false;
    for (const char *line = log, *next; *line; line = next) {
        next = next_line(line);
        is_dropping = is_dropped(line, filter) || (is_dropping && is_continuation(line));
        if (!is_dropping)
            kept = (char *)memmove(kept, line, (size_t)(next - line)) + (next - line);
    }
    while (kept > log && kept[-1] == '\n')
        kept--;
    *kept = '\0';
}

static bool is_time(const char *line, WarningFilter *unused) {
    (void)unused;
    return find_in_line(line, ": Compile time = ");
}

void log_tidy(char *log, bool has_failed) {
    drop(log, has_failed ? is_aside : is_time, NULL);
}

/* GCC writes "   12 | text", and under that "      | ^~~". */
static bool is_quotation(const char *line, WarningFilter *unused) {
    (void)unused;
    size_t margin = strspn(line, " +0123456789");
    return margin > 0 && line[margin] == '|';
}

void log_drop_quotations(char *log) {
    drop(log, is_quotation, NULL);
}

static bool is_picked_warning(const char *line, WarningFilter *is_unwanted) {
    const char *mark = find_in_line(line, WARNING);
    const char *end = mark ? memrchr(line, '(', (size_t)(mark - line)) : NULL;
    if (!end)
        return false;
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%.*s", (int)(end - line), line);
    return is_unwanted(file, (int)strtol(mark + strlen(WARNING), NULL, 10));
}

void log_drop_warnings(char *log, WarningFilter *is_unwanted) {
    drop(log, is_picked_warning, is_unwanted);
}
