/* How one element is compared with the one that is wanted. The host and a CUDA device both compile
 * this text, which is why a comparison gives the same answer wherever it runs. */
#ifndef GPUBENCH_COMPARISON_H
#define GPUBENCH_COMPARISON_H

#include "bindings/base/tensor/walk.h"

/* A row's scale is the median magnitude of its wanted elements that are finite and not zero. It is
 * taken of so many elements at most, and kept as a key: the top bits of the double. */
enum { SCALE_SAMPLES = 1024, SCALE_KEY_BITS = 19, SCALE_KEY_SHIFT = 63 - SCALE_KEY_BITS };

/* A median of a few elements is too often far too small, as in a row that ReLU has all but emptied.
 * Such a row's key is marked, and its scale is then at least that of the whole tensor. */
enum { SCALE_FEWEST = 16, SCALE_IS_SPARSE = 1 << SCALE_KEY_BITS };

typedef struct {
    Bits count;
    ElementWalk got, wanted, mask; /* the last two may have no data */
    Bits constant;                 /* what is wanted of every element, where `wanted` has no data */
    bool inverts_mask, equal_nan;
    bool stops_early; /* at the first difference of any size, so only finds whether there is one */
    double rtol, atol;

    /* The last row also takes the elements that are left over. `scales`, unless NULL, has a key for
     * each row and then one for all the elements. */
    Bits rows, row_length;
    unsigned *scales;
    double scale_rtol; /* the share of its row's scale by which an element may be off */
} Comparison;

/* All zeros for no elements. */
typedef struct {
    Bits count;     /* of the wrong elements */
    Bits not_first; /* the complement of the first one's index, so that it too is a maximum */
    Bits worst;     /* the index of the element that used the most of its tolerance ... */
    double share;   /* ... that share, which is infinite where nothing is allowed ... */
    double error;   /* ... and its error, which is infinite for a NaN */
    double max_abs, max_rel;
    double excess;   /* the least atol that lets all pass, beside rtol alone */
    bool has_number; /* some element was compared with other than a NaN */
} Mismatches;

ELEMENT_FUNCTION void mismatches_add(Mismatches *all, const Mismatches *part) {
    all->count += part->count;
    all->not_first = part->not_first > all->not_first ? part->not_first : all->not_first;
    bool is_worse = part->share != all->share   ? part->share > all->share
                    : part->error != all->error ? part->error > all->error
                                                : part->worst < all->worst;
    if (is_worse) {
        all->worst = part->worst;
        all->share = part->share;
        all->error = part->error;
    }
    all->max_abs = part->max_abs > all->max_abs ? part->max_abs : all->max_abs;
    all->max_rel = part->max_rel > all->max_rel ? part->max_rel : all->max_rel;
    all->excess = part->excess > all->excess ? part->excess : all->excess;
    all->has_number |= part->has_number;
}

ELEMENT_FUNCTION bool comparison_takes(const Comparison *how, Bits i) {
    return !how->mask.data || (walk_load(&how->mask, ELEMENT_U8, i) != 0) != how->inverts_mask;
}

ELEMENT_FUNCTION Bits comparison_wanted(const Comparison *how, Element element, Bits i) {
    return how->wanted.data ? walk_load(&how->wanted, element, i) : how->constant;
}

/* ---- Scales. Row number `rows` is all the elements. ---- */

ELEMENT_FUNCTION Bits comparison_row_length(const Comparison *how, Bits row) {
    return row == how->rows       ? how->count
           : row + 1 == how->rows ? how->count - row * how->row_length
                                  : how->row_length;
}

/* The key of a row's k-th sample, or 0 for one that does not count. A long row is sampled at a
 * random place in each equal part, so that no period of the data can mislead. */
ELEMENT_FUNCTION unsigned comparison_key(const Comparison *how, Bits row, unsigned k) {
    Bits length = comparison_row_length(how, row), at = k;
    if (k >= length)
        return 0;
    if (length > SCALE_SAMPLES)
        at = (k * length + random_bits(row, k) % length) / SCALE_SAMPLES;
    at += row == how->rows ? 0 : row * how->row_length;
    if (!comparison_takes(how, at))
        return 0;
    Element element = how->wanted.element;
    double size = fabs(element_to_double(element, comparison_wanted(how, element, at)));
    return size < double_infinity() ? (unsigned)(double_to_bits(size) >> SCALE_KEY_SHIFT) : 0;
}

/* What `scales` holds for a row, of whose samples so many count. */
ELEMENT_FUNCTION unsigned comparison_row_key(unsigned median, unsigned counted) {
    return median | (counted < SCALE_FEWEST ? SCALE_IS_SPARSE : 0);
}

ELEMENT_FUNCTION double comparison_scale(const Comparison *how, Bits i) {
    if (!how->scales)
        return 0;
    Bits row = i / how->row_length;
    unsigned key = how->scales[row < how->rows ? row : how->rows - 1];
    unsigned least = key & SCALE_IS_SPARSE ? how->scales[how->rows] % SCALE_IS_SPARSE : 0;
    key %= SCALE_IS_SPARSE;
    return double_from_bits((Bits)(key > least ? key : least) << SCALE_KEY_SHIFT);
}

/* ---- Elements ---- */

/* A double holds only 53 bits, so it cannot tell all integers apart. */
ELEMENT_FUNCTION bool integers_are_equal(Element first, Bits a, Element second, Bits b) {
    long long value = element_to_integer(first, a);
    bool same_sign = element_is_signed(first) == element_is_signed(second);
    return value == element_to_integer(second, b) && (same_sign || value >= 0);
}

/* An infinity is close only to itself. An error has no relative size where zero is wanted. */
ELEMENT_FUNCTION void comparison_note(const Comparison *how, Bits i, double error, double size,
                                      Mismatches *found) {
    double infinity = double_infinity();
    bool is_finite = error < power_of_two(1023);
    double allowed =
        fma(how->rtol, size, fma(how->scale_rtol, comparison_scale(how, i), how->atol));
    if (!is_finite || error > allowed) {
        found->count++;
        found->not_first = ~i > found->not_first ? ~i : found->not_first;
    }
    error = is_finite ? error : infinity;
    /* Dividing is slow, and few elements are near the worst. */
    if (!is_finite || error >= 0.999 * found->share * allowed || allowed == 0) {
        Mismatches one = {0, 0, i, 0, error, 0, 0, 0, false};
        one.share = is_finite && allowed > 0 ? error / allowed : infinity;
        mismatches_add(found, &one);
    }
    double excess = is_finite ? fma(-how->rtol, size, error) : infinity;
    found->excess = excess > found->excess ? excess : found->excess;
    found->max_abs = error > found->max_abs ? error : found->max_abs;
    if (is_finite && size != 0 && error > found->max_rel * size)
        found->max_rel = error / size;
}

/* Adds element i to `found`. The two types are the walks' own: see walk_load. */
ELEMENT_FUNCTION void comparison_add(const Comparison *how, Element got_type, Element wanted_type,
                                     Bits i, Mismatches *found) {
    if (!comparison_takes(how, i))
        return;
    Bits have = walk_load(&how->got, got_type, i), want = comparison_wanted(how, wanted_type, i);
    bool are_integers = !element_is_float(got_type) && !element_is_float(wanted_type);
    bool are_equal = have == want && got_type == wanted_type
                         ? !element_is_nan(got_type, have)
                         : are_integers && integers_are_equal(got_type, have, wanted_type, want);
    found->has_number |= are_equal;
    if (are_equal)
        return;
    double value = element_to_double(got_type, have), wanted = element_to_double(wanted_type, want);
    found->has_number |= wanted == wanted;
    if (are_integers)
        comparison_note(how, i, fmax(fabs(value - wanted), 1.0), fabs(wanted), found);
    else if (value != wanted && !(how->equal_nan && value != value && wanted != wanted))
        comparison_note(how, i, fabs(value - wanted), fabs(wanted), found);
}

#endif
