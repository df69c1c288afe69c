/* Clocks that tick coarsely, or notice the end of work late. */
#include "tests/unit/scripted.h"
#include "tests/unit/suite.h"

#include <stdio.h>
#include <stdlib.h>

enum { TRIALS = 20 };

static const double ticks[] = {32e-9, 1024e-9, 2048e-9};

static Measurement measured_on(double tick, double seconds, size_t trial) {
    scripted_start(seconds);
    scripted_add_idle();
    scripted.tick = tick;
    scripted.jitter = 50e-9;
    scripted.request.seed = 1 + 1000 * trial;
    scripted.request.cold = trial % 2;
    scripted.request.precision = 0.005;
    Measurement result;
    CU_ASSERT_EQUAL(scripted_measure(&result), STATUS_OK);
    return result;
}

TEST(the_tick_is_found_among_readings) {
    const double steps[] = {10e-9, 32e-9, 1e-6 / 19.2, 1024e-9, 2048e-9};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        double readings[60];
        for (size_t k = 0; k < 60; k++) {
            double exact = 5e-6 + 2.5e-6 * scripted_noise(100 * i + k);
            /* As CUDA gives them, and a few that are off the steps. */
            readings[k] = k % 10 ? (float)(steps[i] * floor(exact / steps[i]) * 1e3) * 1e-3 : exact;
        }
        CU_ASSERT_DOUBLE_EQUAL(resolution_find_tick(readings, 60), steps[i], 1e-11);
    }
}

TEST(readings_without_steps_have_no_tick) {
    double readings[60];
    for (size_t k = 0; k < 60; k++)
        readings[k] = 5e-6 + 2.5e-6 * scripted_noise(k);
    CU_ASSERT_EQUAL(resolution_find_tick(readings, 60), 0);
}

/* The lengths include those that end just past a step, and just before one. */
TEST(estimates_are_unbiased_and_intervals_hold_on_every_tick) {
    const double lengths[] = {1e-6, 2.15e-6, 4.05e-6, 10e-6, 31.6e-6, 100e-6};
    for (size_t i = 0; i < sizeof ticks / sizeof *ticks; i++) {
        size_t held = 0, count = sizeof lengths / sizeof *lengths;
        for (size_t k = 0; k < count; k++) {
            double bias = 0;
            for (size_t trial = 0; trial < TRIALS; trial++) {
                Measurement result = measured_on(ticks[i], lengths[k], k * TRIALS + trial);
                CU_ASSERT_DOUBLE_EQUAL(result.resolution.tick, ticks[i], 1e-11);
                bias += (result.estimate - lengths[k]) / TRIALS;
                held += fabs(result.estimate - lengths[k]) <= result.half_width;
            }
            if (getenv("VERBOSE"))
                printf("tick %g, %g s: bias %.3g s\n", ticks[i], lengths[k], bias);
            CU_ASSERT(fabs(bias) <= 0.1e-6);
        }
        if (getenv("VERBOSE"))
            printf("tick %g: %zu of %zu intervals hold\n", ticks[i], held, count * TRIALS);
        CU_ASSERT(10 * held >= 9 * count * TRIALS);
    }
}

TEST(the_resolution_follows_how_often_the_card_looks) {
    const double looks[] = {0, 0.18e-6, 0.6e-6};
    for (size_t i = 0; i < sizeof looks / sizeof *looks; i++) {
        scripted_start(10e-6);
        scripted_add_idle();
        scripted.look = looks[i];
        Measurement result;
        CU_ASSERT_EQUAL(scripted_measure(&result), STATUS_OK);
        CU_ASSERT(result.resolution.seconds >= fmax(looks[i] / 2, FINEST_SECONDS));
        CU_ASSERT(result.resolution.seconds <= fmax(looks[i], FINEST_SECONDS));
        CU_ASSERT(result.half_width >= result.resolution.seconds);
    }
}

TEST(a_fine_clock_is_measured_once_and_its_samples_have_no_pause) {
    Measurement result = measured_on(32e-9, 10e-6, 0);
    memset(scripted.log, 0, sizeof scripted.log);
    CU_ASSERT_EQUAL(scripted_measure(&result), STATUS_OK);
    CU_ASSERT_EQUAL(scripted_count("i<"), 0);
    CU_ASSERT_EQUAL(scripted_count("<i"), 1); /* the look at the card's clock */
    CU_ASSERT_DOUBLE_EQUAL(result.resolution.tick, 32e-9, 1e-11);
}

TEST(work_that_cannot_be_dithered_owns_up_to_half_a_tick) {
    scripted_start(10e-6);
    scripted_add_idle();
    scripted.tick = 2048e-9;
    scripted.kind = scripted_host_copy;
    Measurement result;
    CU_ASSERT_EQUAL(scripted_measure(&result), STATUS_OK);
    CU_ASSERT(result.offset == 0 && result.half_width >= 1024e-9);
}
