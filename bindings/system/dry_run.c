#include "bindings/system/dry_run.h"

static bool has_begun;

void dry_run_begin(void) {
    has_begun = true;
}

bool is_dry_run(void) {
    return has_begun;
}
