/* The fields that an entry is made of, in the byte order of the machine that wrote it. */
#ifndef GPUBENCH_FIELDS_H
#define GPUBENCH_FIELDS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

void field_put_number(FILE *out, uint64_t number);

/* The bytes or the text may be NULL, and then read back as NULL. */
void field_put_bytes(FILE *out, const void *bytes, size_t size);
void field_put_text(FILE *out, const char *text);

/* After a failed read, every further field is zero or NULL. */
typedef struct {
    const char *at;
    size_t left;
    bool failed;
} Fields;

uint64_t field_number(Fields *fields);

/* A copy with a NUL after it, which the caller frees. `size` may be NULL. */
void *field_copy(Fields *fields, size_t *size);

#endif
