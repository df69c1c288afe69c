#include "runner/core/statistics/stats.h"
#include "tests/unit/suite.h"

#include <math.h>

TEST(quantiles_interpolate) {
    const double values[] = {10, 20, 40};
    CU_ASSERT_DOUBLE_EQUAL(stats_quantile(values, 3, 0), 10, 0);
    CU_ASSERT_DOUBLE_EQUAL(stats_quantile(values, 3, 0.75), 30, 1e-12);
    CU_ASSERT_DOUBLE_EQUAL(stats_quantile(values, 3, 1), 40, 0);
    CU_ASSERT_DOUBLE_EQUAL(stats_quantile(values, 1, 0.5), 10, 0);
}

TEST(stdev_is_the_sample_one) {
    const double values[] = {1, 2, 3, 4};
    CU_ASSERT_DOUBLE_EQUAL(stats_stdev(values, 4), sqrt(5.0 / 3), 1e-12);
    CU_ASSERT_DOUBLE_EQUAL(stats_stdev(values, 1), 0, 0);
}

TEST(t_distribution_matches_the_tables) {
    CU_ASSERT_DOUBLE_EQUAL(stats_t_critical(0.025, 1), 12.7062, 1e-4);
    CU_ASSERT_DOUBLE_EQUAL(stats_t_critical(0.025, 9), 2.2622, 1e-4);
    CU_ASSERT_DOUBLE_EQUAL(stats_t_critical(0.0005, 4), 8.6103, 1e-4);
    CU_ASSERT_DOUBLE_EQUAL(stats_t_critical(0.025, 1e6), 1.96, 1e-3);
    CU_ASSERT_DOUBLE_EQUAL(stats_t_tail(0, 5), 0.5, 1e-12);
    CU_ASSERT_DOUBLE_EQUAL(stats_t_tail(-1, 1), 0.75, 1e-12);
    CU_ASSERT_DOUBLE_EQUAL(stats_t_tail(INFINITY, 3), 0, 0);
}

TEST(a_median_interpolates_and_a_discrete_quantile_does_not) {
    double values[] = {4, 1, 3, 2};
    CU_ASSERT_DOUBLE_EQUAL(stats_median(values, 4), 2.5, 0);
    CU_ASSERT_DOUBLE_EQUAL(stats_median(values, 3), 2, 0);
    CU_ASSERT_DOUBLE_EQUAL(stats_discrete_quantile(values, 4, 0), 1, 0);
    CU_ASSERT_DOUBLE_EQUAL(stats_discrete_quantile(values, 4, 0.5), 3, 0);
    CU_ASSERT_DOUBLE_EQUAL(stats_discrete_quantile(values, 4, 1), 4, 0);
}

TEST(the_listed_t_values_are_the_computed_ones) {
    for (size_t degrees = 1; degrees <= 50; degrees++)
        CU_ASSERT_DOUBLE_EQUAL(stats_t_95(degrees), stats_t_critical(0.025, (double)degrees), 1e-8);
}
