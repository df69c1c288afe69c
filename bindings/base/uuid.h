/* A device's UUID as text, the same under every API. */
#ifndef GPUBENCH_UUID_H
#define GPUBENCH_UUID_H

#include <stdio.h>

enum { UUID_BYTES = 16, UUID_TEXT = 37 };

static inline void uuid_format(const void *bytes, char text[UUID_TEXT]) {
    for (int i = 0; i < UUID_BYTES; i++)
        text += sprintf(text, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x",
                        ((const unsigned char *)bytes)[i]);
}

#endif
