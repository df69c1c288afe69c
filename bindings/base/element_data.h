/* Conversion between element types, and normal random numbers. The host and a CUDA device both
 * compile this text, and get the same bits. It is apart from element_math.h so that the kernels
 * which every run compiles need not read it. */
#ifndef GPUBENCH_ELEMENT_DATA_H
#define GPUBENCH_ELEMENT_DATA_H

#include "bindings/base/tensor/walk.h"

/* All bits set but a signed type's sign: the greatest integer, or a float's NaN. */
ELEMENT_FUNCTION Bits element_all_ones(Element element) {
    if (element == ELEMENT_BOOL)
        return 1;
    return ~0ULL >> (64 - 8 * element_size(element) + (element_is_signed(element) ? 1 : 0));
}

/* The nearest value of an integer type to the one with this sign and magnitude. */
ELEMENT_FUNCTION Bits integer_saturate(Element element, bool negative, Bits magnitude) {
    Bits most = element_all_ones(element);
    if (negative)
        most = element_is_signed(element) ? most + 1 : 0;
    Bits kept = magnitude < most ? magnitude : most;
    return negative ? 0 - kept : kept;
}

/* The nearest element, with ties to even. Every NaN becomes the same one, or the integer 0. */
ELEMENT_FUNCTION Bits element_round(Element element, double value) {
    if (value != value)
        return element_is_float(element) ? element_all_ones(element) : 0;
    if (element_is_float(element))
        return element_from_double(element, value);
    double magnitude = rint(fabs(value));
    return integer_saturate(element, value < 0,
                            magnitude < power_of_two(64) ? (Bits)magnitude : ~0ULL);
}

/* Folds the bits that a double may lack into one that it has. The result is exact as a double, and
 * a narrower float rounds it as it would the integer itself. */
ELEMENT_FUNCTION Bits fold_low_bits(Bits magnitude) {
    const Bits low = 0x7FF;
    bool may_be_inexact = magnitude >> 53 != 0 && (magnitude & low) != 0;
    return may_be_inexact ? (magnitude & ~low) | (low + 1) : magnitude;
}

ELEMENT_FUNCTION Bits element_convert(Element to, Element from, Bits bits) {
    if (to == from)
        return bits;
    if (to == ELEMENT_BOOL)
        return element_to_double(from, bits) != 0;
    if (element_is_float(from))
        return element_round(to, element_to_double(from, bits));
    long long value = element_to_integer(from, bits);
    bool negative = element_is_signed(from) && value < 0;
    Bits magnitude = negative ? 0 - (Bits)value : (Bits)value;
    if (!element_is_float(to))
        return integer_saturate(to, negative, magnitude);
    double size = (double)(to == ELEMENT_F64 ? magnitude : fold_low_bits(magnitude));
    return element_from_double(to, negative ? -size : size);
}

ELEMENT_FUNCTION void walk_assign(const ElementWalk *to, const ElementWalk *from, Bits i) {
    Bits bits = element_convert(to->element, from->element, walk_load(from, from->element, i));
    element_store(to->element, walk_address(to, to->element, i), 0, bits);
}

/* The host's log and sin differ from a device's in their last bits. These two series do not, as
 * each step is one operation that IEEE 754 defines. Both are good to 13 digits. */

/* For a positive x in the normal range. */
ELEMENT_FUNCTION double portable_log(double x) {
    const double root_of_two = 1.4142135623730951, log_of_two = 0.6931471805599453;
    int exponent = (int)(double_to_bits(x * root_of_two) >> 52) - 1023;
    double scale = power_of_two(-exponent);
    /* With m = x * scale, which is near 1, log m = 2 atanh s. */
    double s = fma(x, scale, -1.0) / fma(x, scale, 1.0), square = s * s;
    double sum = 2.0 / 15;
    sum = fma(sum, square, 2.0 / 13);
    sum = fma(sum, square, 2.0 / 11);
    sum = fma(sum, square, 2.0 / 9);
    sum = fma(sum, square, 2.0 / 7);
    sum = fma(sum, square, 2.0 / 5);
    sum = fma(sum, square, 2.0 / 3);
    sum = fma(sum, square, 2.0);
    return fma((double)exponent, log_of_two, sum * s);
}

/* For x from -pi/2 to pi/2. */
ELEMENT_FUNCTION double portable_sin(double x) {
    double square = x * x;
    double sum = 1 / 355687428096000.0;
    sum = fma(sum, square, -1 / 1307674368000.0);
    sum = fma(sum, square, 1 / 6227020800.0);
    sum = fma(sum, square, -1 / 39916800.0);
    sum = fma(sum, square, 1 / 362880.0);
    sum = fma(sum, square, -1 / 5040.0);
    sum = fma(sum, square, 1 / 120.0);
    sum = fma(sum, square, -1 / 6.0);
    sum = fma(sum, square, 1.0);
    return sum * x;
}

/* Value i of a standard normal sequence, by Box and Muller's method. It reaches 8.57. */
ELEMENT_FUNCTION double standard_normal(Bits seed, Bits i) {
    const double pi = 3.141592653589793;
    double uniform = (double)((random_bits(seed, 2 * i) >> 11) + 1) * power_of_two(-53);
    double angle = fma((double)(random_bits(seed, 2 * i + 1) >> 11), power_of_two(-53), -0.5) * pi;
    return sqrt(-2 * portable_log(uniform)) * portable_sin(angle);
}

/* Element i of a PATTERN_NORMAL. */
ELEMENT_FUNCTION Bits normal_at(const Pattern *pattern, Bits i) {
    double value = fma(standard_normal(pattern->seed, i), pattern->std, pattern->mean);
    return element_round(pattern->element, pattern_clamp(pattern, value));
}

#endif
