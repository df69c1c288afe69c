/* A growing list of strings. */
#ifndef GPUBENCH_WORDS_H
#define GPUBENCH_WORDS_H

#include "bindings/base/status.h"

#include <stddef.h>

/* Begin with all zeros. */
typedef struct {
    char **items; /* a NULL follows the last */
    size_t count;
} Words;

Status words_add(Words *words, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sorts them, and drops repeats. */
void words_make_set(Words *words);
void words_free(Words *words);

#endif
