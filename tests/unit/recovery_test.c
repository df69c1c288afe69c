/* A case that follows a load which has lowered the card's clock. */
#include "tests/unit/scripted.h"
#include "tests/unit/suite.h"

static double estimate, elapsed;

static void measure_next(void) {
    Measurement result;
    double began = scripted.now;
    CU_ASSERT_EQUAL(scripted_measure(&result), STATUS_OK);
    estimate = result.estimate;
    elapsed = scripted.now - began;
}

static void measure_first(double tick) {
    scripted_start(20e-6);
    scripted_add_idle();
    scripted.tick = tick;
    scripted.jitter = 0.1e-6;
    measure_next();
}

TEST(a_case_reads_the_same_after_a_power_cap) {
    measure_first(32e-9);
    double alone = estimate;
    scripted.capped_until = scripted.now + 0.08;
    measure_next();
    CU_ASSERT_DOUBLE_EQUAL(estimate, alone, 0.1e-6);
}

TEST(a_clock_that_stays_low_costs_one_rest) {
    measure_first(32e-9);
    scripted.capped_until = INFINITY;
    measure_next();
    CU_ASSERT(elapsed > 0.1);
    measure_next();
    CU_ASSERT(elapsed < 0.1);
}

TEST(a_rough_measurement_does_not_rest) {
    measure_first(32e-9);
    scripted.capped_until = INFINITY;
    scripted.request.is_rough = true;
    measure_next();
    CU_ASSERT(elapsed < 0.1);
}

TEST(a_coarse_tick_is_not_taken_for_a_lower_clock) {
    measure_first(2048e-9);
    scripted.jitter = 2048e-9;
    for (int i = 0; i < 50; i++) {
        scripted.request.seed = (Bits)i;
        measure_next();
        CU_ASSERT(elapsed < 0.1);
    }
}
