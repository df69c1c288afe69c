#include "bindings/base/tensor/tensor.h"

#include "bindings/base/element_data.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *element_name(Element element) {
    static const char *const names[] = {"i8",  "u8",  "i16",    "u16",    "i32", "u32",
                                        "i64", "u64", "f8e4m3", "f8e5m2", "f16", "bf16",
                                        "f32", "f64", NULL,     "bool"};
    return names[element];
}

static ShapeText tuple_text(const int64_t *numbers, int count) {
    ShapeText tuple = {"("};
    size_t used = 1;
    for (int i = 0; i < count; i++)
        used += (size_t)sprintf(tuple.text + used, i ? ", %" PRId64 : "%" PRId64, numbers[i]);
    sprintf(tuple.text + used, count == 1 ? ",)" : ")");
    return tuple;
}

ShapeText shape_text(const Shape *shape) {
    return tuple_text(shape->extents, shape->rank);
}

static void find_coordinates(const Shape *shape, size_t i, int64_t *coordinates) {
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        coordinates[axis] = (int64_t)(i % (size_t)shape->extents[axis]);
        i /= (size_t)shape->extents[axis];
    }
}

ShapeText shape_coordinates(const Shape *shape, size_t i) {
    int64_t coordinates[SHAPE_MOST_AXES];
    ShapeText number;
    find_coordinates(shape, i, coordinates);
    sprintf(number.text, "%zu", i);
    return shape->rank > 1 ? tuple_text(coordinates, shape->rank) : number;
}

bool shapes_are_equal(const Shape *a, const Shape *b) {
    return a->rank == b->rank &&
           memcmp(a->extents, b->extents, (size_t)a->rank * sizeof *a->extents) == 0;
}

int64_t shape_stride(const Shape *shape, int axis) {
    if (shape->is_strided)
        return shape->strides[axis];
    int64_t stride = 1;
    while (++axis < shape->rank)
        stride *= shape->extents[axis];
    return stride;
}

/* Leaves out axes of one element, and joins those that continue each other. False if more are left
 * than a walk holds. */
static bool find_axes(const Shape *shape, ElementWalk *walk) {
    unsigned count = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        int64_t extent = shape->extents[axis], stride = shape->strides[axis];
        if (extent == 1)
            continue;
        if (count > 0 && stride == walk->strides[count - 1] * (int64_t)walk->extents[count - 1]) {
            walk->extents[count - 1] *= (Bits)extent;
            continue;
        }
        if (count == WALK_MOST_AXES)
            return false;
        walk->extents[count] = (Bits)extent;
        walk->strides[count++] = stride;
    }
    walk->axes = count == 1 && walk->strides[0] == 1 ? 0 : count;
    return true;
}

Status shape_set_strides(Shape *shape, const int64_t *strides) {
    ElementWalk walk;
    memcpy(shape->strides, strides, (size_t)shape->rank * sizeof *strides);
    if (!find_axes(shape, &walk))
        return status_failed("at most %d of a tensor's dimensions can be out of C order",
                             WALK_MOST_AXES);
    shape->is_strided = walk.axes > 0;
    return STATUS_OK;
}

size_t shape_span(const Shape *shape) {
    size_t span = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        span += (size_t)((shape->extents[axis] - 1) * llabs(shape_stride(shape, axis)));
    return span;
}

size_t shape_lead(const Shape *shape) {
    int64_t lead = 0;
    for (int axis = 0; shape->is_strided && axis < shape->rank; axis++)
        lead -= shape->strides[axis] < 0 ? (shape->extents[axis] - 1) * shape->strides[axis] : 0;
    return (size_t)lead;
}

size_t shape_offset(const Shape *shape, size_t i) {
    if (!shape->is_strided)
        return i;
    int64_t coordinates[SHAPE_MOST_AXES], offset = (int64_t)shape_lead(shape);
    find_coordinates(shape, i, coordinates);
    for (int axis = 0; axis < shape->rank; axis++)
        offset += coordinates[axis] * shape->strides[axis];
    return (size_t)offset;
}

Tensor tensor_flat(Region region, Element element) {
    size_t count = region.memory.bytes / element_size(element);
    return (Tensor){region, element, count, .shape = {.rank = 1, .extents = {(int64_t)count}}};
}

/* From the smallest stride up, each axis must begin where those before it end. */
bool tensor_is_dense(const Tensor *tensor) {
    const Shape *shape = &tensor->shape;
    for (int64_t reach = 1; shape->is_strided && (size_t)reach < tensor->count;) {
        int axis = 0;
        while (axis < shape->rank &&
               (shape->extents[axis] == 1 || llabs(shape->strides[axis]) != reach))
            axis++;
        if (axis == shape->rank)
            return false;
        reach *= shape->extents[axis];
    }
    return true;
}

ElementWalk tensor_walk(const Tensor *tensor) {
    size_t lead = shape_lead(&tensor->shape) * element_size(tensor->element);
    ElementWalk walk = {.data = memory_address(tensor->region.memory) + lead,
                        .element = tensor->element};
    if (tensor->shape.is_strided)
        find_axes(&tensor->shape, &walk);
    return walk;
}

static Region region_of_element(const Tensor *tensor, size_t i) {
    size_t size = element_size(tensor->element);
    return region_part(tensor->region, shape_offset(&tensor->shape, i) * size, size);
}

Status tensor_load(const Tensor *tensor, size_t i, Bits *bits) {
    *bits = 0;
    Region element = region_of_element(tensor, i);
    return region_copy(region_on_host(bits, element.memory.bytes), element);
}

Status tensor_store(const Tensor *tensor, size_t i, Bits bits) {
    Region element = region_of_element(tensor, i);
    return region_copy(element, region_on_host(&bits, element.memory.bytes));
}

Status tensor_bring(const Backend *device, Tensor *tensor, Region *copy) {
    if (region_device(tensor->region) == device)
        return STATUS_OK;
    TRY(region_clone(device, tensor->region, copy));
    tensor->region = *copy;
    return STATUS_OK;
}

static Status assign_where_both_are(const Tensor *to, const Tensor *from) {
    const Backend *device = region_device(to->region);
    ElementWalk target = tensor_walk(to), source = tensor_walk(from);
    if (device) {
        TRY(device->assign(device->state, &target, &source, to->count, NULL));
        return device->wait(device->state);
    }
    for (size_t i = 0; i < to->count; i++)
        walk_assign(&target, &source, i);
    return STATUS_OK;
}

Status tensor_assign(const Tensor *to, const Tensor *from) {
    if (to->element == from->element && !to->shape.is_strided && !from->shape.is_strided)
        return region_copy(to->region, from->region);
    const Backend *device = region_device(to->region);
    device = device && device->assign ? device : NULL;
    Tensor target = *to, source = *from;
    Region copies[2] = {0};
    Status status = tensor_bring(device, &source, &copies[0]);
    if (status == STATUS_OK)
        status = tensor_bring(device, &target, &copies[1]);
    if (status == STATUS_OK)
        status = assign_where_both_are(&target, &source);
    if (status == STATUS_OK && copies[1].memory.handle)
        status = region_copy(to->region, target.region);
    region_free(&copies[0]);
    region_free(&copies[1]);
    return status;
}

Status tensor_gather(const Tensor *from, Tensor *copy) {
    Region size = region_on_host(NULL, from->count * element_size(from->element));
    *copy = *from;
    copy->shape.is_strided = false;
    TRY(region_allocate(region_device(from->region), size, &copy->region));
    Status status = tensor_assign(copy, from);
    if (status != STATUS_OK)
        region_free(&copy->region);
    return status;
}
