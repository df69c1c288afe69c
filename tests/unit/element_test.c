#include "bindings/lua/element.h"
#include "tests/unit/suite.h"

TEST(small_floats_have_their_formats_landmarks) {
    const struct {
        Element element;
        double value;
        Bits bits;
    } landmarks[] = {
        {ELEMENT_F16, 1, 0x3C00},      {ELEMENT_F16, 65504, 0x7BFF},
        {ELEMENT_F16, 0x1p-24, 1},     {ELEMENT_F16, -INFINITY, 0xFC00},
        {ELEMENT_BF16, -2, 0xC000},    {ELEMENT_BF16, 0x1p-133, 1},
        {ELEMENT_F8E4M3, 448, 0x7E},   {ELEMENT_F8E4M3, 0x1p-9, 1},
        {ELEMENT_F8E5M2, 57344, 0x7B}, {ELEMENT_F8E5M2, INFINITY, 0x7C},
    };
    for (size_t i = 0; i < sizeof landmarks / sizeof *landmarks; i++) {
        CU_ASSERT_EQUAL(element_from_double(landmarks[i].element, landmarks[i].value),
                        landmarks[i].bits);
        CU_ASSERT_EQUAL(element_to_double(landmarks[i].element, landmarks[i].bits),
                        landmarks[i].value);
    }
    CU_ASSERT_EQUAL(element_from_double(ELEMENT_F16, 65520), 0x7C00);
    CU_ASSERT(isnan(element_to_double(ELEMENT_F8E4M3, element_from_double(ELEMENT_F8E4M3, 470))));
}

TEST(every_small_float_round_trips_and_ties_go_to_even) {
    int wrong = 0;
    for (Element element = ELEMENT_F8E4M3; element <= ELEMENT_BF16; element++) {
        for (Bits bits = 0; bits < 1ULL << 8 * element_size(element); bits++) {
            double value = element_to_double(element, bits),
                   next = element_to_double(element, bits + 1);
            wrong += !isnan(value) && element_from_double(element, value) != bits;
            if (!isfinite(value) || !isfinite(next))
                continue;
            double middle = (value + next) / 2;
            wrong += element_from_double(element, middle) != bits + bits % 2;
            wrong += element_from_double(element, nextafter(middle, value)) != bits;
            wrong += element_from_double(element, nextafter(middle, next)) != bits + 1;
        }
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

TEST(all_ones_is_nan_in_every_float_type) {
    for (Element element = ELEMENT_F8E4M3; element <= ELEMENT_F64; element++)
        CU_ASSERT(isnan(element_to_double(element, ~0ULL >> (64 - 8 * element_size(element)))));
}

TEST(steps_cross_zero) {
    CU_ASSERT_EQUAL(element_step(ELEMENT_F16, 0, false), 0x8001);
    CU_ASSERT_EQUAL(element_step(ELEMENT_F16, 0x8000, true), 1);
    CU_ASSERT_EQUAL(element_step(ELEMENT_F16, 0xBC00, true), 0xBBFF);
    CU_ASSERT_EQUAL(element_step(ELEMENT_F16, 0x3C00, true), 0x3C01);
}

/* Scripts rely on a seed giving the same data in every release. */
TEST(random_bits_are_splitmix64) {
    CU_ASSERT_EQUAL(random_bits(0, 0), 0xE220A8397B1DCDAFULL);
    CU_ASSERT_EQUAL(random_bits(0, 1), 0x6E789E6AA1B965F4ULL);
}
