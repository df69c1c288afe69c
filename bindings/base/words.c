#include "bindings/base/words.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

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

void words_free(Words *words) {
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (Words){0};
}
