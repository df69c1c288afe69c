/* Compares every element of a tensor with what is wanted, on its device where that can, and words
 * a failure. docs/verifying.md gives the default tolerance and its reasons. */
#ifndef GPUBENCH_COMPARE_H
#define GPUBENCH_COMPARE_H

#include "bindings/base/tensor/tensor.h"

/* With neither number it is the default, which follows the type and the data's scale. */
typedef struct {
    bool has_rtol, has_atol;
    double rtol, atol;
    bool equal_nan;
} Tolerance;

typedef struct {
    const Tensor *got;
    const Tensor *wanted; /* or NULL, to want of every element ... */
    Bits constant;        /* ... this one, of the type `constant_type` */
    Element constant_type;
    const Tensor *mask; /* optional: only elements whose byte in it is set, or else clear, count */
    bool inverts_mask;
    Tolerance tolerance;
    size_t row_length; /* optional: in place of what the shapes give */
} Expectation;

typedef struct {
    Mismatches found;
    double rtol, atol; /* that applied */
    bool is_scaled;
    Bits got, wanted; /* of the worst element, if any was wrong */
    Element wanted_type;
} Outcome;

/* The rtol of a type where a script gives only atol. A larger one marks a coarser type. */
double compare_rtol(Element element);

/* How many elements share one scale under the default tolerance. */
size_t compare_row_length(const Tensor *tensor);

/* Fails, and says why, unless the two can be compared. `what` names the second. */
Status compare_require_alike(const Tensor *got, const Tensor *other, const char *what);

/* Code under test must not loosen its own tolerance by returning a coarse type. `most_rtol` is that
 * of the coarsest float which it was given or may return, or NO_FLOATS. It is 0 for a tensor that
 * is no function's result. `wanted` is ELEMENT_ANY for plain numbers. */
#define NO_FLOATS 1e-300
Status compare_require_precision(Element got, double most_rtol, Element wanted);

/* Fails only if it cannot compare. Wrong elements are counted in the outcome. */
Status compare_tensors(const Expectation *expected, Outcome *outcome);

/* Adds the outcome for a part that begins at element `first`. */
void outcome_add(Outcome *all, Outcome part, size_t first);

/* Fails if any element was wrong, with the worst of them and the tolerance that would pass. */
Status outcome_status(const Outcome *outcome, const Tensor *got);

/* Finds the elements whose bytes are not all `byte`, among those that a mask, if any, leaves out.
 */
Status compare_with_byte(const Tensor *tensor, unsigned char byte, const Tensor *left_out_by,
                         Mismatches *others);

/* Takes a comparison whose walks are on the host, as a back end's two functions do on a device. */
void compare_on_host(const Comparison *how, Mismatches *found);
void compare_scales_on_host(const Comparison *how);

#endif
