#include "bindings/base/element_math.h"
#include "runner/core/timing/series.h"
#include "tests/unit/suite.h"

static Bits draws;

/* Nearly normal: the sum of twelve uniform values. */
static double noise(void) {
    double sum = -6;
    for (int i = 0; i < 12; i++)
        sum += (double)(random_bits(7, draws++) >> 11) * 0x1p-53;
    return sum;
}

static double coverage(size_t count, double memory) {
    enum { TRIALS = 400 };
    double keep = exp(-1 / memory);
    int held = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        Series series = {0};
        double drift = noise();
        for (size_t i = 0; i < count; i++) {
            drift = keep * drift + sqrt(1 - keep * keep) * noise();
            series_add(&series, 100 + drift + 0.3 * noise());
        }
        Estimate estimate = series_estimate(&series, 0.005, 0);
        held += fabs(estimate.center - 100) <= estimate.half_width;
        series_free(&series);
    }
    return (double)held / TRIALS;
}

TEST(the_interval_holds_the_truth_with_and_without_drift) {
    draws = 0;
    CU_ASSERT(coverage(3, 0.01) >= 0.9);
    CU_ASSERT(coverage(30, 0.01) >= 0.9);
    CU_ASSERT(coverage(300, 10) >= 0.9);
    CU_ASSERT(coverage(300, 50) >= 0.9);
}

static Estimate estimate_of(double (*shape)(int), int count) {
    Series series = {0};
    draws = 0;
    for (int i = 0; i < count; i++)
        series_add(&series, shape(i) + 0.01 * noise());
    Estimate estimate = series_estimate(&series, 0.005, 0);
    series_free(&series);
    return estimate;
}

static double spiked(int i) {
    return i % 20 == 0 ? 1e4 : 100;
}

static double warming(int i) {
    return i < 80 ? 120 : 100;
}

static double sloping(int i) {
    return 100 + 0.1 * i;
}

TEST(outliers_move_neither_the_estimate_nor_its_interval) {
    Estimate estimate = estimate_of(spiked, 200);
    CU_ASSERT_DOUBLE_EQUAL(estimate.center, 100, 0.01);
    CU_ASSERT(estimate.half_width < 0.01 && estimate.count == 200);
}

TEST(warm_up_is_left_out) {
    Estimate estimate = estimate_of(warming, 200);
    CU_ASSERT_DOUBLE_EQUAL(estimate.center, 100, 0.01);
    CU_ASSERT(estimate.count == 100 && !estimate.drifting);
}

TEST(a_slope_is_drift) {
    CU_ASSERT(estimate_of(sloping, 200).drifting);
}

static double center_of(const double *values, size_t count, double tick) {
    Series series = {.tick = tick};
    for (size_t i = 0; i < count; i++)
        CU_ASSERT_EQUAL(series_add(&series, values[i]), STATUS_OK);
    double center = series_estimate(&series, INFINITY, 0).center;
    series_free(&series);
    return center;
}

TEST(the_estimate_drops_a_tenth_at_each_end) {
    const double values[] = {1000, 2, 3, 4, 5, 6, 7, 8, 9, -1000};
    CU_ASSERT_DOUBLE_EQUAL(center_of(values, 10, 0), 5.5, 1e-12);
    CU_ASSERT_DOUBLE_EQUAL(center_of(values + 1, 3, 0), 3, 1e-12);
}

TEST(on_a_coarse_clock_it_keeps_a_rare_step_but_no_disturbance) {
    const double rare[] = {4, 4, 4, 5, 4, 4, 4, 4, 4, 4},
                 disturbed[] = {4, 4, 4, 9, 4, 4, 4, 4, 4, 4};
    CU_ASSERT_DOUBLE_EQUAL(center_of(rare, 10, 1), 4.1, 1e-12);
    CU_ASSERT_DOUBLE_EQUAL(center_of(disturbed, 10, 1), 4, 1e-12);
}
