#include "bindings/base/words.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Status words_add(Words *words, const char *format, ...) {
    char **items = realloc(words->items, (words->count + 2) * sizeof *items);
    if (!items)
        return status_no_memory();
    words->items = items;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&items[words->count], format, arguments);
    va_end(arguments);
    words->count += length >= 0;
    items[words->count] = NULL;
    return length >= 0 ? STATUS_OK : status_no_memory();
}

static int by_bytes(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void words_make_set(Words *words) {
    if (words->count == 0)
        return;
    qsort(words->items, words->count, sizeof *words->items, by_bytes);
    size_t kept = 1;
    for (size_t i = 1; i < words->count; i++) {
        if (strcmp(words->items[i], words->items[kept - 1]) == 0)
            free(words->items[i]);
        else
            words->items[kept++] = words->items[i];
    }
    words->count = kept;
    words->items[kept] = NULL;
}

void words_free(Words *words) {
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (Words){0};
}
