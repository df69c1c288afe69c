#include "bindings/base/element_data.h"
#include "tests/unit/suite.h"

enum { DRAWS = 2000000, SIGMAS = 4 };

TEST(the_portable_series_agree_with_libm) {
    double worst = 0;
    for (Bits i = 0; i < 100000; i++) {
        double unit = (double)((random_bits(1, i) >> 11) + 1) * 0x1p-53;
        double x = ldexp(unit, -(int)(i % 54)), angle = (unit - 0.5) * M_PI;
        worst = fmax(worst, fabs(portable_log(x) / log(x) - 1));
        worst = fmax(worst, fabs(portable_sin(angle) - sin(angle)));
    }
    CU_ASSERT(worst < 1e-13);
    CU_ASSERT_EQUAL(portable_log(1), 0);
    CU_ASSERT(portable_log(1 - 0x1p-53) < 0);
}

TEST(normal_numbers_have_the_first_four_moments) {
    const double wanted[] = {0, 1, 0, 3}, variance[] = {1, 2, 15, 96};
    double sums[4] = {0};
    for (Bits i = 0; i < DRAWS; i++) {
        double x = standard_normal(1, i), power = 1;
        for (int k = 0; k < 4; k++) {
            power *= x;
            sums[k] += power;
        }
    }
    for (int k = 0; k < 4; k++)
        CU_ASSERT_DOUBLE_EQUAL(sums[k] / DRAWS, wanted[k], SIGMAS * sqrt(variance[k] / DRAWS));
}

TEST(normal_numbers_have_both_tails) {
    double beyond[2][5] = {{0}};
    for (Bits i = 0; i < DRAWS; i++) {
        double x = standard_normal(2, i);
        for (int k = 0; k < 5 && fabs(x) > k; k++)
            beyond[x < 0][k]++;
    }
    for (int k = 0; k < 5; k++) {
        double share = erfc(k / M_SQRT2) / 2, spread = sqrt(DRAWS * share * (1 - share));
        CU_ASSERT_DOUBLE_EQUAL(beyond[0][k], DRAWS * share, SIGMAS * spread);
        CU_ASSERT_DOUBLE_EQUAL(beyond[1][k], DRAWS * share, SIGMAS * spread);
    }
}

/* In sign and in size: of near and far neighbours, and of two fills. */
TEST(normal_numbers_are_independent) {
    const Bits count = 200000, seed = random_bits(0, 0);
    const Bits others[][2] = {
        {seed, 1}, {seed, 2}, {seed, 32}, {seed, 4096}, {random_bits(0, 1), 0}};
    for (size_t k = 0; k < sizeof others / sizeof *others; k++) {
        double products = 0, of_squares = 0;
        for (Bits i = 0; i < count; i++) {
            double x = standard_normal(seed, i),
                   y = standard_normal(others[k][0], i + others[k][1]);
            products += x * y;
            of_squares += (x * x - 1) * (y * y - 1) / 2;
        }
        CU_ASSERT_DOUBLE_EQUAL(products, 0, SIGMAS * sqrt((double)count));
        CU_ASSERT_DOUBLE_EQUAL(of_squares, 0, SIGMAS * sqrt((double)count));
    }
}

/* Ties and their neighbours are where a second rounding shows. */
TEST(wide_integers_round_as_the_processor_does) {
    int wrong = 0;
    for (Bits i = 0; i < 300000; i++) {
        Bits bits = ((random_bits(3, i) >> 39 << 39) >> (i / 3 % 40)) + i % 3 - 1;
        wrong += element_to_double(ELEMENT_F32, element_convert(ELEMENT_F32, ELEMENT_U64, bits)) !=
                 (float)bits;
        wrong += element_to_double(ELEMENT_F32, element_convert(ELEMENT_F32, ELEMENT_I64, bits)) !=
                 (float)(long long)bits;
    }
    CU_ASSERT_EQUAL(wrong, 0);
}
