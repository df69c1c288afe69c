#include "runner/core/verify/coverage.h"

#include <stdlib.h>

#define NOWHERE SIZE_MAX

/* A check that does its own comparing, and looks at half of an output, misses one of so many
 * spoiled elements 255 times in 256. Each costs a call of the check, so later outputs get only one.
 */
enum { SPOILS = 8, OUTPUTS_TESTED_FULLY = 8 };

enum { SAMPLES = 16, MOST_DRAWS = 256 };

void coverage_close(Coverage *coverage) {
    free(coverage->items);
    *coverage = (Coverage){0};
}

/* ---- What the check compared ---- */

static bool find_elements(const Tensor *whole, const Tensor *part, Compared *compared) {
    size_t size = element_size(whole->element);
    size_t byte = region_start(part->region) - region_start(whole->region);
    if (!regions_overlap(whole->region, part->region) || element_size(part->element) != size)
        return false;
    compared->first = byte / size;
    compared->past = compared->first + part->count;
    if (byte == 0 && part->count == whole->count)
        return true;
    return !whole->shape.is_strided && tensor_is_dense(part) && byte < whole->region.memory.bytes &&
           compared->past <= whole->count;
}

static size_t first_of(Mismatches found) {
    return found.count > 0 ? ~found.not_first : NOWHERE;
}

/* A mask may leave out the holes of a buffer, and so is suspect of any written element that it
 * leaves out. What a function returns has no holes that can be told, and there the mask decides. */
static bool follow_mask(const Outputs *outputs, const Expectation *expected, Compared *compared) {
    const Output *output = outputs_of_written(outputs, compared->output);
    const Tensor *whole = &outputs->written.items[compared->output].tensor, *got = expected->got;
    Mismatches found;
    bool is_in_order = whole->shape.is_strided == got->shape.is_strided &&
                       (!got->shape.is_strided || shapes_are_equal(&got->shape, &whole->shape));
    if (!is_in_order || (output && output->keep.memory.handle))
        return false;
    Status status = output ? compare_with_byte(got, outputs->poison, expected->mask, &found)
                           : compare_with_byte(expected->mask, 0, NULL, &found);
    if (status == STATUS_OK && found.count > 0)
        compared->suspect = compared->first + first_of(found);
    return status == STATUS_OK;
}

/* A comparison that is not noted only makes the test longer. */
static void add(Coverage *coverage, Compared compared) {
    if (coverage->count == coverage->room) {
        size_t room = 2 * coverage->room + 8;
        Compared *items = reallocarray(coverage->items, room, sizeof *items);
        if (!items)
            return;
        coverage->items = items;
        coverage->room = room;
    }
    coverage->items[coverage->count++] = compared;
}

size_t coverage_note(Coverage *coverage, const Outputs *outputs, const Expectation *expected) {
    for (size_t i = 0; i < outputs->written.count; i++) {
        Compared compared = {.output = i, .suspect = NOWHERE};
        if (!find_elements(&outputs->written.items[i].tensor, expected->got, &compared))
            continue;
        if (!expected->mask || follow_mask(outputs, expected, &compared))
            add(coverage, compared);
        return i;
    }
    return NOWHERE;
}

/* ---- What to spoil ---- */

typedef struct {
    const Operand *operand;
    const Output *output; /* NULL for what a function returned */
    unsigned char poison;
    size_t positions[SPOILS + 1], count;
    double typical; /* the size of its elements */
} Target;

static Tensor part_of(Tensor whole, size_t first, size_t past) {
    if (past - first == whole.count)
        return whole;
    int64_t step = shape_stride(&whole.shape, whole.shape.rank - 1);
    size_t size = element_size(whole.element) * (size_t)step;
    Tensor part =
        tensor_flat(region_part(whole.region, first * size, (past - first) * size), whole.element);
    part.shape.extents[0] = (int64_t)(part.count = past - first);
    shape_set_strides(&part.shape, &step);
    return part;
}

static Status first_written(const Target *target, size_t first, size_t past, size_t *position) {
    const Tensor *whole = &target->operand->tensor;
    bool keeps = target->output && target->output->keep.memory.handle;
    Tensor part = part_of(*whole, first, past), kept = part;
    Mismatches found = {.count = 1, .not_first = ~0ULL};
    if (keeps)
        kept = part_of(outputs_kept(target->output, whole), first, past);
    if (target->output)
        TRY(compare_with_byte(&part, target->poison, keeps ? &kept : NULL, &found));
    *position = found.count > 0 ? first + first_of(found) : NOWHERE;
    return STATUS_OK;
}

static Status load_if_written(const Target *target, size_t i, double *value, bool *is_written) {
    const Tensor *tensor = &target->operand->tensor;
    Bits bits = 0, is_kept = 0;
    TRY(tensor_load(tensor, i, &bits));
    if (target->output && target->output->keep.memory.handle) {
        Tensor kept = outputs_kept(target->output, tensor);
        TRY(tensor_load(&kept, i, &is_kept));
    }
    *value = element_to_double(tensor->element, bits);
    *is_written =
        !target->output || (!is_kept && bits != element_of_bytes(tensor->element, target->poison));
    return STATUS_OK;
}

static void add_position(Target *target, size_t position) {
    for (size_t i = 0; i < target->count; i++)
        position = target->positions[i] == position ? NOWHERE : position;
    if (position != NOWHERE && target->count < SPOILS)
        target->positions[target->count++] = position;
}

/* Draws written elements, from the last one on. They join the positions if `takes_all`, and
 * otherwise only the largest does, whose loss no sound tolerance allows. */
static Status draw(Target *target, bool takes_all) {
    size_t count = target->operand->tensor.count, found = 0, largest = NOWHERE;
    double sum = 0, most = -1;
    for (Bits k = 0; k < MOST_DRAWS && k < count && found < SAMPLES; k++) {
        size_t i = k == 0 || count <= SAMPLES ? count - 1 - k : random_bits(count, k) % count;
        double value = 0;
        bool is_written = false;
        TRY(load_if_written(target, i, &value, &is_written));
        if (!is_written)
            continue;
        double size = isfinite(value) ? fabs(value) : 0;
        found++;
        sum += size;
        largest = size > most ? i : largest;
        most = fmax(most, size);
        if (takes_all)
            add_position(target, i);
    }
    target->typical = sum > 0 ? sum / (double)found : 1;
    if (target->count == 0)
        add_position(target, largest);
    return STATUS_OK;
}

static int earlier_first(const void *a, const void *b) {
    size_t first = ((const Compared *)a)->first, second = ((const Compared *)b)->first;
    return (first > second) - (first < second);
}

/* Adds the first written element that no comparison took, or else one that a mask points to. */
static Status add_suspect(const Coverage *coverage, size_t i, Target *target, bool *is_covered) {
    size_t reach = 0, count = target->operand->tensor.count, missed = NOWHERE, suspect = NOWHERE;
    for (size_t k = 0; k < coverage->count && missed == NOWHERE; k++) {
        const Compared *compared = &coverage->items[k];
        if (compared->output != i)
            continue;
        if (compared->first > reach)
            TRY(first_written(target, reach, compared->first, &missed));
        reach = compared->past > reach ? compared->past : reach;
        suspect = suspect == NOWHERE ? compared->suspect : suspect;
    }
    if (missed == NOWHERE && reach < count)
        TRY(first_written(target, reach, count, &missed));
    add_position(target, missed == NOWHERE ? suspect : missed);
    *is_covered = missed == NOWHERE && (suspect == NOWHERE || !target->output);
    return STATUS_OK;
}

static Status choose(const Coverage *coverage, const Outputs *outputs, size_t i, Target *target) {
    bool is_covered = false;
    size_t first = NOWHERE;
    Operands inputs;
    *target = (Target){.operand = &outputs->written.items[i],
                       .output = outputs_of_written(outputs, i),
                       .poison = outputs->poison};
    TRY(add_suspect(coverage, i, target, &is_covered));
    TRY(draw(target, !is_covered && i < OUTPUTS_TESTED_FULLY));
    if (target->count == 0)
        TRY(first_written(target, 0, target->operand->tensor.count, &first));
    add_position(target, first);
    /* To spoil a result that is a view of an input would spoil what is wanted too. */
    TRY(outputs->code->list(outputs->code->context, ROLE_INPUTS, &inputs));
    bool is_fixed = target->operand->is_read_only || operand_overlaps(target->operand, inputs);
    if (is_covered && (i >= OUTPUTS_TESTED_FULLY || is_fixed))
        target->count = 0;
    return STATUS_OK;
}

/* ---- Spoiling ---- */

/* The error is the element's own size, or a typical one's if that is more. An integer goes to 0 or
 * 1, since a check may use it as an index. */
static Bits spoiled(Element element, Bits bits, double typical) {
    double value = element_to_double(element, bits);
    if (!element_is_float(element))
        return value == 0;
    return element_from_double(element,
                               fabs(value) < typical ? value - copysign(typical, value) : 0);
}

static Status spoil(const Target *target, size_t position, Status (*check)(void *context),
                    void *context) {
    const Operand *operand = target->operand;
    const Tensor *tensor = &operand->tensor;
    if (operand->is_read_only)
        return status_unavailable("%s is read-only, so its check cannot be tested; pass it to "
                                  "expect as it is",
                                  operand->name);
    Bits right = 0;
    TRY(tensor_load(tensor, position, &right));
    Bits wrong = spoiled(tensor->element, right, target->typical);
    TRY(tensor_store(tensor, position, wrong));
    Status checked = check(context);
    if (checked == STATUS_FATAL)
        return checked;
    TRY(tensor_store(tensor, position, right));
    if (checked != STATUS_OK)
        return STATUS_OK;
    return status_unavailable(
        "its check still passed when element %s of %s was changed from %.3g to %.3g; compare every "
        "element, with a tolerance below the data's size, or name a reference",
        shape_coordinates(&tensor->shape, position).text, operand->name,
        element_to_double(tensor->element, right), element_to_double(tensor->element, wrong));
}

Status coverage_test(Coverage *coverage, const Outputs *outputs, Status (*check)(void *context),
                     void *context) {
    if (coverage->count > 0)
        qsort(coverage->items, coverage->count, sizeof *coverage->items, earlier_first);
    for (size_t i = 0; i < outputs->written.count; i++) {
        Target target;
        TRY(choose(coverage, outputs, i, &target));
        for (size_t k = 0; k < target.count; k++)
            TRY(spoil(&target, target.positions[k], check, context));
    }
    return STATUS_OK;
}
