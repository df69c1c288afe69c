#include "runner/core/verify/outputs.h"

#include "bindings/base/tensor/compare.h"
#include "bindings/base/tensor/scrubber.h"

#include <stdlib.h>

/* No arithmetic in place leaves both of these as they were. */
enum { FIRST_PROBE = POISON_HUGE, SECOND_PROBE = POISON_TINY };

static Status list(const Outputs *outputs, Role role, Operands *operands) {
    return outputs->code->list(outputs->code->context, role, operands);
}

static Status copy_if_set(const Operand *operand, Region *initial) {
    Region region = operand->tensor.region;
    Tensor whole = tensor_flat(region, ELEMENT_U8);
    Scrubbed found = {0};
    if (!operand->is_set)
        TRY(scrub_tensor(&whole, POISON, &found));
    if (found.marked == region.memory.bytes)
        return STATUS_OK;
    Status status = region_clone(region_device(region), region, initial);
    return status == STATUS_FAILED ? region_clone(NULL, region, initial) : status;
}

Status outputs_open(Outputs *outputs, const CaseCode *code, bool copies) {
    Operands buffers;
    outputs->code = code;
    outputs->poison = POISON;
    TRY(list(outputs, ROLE_OUTPUTS, &buffers));
    if (!(outputs->items = calloc(buffers.count + 1, sizeof *outputs->items)))
        return status_no_memory();
    outputs->count = buffers.count;
    for (size_t i = 0; copies && i < buffers.count; i++)
        TRY(copy_if_set(&buffers.items[i], &outputs->items[i].initial));
    return STATUS_OK;
}

void outputs_close(Outputs *outputs) {
    for (size_t i = 0; i < outputs->count; i++) {
        region_free(&outputs->items[i].initial);
        region_free(&outputs->items[i].keep);
        region_free(&outputs->items[i].answered);
    }
    free(outputs->items);
    *outputs = (Outputs){0};
}

Status outputs_poison(Outputs *outputs, unsigned char poison, bool warms_inputs) {
    Operands buffers, inputs;
    Scrubber scrubber = {0};
    outputs->poison = poison = outputs->forced ? outputs->forced : poison;
    TRY(list(outputs, ROLE_OUTPUTS, &buffers));
    TRY(list(outputs, ROLE_INPUTS, &inputs));
    for (size_t i = 0; warms_inputs && i < inputs.count; i++)
        scrubber_add(&scrubber, inputs.items[i].tensor.region, SCRUB_READ, poison, NULL);
    for (size_t i = 0; i < buffers.count; i++)
        scrubber_poison(&scrubber, buffers.items[i].tensor.region, poison, outputs->items[i].keep);
    for (size_t i = 0; i < outputs->written.count; i++) {
        const Operand *result = &outputs->written.items[i];
        /* A function may return its input, a view of it, or one of the outputs. */
        if (result->path && !result->is_read_only && tensor_is_dense(&result->tensor) &&
            !operand_overlaps(result, inputs) && !operand_overlaps(result, buffers))
            scrubber_poison(&scrubber, result->tensor.region, poison, (Region){0});
    }
    TRY(scrubber_finish(&scrubber));
    outputs->written = (Operands){0};
    return outputs->code->drop(outputs->code->context);
}

/* ---- The survey ---- */

/* An output's memory on the host: as the script set it, and after each of the two probes. */
typedef struct {
    Region initial, first, second, answered;
    size_t kept, holes;
} Copies;

/* Turns `second` into the contents with what is kept put back, and `first` into the mask `keep`. */
static void sort_elements(Copies *copies, const Operand *operand) {
    Element element = element_unsigned(element_size(operand->tensor.element));
    const void *initial = memory_address(copies->initial.memory);
    void *first = memory_address(copies->first.memory);
    void *second = memory_address(copies->second.memory);
    char *answered = memory_address(copies->answered.memory);
    Bits ones = element_of_bytes(element, POISON);
    for (size_t i = 0; i < copies->answered.memory.bytes; i++) {
        bool is_left = element_load(element, first, i) == element_of_bytes(element, FIRST_PROBE) &&
                       element_load(element, second, i) == element_of_bytes(element, SECOND_PROBE);
        Bits before = initial ? element_load(element, initial, i) : ones;
        bool is_kept = is_left && (operand->is_set || before != ones);
        element_store(element, first, i, is_kept ? ones : 0);
        if (is_kept)
            element_store(element, second, i, before);
        answered[i] = (char)(is_kept || !is_left);
        copies->kept += is_kept;
        copies->holes += is_left && !is_kept;
    }
}

static Status make_masks(const Outputs *outputs, Output *output, const Operand *operand,
                         Copies *copies) {
    Region region = operand->tensor.region;
    size_t count = region.memory.bytes / element_size(operand->tensor.element);
    if (output->initial.memory.handle)
        TRY(region_clone(NULL, output->initial, &copies->initial));
    TRY(region_clone(NULL, region, &copies->second));
    TRY(region_allocate(NULL, region_on_host(NULL, count), &copies->answered));
    sort_elements(copies, operand);
    if (copies->kept + copies->holes == count)
        return outputs_unwritten(operand->name);
    if (copies->holes > 0 && outputs->is_reference)
        TRY(region_clone(region_device(region), copies->answered, &output->answered));
    if (copies->kept == 0)
        return STATUS_OK;
    TRY(region_copy(region, copies->second));
    return region_clone(region_device(region), copies->first, &output->keep);
}

/* Copies each output that matters, and in which an element still holds the first probe. */
static Status copy_unfinished(Outputs *outputs, Copies *copies, bool *any) {
    Operands buffers;
    TRY(list(outputs, ROLE_OUTPUTS, &buffers));
    for (size_t i = 0; i < buffers.count; i++) {
        Tensor whole = tensor_flat(buffers.items[i].tensor.region, buffers.items[i].tensor.element);
        Mismatches written;
        if (!outputs->is_reference && !outputs->items[i].initial.memory.handle)
            continue;
        TRY(compare_with_byte(&whole, FIRST_PROBE, NULL, &written));
        if (written.count < whole.count)
            TRY(region_clone(NULL, whole.region, &copies[i].first));
        *any |= written.count < whole.count;
    }
    return STATUS_OK;
}

static Status probe(Outputs *outputs, Status (*call)(void *context), void *context, Copies *copies,
                    bool *is_spoiled) {
    Operands buffers;
    outputs->forced = FIRST_PROBE;
    TRY(call(context));
    TRY(copy_unfinished(outputs, copies, is_spoiled));
    if (!*is_spoiled)
        return STATUS_OK;
    outputs->forced = SECOND_PROBE;
    TRY(call(context));
    TRY(list(outputs, ROLE_OUTPUTS, &buffers));
    for (size_t i = 0; i < buffers.count; i++) {
        if (copies[i].first.memory.handle)
            TRY(make_masks(outputs, &outputs->items[i], &buffers.items[i], &copies[i]));
    }
    return STATUS_OK;
}

Status outputs_survey(Outputs *outputs, Status (*call)(void *context), void *context,
                      bool *is_spoiled) {
    bool is_needed = outputs->is_reference;
    *is_spoiled = false;
    for (size_t i = 0; i < outputs->count; i++) {
        is_needed |= outputs->items[i].initial.memory.handle != NULL;
        region_free(&outputs->items[i].keep);
        region_free(&outputs->items[i].answered);
    }
    if (!is_needed)
        return STATUS_OK;
    Copies *copies = calloc(outputs->count + 1, sizeof *copies);
    Status status = copies ? probe(outputs, call, context, copies, is_spoiled) : status_no_memory();
    outputs->forced = 0;
    for (size_t i = 0; copies && i < outputs->count; i++) {
        region_free(&copies[i].initial);
        region_free(&copies[i].first);
        region_free(&copies[i].second);
        region_free(&copies[i].answered);
        if (!outputs->is_reference)
            region_free(&outputs->items[i].initial);
    }
    free(copies);
    return status;
}

Output *outputs_of_written(const Outputs *outputs, size_t i) {
    const Operand *written = outputs->written.items;
    size_t position = 0;
    for (size_t earlier = 0; earlier < i; earlier++)
        position += !written[earlier].path;
    return written[i].path ? NULL : &outputs->items[position];
}

Tensor outputs_kept(const Output *output, const Tensor *tensor) {
    Tensor kept = *tensor;
    int64_t strides[SHAPE_MOST_AXES];
    for (int axis = 0; axis < kept.shape.rank; axis++)
        strides[axis] = shape_stride(&tensor->shape, axis) * element_size(tensor->element);
    shape_set_strides(&kept.shape, strides);
    kept.region = output->keep;
    kept.element = ELEMENT_U8;
    return kept;
}

Status outputs_unwritten(const char *name) {
    return status_failed("%s is among the outputs, but run does not write it", name);
}
