/* A tensor: memory, an element type, a shape and strides. It owns nothing. Its elements are
 * numbered in the order of their coordinates, whatever their order in memory. */
#ifndef GPUBENCH_TENSOR_H
#define GPUBENCH_TENSOR_H

#include "bindings/base/tensor/region.h"

enum { SHAPE_MOST_AXES = 64 }; /* as in NumPy */

/* Rank 0 is one element. Without `is_strided` the elements are in C order, with no gaps. */
typedef struct {
    int rank;
    int64_t extents[SHAPE_MOST_AXES];
    bool is_strided;
    int64_t strides[SHAPE_MOST_AXES]; /* in elements, of any sign */
} Shape;

typedef struct {
    Region region; /* from the element with the lowest address to the one with the highest */
    Element element;
    size_t count;
    bool has_shape; /* without one it is flat, and `shape` has the one axis */
    Shape shape;
} Tensor;

/* As scripts spell it; NULL for what is no type. */
const char *element_name(Element element);

/* ---- Shapes ---- */

typedef struct {
    char text[SHAPE_MOST_AXES * 22 + 4];
} ShapeText;

/* As Python writes a tuple. */
ShapeText shape_text(const Shape *shape);

/* The coordinates of element i likewise, or a plain number for one axis. */
ShapeText shape_coordinates(const Shape *shape, size_t i);

bool shapes_are_equal(const Shape *a, const Shape *b);
int64_t shape_stride(const Shape *shape, int axis);

/* Gives it those strides, or none if they are C order's. Fails if no walk could follow them. */
Status shape_set_strides(Shape *shape, const int64_t *strides);

/* How many elements' room its memory has in all, and before the element at coordinates 0. */
size_t shape_span(const Shape *shape);
size_t shape_lead(const Shape *shape);

/* Where element i lies in that room. */
size_t shape_offset(const Shape *shape, size_t i);

/* ---- Tensors. Like those of region.h, these need the devices idle. ---- */

Tensor tensor_flat(Region region, Element element);

/* Whether every byte of its memory belongs to just one element, as in a transposed matrix. */
bool tensor_is_dense(const Tensor *tensor);

/* For memory that has an address. */
ElementWalk tensor_walk(const Tensor *tensor);

Status tensor_load(const Tensor *tensor, size_t i, Bits *bits);
Status tensor_store(const Tensor *tensor, size_t i, Bits bits);

/* The same tensor on that device or the host. Unless it is there already it is copied to `*copy`,
 * which the caller frees, and which must begin as zeros. */
Status tensor_bring(const Backend *device, Tensor *tensor, Region *copy);

/* Sets each element to the nearest value to the other's. They have the same count, and may differ
 * in place, type and strides. */
Status tensor_assign(const Tensor *to, const Tensor *from);

/* A copy in C order and the same place, whose region the caller frees. */
Status tensor_gather(const Tensor *from, Tensor *copy);

#endif
