#include "bindings/base/tensor/compare.h"

#include <float.h>
#include <stdio.h>

/* A median of fewer elements is too often far too small, so shorter rows are taken together. A
 * tensor without rows is cut into stretches. */
enum { SHORTEST_ROW = 32, STRETCH = 1024 };

/* Small floats get one unit in the last place. The wide ones get room for a few operations. */
double compare_rtol(Element element) {
    switch (element) {
    case ELEMENT_F8E5M2: return 0.25;
    case ELEMENT_F8E4M3: return 0.125;
    case ELEMENT_BF16: return 8e-3;
    case ELEMENT_F16: return 1e-3;
    case ELEMENT_F32: return 1e-5;
    case ELEMENT_F64: return 1e-12;
    default: return 0;
    }
}

/* Without a tolerance of the script's there is room for a chain of roundings, as eager code has in
 * a 16-bit type and a long sum in a wide one. FP8 is worked out in a wider type, and rounded once.
 */
static double default_rtol(double rtol) {
    return rtol > compare_rtol(ELEMENT_BF16) ? rtol : fmin(5 * rtol, 0.025);
}

/* An element near zero may be off by as much as two typical elements of its row. */
static double scale_rtol(double rtol) {
    return 2 * fmin(rtol, default_rtol(compare_rtol(ELEMENT_BF16)));
}

/* Subnormal values are evenly spaced, so no relative tolerance covers their rounding. This is half
 * that spacing, but no more than `rtol` allows at the least normal value. */
static double underflow_tolerance(Element element, double rtol) {
    if (!element_is_float(element) || element == ELEMENT_F64)
        return 0;
    int fraction_bits =
        element == ELEMENT_F32 ? FLT_MANT_DIG - 1 : small_float(element).fraction_bits;
    double step = element_to_double(element, 1);
    return fmin(step / 2, rtol * ldexp(step, fraction_bits));
}

size_t compare_row_length(const Tensor *tensor) {
    const Shape *shape = &tensor->shape;
    size_t length = 1;
    for (int axis = shape->rank - 1; axis >= 0 && length == 1; axis--)
        length = (size_t)shape->extents[axis];
    if (length == tensor->count || length == 1)
        length = STRETCH;
    length *= (SHORTEST_ROW + length - 1) / length;
    return length < tensor->count ? length : tensor->count;
}

Status compare_require_alike(const Tensor *got, const Tensor *other, const char *what) {
    if (got->has_shape && other->has_shape && !shapes_are_equal(&got->shape, &other->shape))
        return status_failed("its shape is %s, and that of %s is %s", shape_text(&got->shape).text,
                             what, shape_text(&other->shape).text);
    if (got->count != other->count)
        return status_failed("it has %zu elements, and %s has %zu", got->count, what, other->count);
    return STATUS_OK;
}

Status compare_require_precision(Element got, double most_rtol, Element wanted) {
    bool has_no_peer = wanted == ELEMENT_ANY && most_rtol < compare_rtol(ELEMENT_F64);
    if (most_rtol == 0 || has_no_peer || compare_rtol(got) <= fmax(most_rtol, compare_rtol(wanted)))
        return STATUS_OK;
    return status_failed("the function returned %s, which is coarser than its inputs and than what "
                         "is wanted; if that is meant, bind it with returns = \"%s\"",
                         element_name(got), element_name(got));
}

/* ---- On the host ---- */

static inline void compare_as(const Comparison *how, Element got, Element wanted,
                              Mismatches *found) {
    Mismatches own = {0};
    for (Bits i = 0; i < how->count && !(how->stops_early && own.max_abs > 0); i++)
        comparison_add(how, got, wanted, i, &own);
    *found = own;
}

__attribute__((flatten)) void compare_on_host(const Comparison *how, Mismatches *found) {
    Element got = how->got.element, wanted = how->wanted.element;
    if (got == ELEMENT_F32 && wanted == ELEMENT_F32)
        compare_as(how, ELEMENT_F32, ELEMENT_F32, found);
    else if (got == ELEMENT_F32 && wanted == ELEMENT_F64)
        compare_as(how, ELEMENT_F32, ELEMENT_F64, found);
    else
        compare_as(how, got, wanted, found);
}

/* A loop of a fixed length is one that the compiler makes vector code of. */
static unsigned count_reaching(const unsigned *keys, unsigned count, unsigned least) {
    unsigned reaching = 0;
    for (const unsigned *part = keys; part < keys + count; part += SHORTEST_ROW) {
        for (unsigned k = 0; k < SHORTEST_ROW; k++)
            reaching += part[k] >= least;
    }
    return reaching;
}

/* The median is the greatest key that over half of the keys reach, and is found bit by bit. */
__attribute__((flatten)) void compare_scales_on_host(const Comparison *how) {
    unsigned keys[SCALE_SAMPLES];
    for (Bits row = 0; row <= how->rows; row++) {
        Bits length = comparison_row_length(how, row);
        unsigned count = 0, median = 0;
        for (; count < SCALE_SAMPLES && (count < length || count % SHORTEST_ROW); count++)
            keys[count] = comparison_key(how, row, count);
        unsigned counted = count_reaching(keys, count, 1);
        for (unsigned bit = 1U << (SCALE_KEY_BITS - 1); bit > 0; bit >>= 1)
            median |= count_reaching(keys, count, median | bit) > counted / 2 ? bit : 0;
        how->scales[row] = comparison_row_key(median, counted);
    }
}

/* ---- Anywhere ---- */

static Status run(const Backend *device, const Comparison *how, Mismatches *found) {
    if (device)
        return device->compare(device->state, how, found);
    compare_on_host(how, found);
    return STATUS_OK;
}

/* Equal tensors are common, and need no scales. */
static Status run_scaled(const Backend *device, Comparison how, Mismatches *found) {
    how.stops_early = true;
    TRY(run(device, &how, found));
    if (found->max_abs == 0)
        return STATUS_OK;
    Region scales;
    TRY(region_allocate(device, region_on_host(NULL, (how.rows + 1) * sizeof(unsigned)), &scales));
    how.scales = (unsigned *)memory_address(scales.memory);
    how.stops_early = false;
    Status status = device ? device->scales(device->state, &how) : STATUS_OK;
    if (!device)
        compare_scales_on_host(&how);
    if (status == STATUS_OK)
        status = run(device, &how, found);
    region_free(&scales);
    return status;
}

static Status bring(const Backend *device, const Tensor *tensor, Region *copy, ElementWalk *walk) {
    if (!tensor)
        return STATUS_OK;
    Tensor there = *tensor;
    TRY(tensor_bring(device, &there, copy));
    *walk = tensor_walk(&there);
    return STATUS_OK;
}

static Status run_with_copies(const Expectation *expected, Comparison *how, Region copies[3],
                              Outcome *outcome) {
    const Backend *device = region_device(expected->got->region);
    device = device && device->compare ? device : NULL;
    TRY(bring(device, expected->got, &copies[0], &how->got));
    TRY(bring(device, expected->wanted, &copies[1], &how->wanted));
    TRY(bring(device, expected->mask, &copies[2], &how->mask));
    return outcome->is_scaled ? run_scaled(device, *how, &outcome->found)
                              : run(device, how, &outcome->found);
}

static Outcome terms_of(const Expectation *expected) {
    const Tolerance *given = &expected->tolerance;
    Element got = expected->got->element;
    Outcome terms = {.atol = given->has_atol ? given->atol : 0};
    terms.wanted_type = expected->wanted ? expected->wanted->element : expected->constant_type;
    if (given->has_rtol)
        terms.rtol = given->rtol;
    else if (element_is_float(got))
        terms.rtol = fmax(compare_rtol(got), compare_rtol(terms.wanted_type));
    if (given->has_rtol || given->has_atol)
        return terms;
    terms.rtol = default_rtol(terms.rtol);
    terms.is_scaled = expected->wanted && terms.rtol > 0;
    return terms;
}

Status compare_tensors(const Expectation *expected, Outcome *outcome) {
    const Tensor *got = expected->got, *wanted = expected->wanted;
    *outcome = terms_of(expected);
    double rounding = fmax(underflow_tolerance(got->element, outcome->rtol),
                           underflow_tolerance(outcome->wanted_type, outcome->rtol));
    Comparison how = {
        .count = got->count,
        .wanted = {.element = outcome->wanted_type},
        .constant = expected->constant,
        .inverts_mask = expected->inverts_mask,
        .equal_nan = expected->tolerance.equal_nan,
        .rtol = outcome->rtol,
        .scale_rtol = scale_rtol(outcome->rtol),
        .atol = fmax(outcome->atol, rounding),
        .row_length = compare_row_length(wanted && wanted->has_shape ? wanted : got),
    };
    if (expected->row_length)
        how.row_length = expected->row_length < how.count ? expected->row_length : how.count;
    how.rows = how.count / how.row_length;
    Region copies[3] = {0};
    Status status = run_with_copies(expected, &how, copies, outcome);
    for (size_t i = 0; i < 3; i++)
        region_free(&copies[i]);
    if (status != STATUS_OK || outcome->found.count == 0)
        return status;
    outcome->wanted = expected->constant;
    if (wanted)
        TRY(tensor_load(wanted, outcome->found.worst, &outcome->wanted));
    return tensor_load(got, outcome->found.worst, &outcome->got);
}

Status compare_with_byte(const Tensor *tensor, unsigned char byte, const Tensor *left_out_by,
                         Mismatches *others) {
    Tensor words = *tensor;
    words.element = element_unsigned(element_size(tensor->element));
    Expectation expected = {.got = &words,
                            .constant = element_of_bytes(words.element, byte),
                            .constant_type = words.element,
                            .mask = left_out_by,
                            .inverts_mask = true};
    Outcome outcome;
    TRY(compare_tensors(&expected, &outcome));
    *others = outcome.found;
    return STATUS_OK;
}

void outcome_add(Outcome *all, Outcome part, size_t first) {
    Mismatches found = all->found;
    part.found.worst += first;
    part.found.not_first -= part.found.count > 0 ? first : 0;
    mismatches_add(&found, &part.found);
    if (first == 0 || found.worst == part.found.worst)
        *all = part;
    all->found = found;
}

/* ---- In words ---- */

typedef struct {
    char text[96];
} Phrase;

static Phrase value_words(Element element, Bits bits) {
    Phrase words = {"NaN"};
    if (element == ELEMENT_U64)
        snprintf(words.text, sizeof words, "%llu", bits);
    else if (!element_is_float(element))
        snprintf(words.text, sizeof words, "%lld", element_to_integer(element, bits));
    else if (!element_is_nan(element, bits))
        snprintf(words.text, sizeof words, "%.*g", element == ELEMENT_F64 ? 16 : 9,
                 element_to_double(element, bits));
    return words;
}

static Phrase tolerance_words(const Outcome *outcome) {
    Phrase words = {""};
    if (outcome->is_scaled)
        snprintf(words.text, sizeof words, " (within %g of it and %g of its row's median)",
                 outcome->rtol, scale_rtol(outcome->rtol));
    else if (outcome->rtol > 0 || outcome->atol > 0)
        snprintf(words.text, sizeof words, " (rtol %g, atol %g)", outcome->rtol, outcome->atol);
    return words;
}

static Phrase remedy_words(const Outcome *outcome) {
    Phrase words = {""};
    double excess = outcome->found.excess;
    if (!(excess > 0 && isfinite(excess)))
        return words;
    /* Rounded up to two digits. */
    double unit = pow(10, floor(log10(excess)) - 1);
    snprintf(words.text, sizeof words, "; { rtol = %g, atol = %.2g } would pass", outcome->rtol,
             ceil(excess / unit) * unit);
    return words;
}

Status outcome_status(const Outcome *outcome, const Tensor *got) {
    const Mismatches *found = &outcome->found;
    if (found->count == 0)
        return STATUS_OK;
    const char *hint = "";
    for (unsigned turn = 0; turn < POISONS; turn++) {
        bool is_poison = outcome->got == element_of_bytes(got->element, scrub_poison(turn));
        /* A single byte is too often one of the others by chance. */
        if (is_poison && (turn == 0 || element_size(got->element) > 1))
            hint = " (never written?)";
    }
    return status_failed("element %s is %s%s, wanted %s%s; %llu of %zu %s wrong%s",
                         shape_coordinates(&got->shape, found->worst).text,
                         value_words(got->element, outcome->got).text, hint,
                         value_words(outcome->wanted_type, outcome->wanted).text,
                         tolerance_words(outcome).text, found->count, got->count,
                         found->count == 1 ? "is" : "are", *hint ? "" : remedy_words(outcome).text);
}
