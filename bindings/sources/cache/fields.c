#include "bindings/sources/cache/fields.h"

#include <stdlib.h>
#include <string.h>

void field_put_number(FILE *out, uint64_t number) {
    fwrite(&number, sizeof number, 1, out);
}

void field_put_bytes(FILE *out, const void *bytes, size_t size) {
    field_put_number(out, bytes ? size + 1 : 0);
    if (bytes)
        fwrite(bytes, 1, size, out);
}

void field_put_text(FILE *out, const char *text) {
    field_put_bytes(out, text, text ? strlen(text) : 0);
}

static const char *take(Fields *fields, size_t size) {
    fields->failed |= size > fields->left;
    if (fields->failed)
        return NULL;
    fields->at += size;
    fields->left -= size;
    return fields->at - size;
}

uint64_t field_number(Fields *fields) {
    uint64_t number = 0;
    const char *bytes = take(fields, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return number;
}

void *field_copy(Fields *fields, size_t *size) {
    size_t room = field_number(fields);
    const char *bytes = room > 0 ? take(fields, room - 1) : NULL;
    char *copy = bytes ? calloc(room, 1) : NULL;
    fields->failed |= bytes && !copy;
    if (copy)
        memcpy(copy, bytes, room - 1);
    if (size)
        *size = copy ? room - 1 : 0;
    return copy;
}
