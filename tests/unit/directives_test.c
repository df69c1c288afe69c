#include "bindings/sources/directives.h"
#include "tests/unit/suite.h"

#include <stdio.h>

/* Each directive as "#" or "?" for a test, "+" for _next, "~" if uncertain, and then its name. */
static void expect(const char *text, const char *wanted) {
    char found[256] = "";
    FILE *out = fmemopen(found, sizeof found, "w");
    for (Directive d = {0}; directive_next(text, &d);) {
        fprintf(out, "%s%s%s", d.is_test ? "?" : "#", d.is_next ? "+" : "",
                d.is_certain ? "" : "~");
        fprintf(out, "%.*s;", d.name ? (int)d.length + 1 : 5, d.name ? d.name - 1 : "MACRO");
    }
    fclose(out);
    CU_ASSERT_STRING_EQUAL(found, wanted);
}

TEST(includes_are_found_however_they_are_spaced) {
    expect("#include \"a.h\"\n \t# \tinclude<b/c.h>\n#include NAME", "#\"a.h;#<b/c.h;#MACRO;");
    expect("#include_next <a.h>\n#include \"a>b.h\"", "#+<a.h;#\"a>b.h;");
    expect("#include \"cut short\nint include;", "#\"cut short;");
}

TEST(tests_for_headers_are_found) {
    expect("#if __has_include (<a>) && __has_include(NAME)", "?<a;?MACRO;");
    expect("#ifdef __has_include\n#if __has_include_next(\"a\")", "?+\"a;");
}

TEST(what_only_looks_like_a_directive_is_uncertain) {
    expect("// #include <a>\n#if _CCCL_HAS_INCLUDE(<b>)", "#~<a;?~<b;");
    expect("include <a> included", "");
}
