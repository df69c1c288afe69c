#include "bindings/sources/directives.h"

#include <string.h>

#define KEYWORD "include"
#define BLANKS " \t"

static const char *before_blanks(const char *text, const char *at) {
    while (at > text && strchr(BLANKS, at[-1]))
        at--;
    return at;
}

/* Whether `word` stands just before `at`, as `compare` sees it. */
static bool follows(const char *text, const char *at, const char *word,
                    int (*compare)(const char *, const char *, size_t)) {
    size_t length = strlen(word);
    return (size_t)(at - text) >= length && compare(at - length, word, length) == 0;
}

/* Reads what stands before the keyword. False where it is only a word of the text. */
static bool read_kind(const char *text, Directive *directive) {
    const char *keyword = directive->keyword;
    bool is_lower_case = strncmp(keyword, KEYWORD, strlen(KEYWORD)) == 0;
    directive->is_test = follows(text, keyword, "has_", strncasecmp);
    if (directive->is_test) {
        directive->is_certain = is_lower_case && follows(text, keyword, "__has_", strncmp);
        return true;
    }
    const char *after_hash = before_blanks(text, keyword);
    if (!follows(text, after_hash, "#", strncmp))
        return false;
    const char *line = before_blanks(text, after_hash - 1);
    directive->is_certain = is_lower_case && (line == text || line[-1] == '\n');
    return true;
}

/* Reads what follows the keyword. False for a test without its "(", as in #ifdef __has_include. */
static bool read_name(Directive *directive) {
    const char *at = directive->keyword + strlen(KEYWORD);
    directive->is_next = strncmp(at, "_next", strlen("_next")) == 0;
    at += directive->is_next ? strlen("_next") : 0;
    at += strspn(at, BLANKS);
    if (directive->is_test && *at++ != '(')
        return false;
    at += strspn(at, BLANKS);
    directive->is_quoted = *at == '"';
    if (*at == '"' || *at == '<') {
        directive->name = at + 1;
        directive->length = strcspn(at + 1, directive->is_quoted ? "\"\n" : ">\n");
    }
    return true;
}

bool directive_next(const char *text, Directive *directive) {
    const char *at = directive->keyword ? directive->keyword + 1 : text;
    for (; (at = strcasestr(at, KEYWORD)); at++) {
        *directive = (Directive){.keyword = at};
        if (read_kind(text, directive) && read_name(directive))
            return true;
    }
    return false;
}
