/* When sampling stops, and what it concludes. */
#include "tests/unit/scripted.h"
#include "tests/unit/suite.h"

static Measurement measured(void) {
    Measurement result;
    CU_ASSERT_EQUAL(scripted_measure(&result), STATUS_OK);
    return result;
}

static double noisy(size_t call) {
    return 1 + 0.2 * scripted_noise(call);
}

static double slow_at_first(size_t call) {
    return (call < 40 ? 1.5 : 1) + 0.001 * scripted_noise(call);
}

static double ever_slower(size_t call) {
    return 1 + 0.001 * (double)call;
}

TEST(the_offset_is_found_and_subtracted) {
    for (int cold = 0; cold <= 1; cold++) {
        scripted_start(100e-6);
        scripted.request.cold = cold;
        Measurement result = measured();
        CU_ASSERT_DOUBLE_EQUAL(result.offset, SCRIPTED_STAMPS, 1e-12);
        CU_ASSERT_DOUBLE_EQUAL(result.estimate, 100e-6, 1e-12);
        CU_ASSERT_DOUBLE_EQUAL(result.quantiles[0], 100e-6, 1e-12);
        CU_ASSERT_DOUBLE_EQUAL(result.half_width, 80e-9, 1e-12);
        CU_ASSERT_STRING_EQUAL(result.stop, "precision");
        CU_ASSERT_EQUAL(scripted_count("c"), 1);
    }
}

static double slow_at_every_fourth_place(size_t call) {
    (void)call;
    return scripted.idles % 4 == 0 ? 1.25 : 1;
}

TEST(a_cold_time_does_not_depend_on_how_many_launches_came_before) {
    for (size_t before = 0; before < 4; before++) {
        scripted_start(4e-6);
        scripted_add_idle();
        scripted.request.cold = true;
        scripted.idles = before;
        scripted.factor = slow_at_every_fourth_place;
        CU_ASSERT_DOUBLE_EQUAL(measured().estimate, 4.2e-6, 0.1e-6);
    }
}

TEST(an_offset_as_long_as_the_reading_is_not_subtracted) {
    scripted_start(10e-9);
    Measurement result = measured();
    CU_ASSERT_EQUAL(result.offset, 0);
    CU_ASSERT_DOUBLE_EQUAL(result.estimate, SCRIPTED_STAMPS + 10e-9, 1e-12);
}

static WorkKind copies_later(size_t call) {
    return call < 5 ? WORK_KERNEL : WORK_HOST_COPY;
}

static WorkKind copies_at_first(size_t call) {
    return call == 0 ? WORK_HOST_COPY : WORK_KERNEL;
}

TEST(the_first_sample_settles_the_kind_of_work) {
    scripted_start(100e-6);
    scripted.kind = copies_later;
    CU_ASSERT_EQUAL(measured().offset, 0);
    scripted_start(100e-6);
    scripted.kind = copies_at_first;
    CU_ASSERT_DOUBLE_EQUAL(measured().offset, SCRIPTED_STAMPS, 1e-12);
}

TEST(short_work_stops_at_the_resolution) {
    scripted_start(1e-6);
    Measurement result = measured();
    CU_ASSERT_STRING_EQUAL(result.stop, "resolution");
    CU_ASSERT(result.precise && result.samples >= 30 && result.samples < 60);
}

TEST(work_on_a_device_is_watched_for_200_calls_or_a_quarter_second) {
    scripted_start(500e-6);
    Measurement result = measured();
    CU_ASSERT(result.elapsed >= 200 * 500e-6 && scripted.calls <= 250);
    scripted_start(10e-3);
    result = measured();
    CU_ASSERT(result.elapsed >= 0.25 && scripted.calls <= 32);
    scripted_start(50e-3);
    CU_ASSERT_EQUAL(measured().samples, 10);
}

TEST(a_card_that_has_rested_gets_time_to_wake) {
    scripted_start(1e-6);
    scripted.now = 2;
    CU_ASSERT(measured().elapsed >= 0.02);
    CU_ASSERT(measured().elapsed < 0.002);
    scripted.now += 2;
    CU_ASSERT(measured().elapsed >= 0.02);
}

TEST(noise_is_sampled_until_the_precision_is_met) {
    size_t samples[2];
    for (int finer = 0; finer <= 1; finer++) {
        scripted_start(100e-6);
        scripted.factor = noisy;
        scripted.request.precision = finer ? 0.005 : 0.02;
        Measurement result = measured();
        CU_ASSERT_STRING_EQUAL(result.stop, "precision");
        CU_ASSERT(result.half_width <= scripted.request.precision * result.estimate);
        CU_ASSERT_DOUBLE_EQUAL(result.estimate, 100e-6, 2 * result.half_width);
        samples[finer] = result.samples;
    }
    CU_ASSERT(samples[1] > 4 * samples[0]);
}

TEST(max_time_ends_it_but_not_before_three_samples) {
    scripted_start(1e-3);
    scripted.factor = noisy;
    scripted.request.max_time = 0.05;
    Measurement result = measured();
    CU_ASSERT_STRING_EQUAL(result.stop, "max-time");
    CU_ASSERT(!result.precise && result.elapsed >= 0.05 && result.elapsed < 0.052);
    scripted_start(5);
    CU_ASSERT_EQUAL(measured().samples, 3);
    CU_ASSERT_EQUAL(scripted.calls, 4);
}

TEST(min_time_outlasts_precision_and_max_time) {
    scripted_start(1e-3);
    scripted.request.min_time = 2;
    Measurement result = measured();
    CU_ASSERT(result.elapsed >= 2 && result.elapsed < 2.002);
}

TEST(warm_up_is_left_out) {
    scripted_start(500e-6);
    scripted.factor = slow_at_first;
    Measurement result = measured();
    CU_ASSERT(result.samples <= scripted.calls - 40 && !result.drifting);
    CU_ASSERT_DOUBLE_EQUAL(result.quantiles[MEASURE_QUANTILES - 1], 500e-6, 0.5e-6);
}

TEST(only_readings_that_agree_with_the_expected_time_need_not_settle) {
    scripted_start(500e-6);
    scripted.request.expected = 501e-6;
    CU_ASSERT_EQUAL(measured().samples, 10);
    scripted_start(500e-6);
    scripted.request.expected = 500e-6;
    scripted.factor = slow_at_first;
    Measurement result = measured();
    CU_ASSERT(scripted.calls > 40);
    CU_ASSERT_DOUBLE_EQUAL(result.estimate, 500e-6, 5e-6);
}

TEST(drift_goes_on_to_max_time) {
    scripted_start(500e-6);
    scripted.factor = ever_slower;
    Measurement result = measured();
    CU_ASSERT_STRING_EQUAL(result.stop, "max-time");
    CU_ASSERT(result.drifting);
}

TEST(a_host_sample_grows_until_its_wait_is_lost_in_it) {
    for (size_t operations = 0; operations <= 1; operations++) {
        scripted_start(1e-6);
        scripted.request.clock = MEASURE_HOST;
        scripted.operations = operations;
        double sample_seconds = operations ? 10e-3 : 1e-3;
        Measurement result = measured();
        double share_of_wait = (result.estimate - 1e-6) / 1e-6;
        CU_ASSERT_DOUBLE_EQUAL(SCRIPTED_WAIT / share_of_wait, sample_seconds, sample_seconds / 4);
        CU_ASSERT(result.offset == 0 && scripted_count("p") == 0);
    }
}

TEST(with_reset_a_host_sample_is_one_call_and_its_wait) {
    scripted_start(1e-6);
    scripted_add_reset();
    scripted.request.clock = MEASURE_HOST;
    CU_ASSERT_DOUBLE_EQUAL(measured().estimate, 1e-6 + SCRIPTED_WAIT, 1e-12);
    CU_ASSERT_EQUAL(scripted_count("rRw"), scripted.calls);
}

TEST(the_manual_clock_takes_what_run_returns_unless_that_is_zero) {
    scripted_start(3e-6);
    scripted_add_reset();
    scripted.request.clock = MEASURE_MANUAL;
    CU_ASSERT_DOUBLE_EQUAL(measured().estimate, 3e-6, 1e-15);
    CU_ASSERT_EQUAL(scripted_count("rRw"), scripted.calls);
    scripted.seconds = 0;
    CU_ASSERT_EQUAL(scripted_measure(&(Measurement){0}), STATUS_FAILED);
    CU_ASSERT(strstr(status_message(), "read zero") != NULL);
}

TEST(the_gpu_clock_refuses_host_work_after_one_call) {
    scripted_start(1e-6);
    scripted.operations = 0;
    CU_ASSERT_EQUAL(scripted_measure(&(Measurement){0}), STATUS_FAILED);
    CU_ASSERT_STRING_EQUAL(scripted.log, "wRw");
}
