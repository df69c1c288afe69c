/* Element types and their arithmetic. The host and the CUDA kernels both compile this text, which
 * is why a fill gives the same answer wherever it runs. */
#ifndef GPUBENCH_ELEMENT_MATH_H
#define GPUBENCH_ELEMENT_MATH_H

#ifdef __CUDACC_RTC__
#define ELEMENT_FUNCTION static __device__ inline
#else
#include <math.h>
#include <stdbool.h>
#include <string.h>
#define ELEMENT_FUNCTION static inline
#endif

/* An element's bytes, in the low end. */
typedef unsigned long long Bits;

typedef enum {
    ELEMENT_I8,
    ELEMENT_U8,
    ELEMENT_I16,
    ELEMENT_U16,
    ELEMENT_I32,
    ELEMENT_U32,
    ELEMENT_I64,
    ELEMENT_U64,
    ELEMENT_F8E4M3,
    ELEMENT_F8E5M2,
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_F32,
    ELEMENT_F64,
    ELEMENT_ANY, /* not a type: what a `void *` parameter takes */
    ELEMENT_BOOL /* a byte that is 0 or 1 */
} Element;

typedef enum { PATTERN_CONSTANT, PATTERN_IOTA, PATTERN_RANDOM, PATTERN_NORMAL } PatternKind;

/* Element i of a fill that is computed from i. */
typedef struct {
    Element element;
    PatternKind kind;
    Bits seed;
    Bits base;              /* the constant, or the least random integer */
    Bits span;              /* how many random integers there are; 0 for all 2^64 */
    double min, width;      /* random floats are drawn from [min, min + width) ... */
    double lowest, highest; /* ... and kept to these, so that rounding cannot leave that range */
    double mean, std;       /* of normal numbers, which are kept to the same two */
} Pattern;

ELEMENT_FUNCTION bool element_is_float(Element element) {
    return element >= ELEMENT_F8E4M3 && element != ELEMENT_BOOL;
}

ELEMENT_FUNCTION bool element_is_signed(Element element) {
    return element_is_float(element) || element % 2 == 0;
}

ELEMENT_FUNCTION unsigned element_size(Element element) {
    if (!element_is_float(element))
        return element == ELEMENT_BOOL ? 1 : 1U << (element / 2);
    return element <= ELEMENT_F8E5M2 ? 1
           : element <= ELEMENT_BF16 ? 2
           : element == ELEMENT_F32  ? 4
                                     : 8;
}

ELEMENT_FUNCTION Element element_unsigned(unsigned size) {
    return size == 1 ? ELEMENT_U8 : size == 2 ? ELEMENT_U16 : size == 4 ? ELEMENT_U32 : ELEMENT_U64;
}

/* Whether elements of the first type serve as they are for the second. */
ELEMENT_FUNCTION bool element_serves_as(Element element, Element other) {
    return element == other || (element == ELEMENT_BOOL && other == ELEMENT_U8);
}

/* The element whose bytes are all the same. */
ELEMENT_FUNCTION Bits element_of_bytes(Element element, unsigned char byte) {
    Bits bits = 0;
    for (unsigned k = element_size(element); k > 0; k--)
        bits = bits << 8 | byte;
    return bits;
}

ELEMENT_FUNCTION Bits element_load(Element element, const void *array, Bits i) {
    switch (element_size(element)) {
    case 1: return ((const unsigned char *)array)[i];
    case 2: return ((const unsigned short *)array)[i];
    case 4: return ((const unsigned *)array)[i];
    default: return ((const Bits *)array)[i];
    }
}

ELEMENT_FUNCTION void element_store(Element element, void *array, Bits i, Bits bits) {
    switch (element_size(element)) {
    case 1: ((unsigned char *)array)[i] = (unsigned char)bits; break;
    case 2: ((unsigned short *)array)[i] = (unsigned short)bits; break;
    case 4: ((unsigned *)array)[i] = (unsigned)bits; break;
    default: ((Bits *)array)[i] = bits;
    }
}

ELEMENT_FUNCTION double double_from_bits(Bits bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

ELEMENT_FUNCTION Bits double_to_bits(double value) {
    Bits bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

ELEMENT_FUNCTION double power_of_two(int exponent) {
    return double_from_bits((Bits)(exponent + 1023) << 52);
}

ELEMENT_FUNCTION double double_infinity(void) {
    return double_from_bits(0x7FF0ULL << 48);
}

/* The layout of the floats of 8 and 16 bits. */
typedef struct {
    int fraction_bits, bias;
    unsigned sign;     /* the sign bit; all bits below it set is a NaN */
    unsigned overflow; /* the first code past the finite ones: infinity, or NaN for e4m3 */
} SmallFloat;

ELEMENT_FUNCTION SmallFloat small_float(Element element) {
    SmallFloat e4m3 = {3, 7, 0x80, 0x7F}, e5m2 = {2, 15, 0x80, 0x7C};
    SmallFloat half = {10, 15, 0x8000, 0x7C00}, brain = {7, 127, 0x8000, 0x7F80};
    return element == ELEMENT_F8E4M3   ? e4m3
           : element == ELEMENT_F8E5M2 ? e5m2
           : element == ELEMENT_F16    ? half
                                       : brain;
}

ELEMENT_FUNCTION double small_float_decode(SmallFloat format, unsigned bits) {
    unsigned code = bits & (format.sign - 1), one = 1U << format.fraction_bits;
    int exponent = (int)(code >> format.fraction_bits);
    double magnitude;
    if (code > format.overflow || code == format.sign - 1)
        magnitude = double_from_bits(0x7FF8ULL << 48);
    else if (code == format.overflow)
        magnitude = double_infinity();
    else if (exponent == 0)
        magnitude = code * power_of_two(1 - format.bias - format.fraction_bits);
    else
        magnitude =
            (one + code % one) * power_of_two(exponent - format.bias - format.fraction_bits);
    return bits & format.sign ? -magnitude : magnitude;
}

/* Rounds to nearest, ties to even. */
ELEMENT_FUNCTION unsigned small_float_encode(SmallFloat format, double value) {
    if (value != value)
        return format.sign - 1;
    Bits bits = double_to_bits(value);
    unsigned sign = bits >> 63 ? format.sign : 0;
    int exponent = (int)((bits >> 52) & 0x7FF) - 1023;
    if (exponent > format.bias + 1)
        return sign | format.overflow;
    if (exponent < 1 - format.bias)
        exponent = 1 - format.bias;
    /* The leading one, and a carry out of the fraction, both add into the exponent's field. */
    unsigned steps = (unsigned)rint(fabs(value) * power_of_two(format.fraction_bits - exponent));
    unsigned code = ((unsigned)(exponent + format.bias - 1) << format.fraction_bits) + steps;
    return sign | (code < format.overflow ? code : format.overflow);
}

/* An integer element's value; a u64 past 2^63 wraps, as Lua's integers do. */
ELEMENT_FUNCTION long long element_to_integer(Element element, Bits bits) {
    unsigned spare = 64 - 8 * element_size(element);
    return element_is_signed(element) ? (long long)(bits << spare) >> spare
                                      : (long long)(bits << spare >> spare);
}

ELEMENT_FUNCTION double element_to_double(Element element, Bits bits) {
    if (element == ELEMENT_F32) {
        unsigned word = (unsigned)bits;
        float value;
        memcpy(&value, &word, sizeof value);
        return value;
    }
    if (element == ELEMENT_F64)
        return double_from_bits(bits);
    if (element_is_float(element))
        return small_float_decode(small_float(element), (unsigned)bits);
    return element == ELEMENT_U64 ? (double)bits : (double)element_to_integer(element, bits);
}

ELEMENT_FUNCTION bool element_is_nan(Element element, Bits bits) {
    if (!element_is_float(element))
        return false;
    if (element == ELEMENT_F32)
        return (bits & 0x7FFFFFFF) > 0x7F800000;
    if (element == ELEMENT_F64)
        return bits << 1 > 0x7FFULL << 53;
    SmallFloat format = small_float(element);
    unsigned code = (unsigned)bits & (format.sign - 1);
    return code > format.overflow || code == format.sign - 1;
}

/* For float types only. */
ELEMENT_FUNCTION Bits element_from_double(Element element, double value) {
    if (element == ELEMENT_F32) {
        float narrow = (float)value;
        unsigned word;
        memcpy(&word, &narrow, sizeof word);
        return word;
    }
    return element == ELEMENT_F64 ? double_to_bits(value)
                                  : small_float_encode(small_float(element), value);
}

/* Value i of the SplitMix64 sequence that starts at `seed`. */
ELEMENT_FUNCTION Bits random_bits(Bits seed, Bits i) {
    Bits x = seed + (i + 1) * 0x9E3779B97F4A7C15ULL;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL;
    return x ^ (x >> 31);
}

ELEMENT_FUNCTION double pattern_clamp(const Pattern *pattern, double value) {
    return value < pattern->lowest    ? pattern->lowest
           : value > pattern->highest ? pattern->highest
                                      : value;
}

/* For every kind but PATTERN_NORMAL, which is in element_data.h. */
ELEMENT_FUNCTION Bits pattern_at(const Pattern *pattern, Bits i) {
    bool is_float = element_is_float(pattern->element);
    if (pattern->kind == PATTERN_CONSTANT)
        return pattern->base;
    double value = (double)i;
    if (pattern->kind == PATTERN_RANDOM) {
        Bits bits = random_bits(pattern->seed, i);
        if (!is_float)
            return pattern->base + (pattern->span ? bits % pattern->span : bits);
        /* An explicit fma, because a compiler may or may not fuse a multiply and an add. */
        value = fma((double)(bits >> 11) * power_of_two(-53), pattern->width, pattern->min);
        value = pattern_clamp(pattern, value);
    }
    if (pattern->element == ELEMENT_BOOL)
        return i != 0;
    return is_float ? element_from_double(pattern->element, value) : i;
}

#endif
