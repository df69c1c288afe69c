#include "runner/core/verify/passed.h"

#include "bindings/base/tensor/compare.h"

#include <stdlib.h>

static void drop_copies(Passed *passed) {
    for (size_t i = 0; i < passed->copy_count; i++)
        region_free(&passed->copies[i].region);
    free(passed->copies);
    passed->copies = NULL;
    passed->copy_count = 0;
}

void passed_forget(Passed *passed) {
    drop_copies(passed);
    passed->count = 0;
    passed->spread = 0;
}

bool passed_has(const Passed *passed, Bits key) {
    for (size_t i = 0; i < passed->count && i < PASSED_MOST_KEYS; i++) {
        if (passed->keys[i] == key)
            return true;
    }
    return false;
}

Status passed_distance(const Passed *passed, Operands written, double *distance) {
    *distance = INFINITY;
    if (!passed->copies || written.count != passed->copy_count)
        return STATUS_OK;
    *distance = 0;
    for (size_t i = 0; i < written.count && *distance <= 1; i++) {
        const Tensor *got = &written.items[i].tensor, *copy = &passed->copies[i];
        Expectation expected = {.got = got, .wanted = copy, .tolerance.equal_nan = true};
        Outcome outcome = {.found.share = INFINITY};
        if (got->element == copy->element && shapes_are_equal(&got->shape, &copy->shape))
            TRY(compare_tensors(&expected, &outcome));
        *distance = fmax(*distance, outcome.found.share);
    }
    return STATUS_OK;
}

bool passed_is_near(const Passed *passed, double distance) {
    return distance > 0 && distance <= fmin(2 * passed->spread, 1);
}

/* Without the memory for a copy, each new result simply goes through the check. */
static void copy_result(Passed *passed, Operands written) {
    passed->copies = calloc(written.count + 1, sizeof *passed->copies);
    for (size_t i = 0; passed->copies && i < written.count; i++) {
        if (tensor_gather(&written.items[i].tensor, &passed->copies[i]) == STATUS_OK)
            passed->copy_count++;
        else
            drop_copies(passed);
    }
}

void passed_add(Passed *passed, Bits key, Operands written, double distance, bool copies) {
    passed->keys[passed->count++ % PASSED_MOST_KEYS] = key;
    if (distance <= 1)
        passed->spread = fmax(passed->spread, distance);
    /* Most work gives one result, and never needs the copy. */
    if (copies && passed->count == 2)
        copy_result(passed, written);
}
