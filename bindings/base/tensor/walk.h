/* Elements as a loop reaches them: an address, a type and strides. The host and a CUDA device both
 * compile this. */
#ifndef GPUBENCH_WALK_H
#define GPUBENCH_WALK_H

#include "bindings/base/element_math.h"

enum { WALK_MOST_AXES = 12 };

/* The axes are innermost first. With none, element i is simply the i-th at `data`. */
typedef struct {
    void *data; /* of the element whose coordinates are all 0 */
    Element element;
    unsigned axes;
    Bits extents[WALK_MOST_AXES];
    long long strides[WALK_MOST_AXES];
} ElementWalk;

/* The address of element i, in the order of the coordinates. */
ELEMENT_FUNCTION void *walk_address(const ElementWalk *walk, Element element, Bits i) {
    long long offset = walk->axes == 0 ? (long long)i : 0;
    for (unsigned axis = 0; axis < walk->axes; axis++) {
        Bits outer = i / walk->extents[axis];
        offset += (long long)(i - outer * walk->extents[axis]) * walk->strides[axis];
        i = outer;
    }
    return (char *)walk->data + offset * element_size(element);
}

/* `element` is the walk's own type. A caller that passes a constant gets code for that alone. */
ELEMENT_FUNCTION Bits walk_load(const ElementWalk *walk, Element element, Bits i) {
    return element_load(element, walk_address(walk, element, i), 0);
}

#endif
