/* Named values, in which plain C describes a device or a kernel. They own no memory, so that a Lua
 * error can leave them behind. */
#ifndef GPUBENCH_FACTS_H
#define GPUBENCH_FACTS_H

#include <stdbool.h>
#include <stddef.h>

enum { FACTS_MOST = 512, FACTS_TEXT_BYTES = 32 << 10 };

typedef struct {
    const char *name; /* which must outlive the facts; NULL for an item of a list */
    enum { FACT_INTEGER, FACT_NUMBER, FACT_FLAG, FACT_TEXT } kind;
    union {
        long long integer; /* also a flag */
        double number;
        const char *text;
    };
} Fact;

/* Begin with all zeros. */
typedef struct {
    Fact items[FACTS_MOST];
    size_t count;
    char text[FACTS_TEXT_BYTES];
    size_t text_bytes;
    bool overflowed;
} Facts;

void facts_integer(Facts *facts, const char *name, long long value);
void facts_number(Facts *facts, const char *name, double value);
void facts_flag(Facts *facts, const char *name, bool value);
void facts_text(Facts *facts, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* "" where there is no text of that name. */
const char *facts_find_text(const Facts *facts, const char *name);

#endif
