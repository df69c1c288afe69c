/* Finds where source text names a header: each #include and __has_include. It does not preprocess,
 * so it also finds those in comments and under an #if that is false. */
#ifndef GPUBENCH_DIRECTIVES_H
#define GPUBENCH_DIRECTIVES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *keyword; /* where the word "include" stands in the text */
    const char *name;    /* after the opening " or <; NULL where a macro gives the name */
    size_t length;       /* of the name */
    bool is_quoted;
    bool is_test; /* __has_include(...), where otherwise it is #include */
    bool is_next; /* the _next form of either */
    /* False for what may only lead to one: a "#include" in the middle of a line, or a macro such as
     * _CCCL_HAS_INCLUDE(...), whose name suggests that it wraps the test. */
    bool is_certain;
} Directive;

/* Moves `directive` on to the next one in `text`. Begin with all zeros. False at the end. */
bool directive_next(const char *text, Directive *directive);

#endif
