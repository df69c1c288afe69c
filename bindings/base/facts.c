#include "bindings/base/facts.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void add(Facts *facts, Fact fact) {
    if (facts->count < FACTS_MOST)
        facts->items[facts->count++] = fact;
    else
        facts->overflowed = true;
}

void facts_integer(Facts *facts, const char *name, long long value) {
    add(facts, (Fact){name, FACT_INTEGER, .integer = value});
}

void facts_number(Facts *facts, const char *name, double value) {
    add(facts, (Fact){name, FACT_NUMBER, .number = value});
}

void facts_flag(Facts *facts, const char *name, bool value) {
    add(facts, (Fact){name, FACT_FLAG, .integer = value});
}

void facts_text(Facts *facts, const char *name, const char *format, ...) {
    char *text = facts->text + facts->text_bytes;
    size_t room = sizeof facts->text - facts->text_bytes;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, room, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= room) {
        facts->overflowed = true;
        return;
    }
    facts->text_bytes += (size_t)length + 1;
    add(facts, (Fact){name, FACT_TEXT, .text = text});
}

const char *facts_find_text(const Facts *facts, const char *name) {
    for (const Fact *fact = facts->items; fact < facts->items + facts->count; fact++) {
        if (fact->kind == FACT_TEXT && fact->name && strcmp(fact->name, name) == 0)
            return fact->text;
    }
    return "";
}
