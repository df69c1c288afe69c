/* The order of a sample, and what becomes of its gate. */
#include "tests/unit/scripted.h"
#include "tests/unit/suite.h"

static Measurement measured(void) {
    Measurement result;
    CU_ASSERT_EQUAL(scripted_measure(&result), STATUS_OK);
    return result;
}

static bool log_begins(const char *text) {
    return strncmp(scripted.log, text, strlen(text)) == 0;
}

static bool always(size_t call) {
    (void)call;
    return true;
}

TEST(reset_comes_before_the_gate_and_the_flush_behind_it) {
    scripted_start(1e-6);
    scripted_add_reset();
    scripted.request.cold = true;
    measured();
    CU_ASSERT(log_begins("wrRwpr[af<R>d]="));
    CU_ASSERT_EQUAL(scripted_count("r[af<R>d]="), scripted.calls - 1);
    CU_ASSERT_EQUAL(scripted_count("c[<x>]="), 1);
    CU_ASSERT_EQUAL(scripted_count("=[af<x>d]="), scripted_count("x") - 1);
    CU_ASSERT(scripted_count("=[af<x>d]=") >= 12);
}

TEST(a_warm_sample_has_no_flush) {
    scripted_start(1e-6);
    measured();
    CU_ASSERT(log_begins("wRwp[a<R>d]="));
    CU_ASSERT_EQUAL(scripted_count("f"), 0);
}

TEST(a_copy_is_flushed_apart_and_follows_a_copy) {
    scripted_start(1e-6);
    scripted_add_reset();
    scripted.request.cold = true;
    scripted.kind = scripted_host_copy;
    CU_ASSERT_EQUAL(measured().offset, 0);
    CU_ASSERT_EQUAL(scripted_count("r(f<k>]=[a<R>d]="), scripted.calls - 1);
    CU_ASSERT_EQUAL(scripted_count("x"), 0);
}

static WorkKind of_no_kind(size_t call) {
    (void)call;
    return WORK_OTHER;
}

TEST(other_work_without_a_calibration_is_flushed_apart) {
    scripted_start(1e-6);
    scripted_add_reset();
    scripted.request.cold = true;
    scripted.kind = of_no_kind;
    CU_ASSERT_EQUAL(measured().offset, 0);
    CU_ASSERT_EQUAL(scripted_count("r(f<>]=[a<R>d]="), scripted.calls - 1);
}

static bool twice_at_first(size_t call) {
    return call == 1 || call == 2;
}

static bool one_in_twenty(size_t call) {
    return call % 20 == 19;
}

static double long_one_in_twenty(size_t call) {
    return one_in_twenty(call) ? 100 : 1;
}

TEST(a_few_spoiled_samples_are_dropped_and_the_gate_kept) {
    scripted_start(100e-6);
    scripted.waits = twice_at_first;
    Measurement result = measured();
    CU_ASSERT(log_begins("wRwp[a<oR>d]=[a<oR>d]=[a<R>d]="));
    CU_ASSERT_STRING_EQUAL(result.ungated, "");

    scripted_start(100e-6);
    scripted.request.min_time = 0.2;
    scripted.waits = one_in_twenty;
    scripted.factor = long_one_in_twenty;
    result = measured();
    CU_ASSERT(scripted_count("o") > 2);
    CU_ASSERT_STRING_EQUAL(result.ungated, "");
    CU_ASSERT_DOUBLE_EQUAL(result.quantiles[MEASURE_QUANTILES - 1], 100e-6, 1e-12);
}

TEST(the_third_spoiled_sample_gives_up_the_gate) {
    scripted_start(100e-6);
    scripted.waits = always;
    Measurement result = measured();
    CU_ASSERT(log_begins("wRwp[a<oR>d]=[a<oR>d]=[a<oR>d]=(<R>]=(<R>]="));
    CU_ASSERT_STRING_EQUAL(result.ungated, "it waits");
    CU_ASSERT_EQUAL(result.offset, 0);
}

static bool from_the_ninth(size_t call) {
    return call >= 9;
}

static double longer_from_the_ninth(size_t call) {
    return from_the_ninth(call) ? 1.001 : 1;
}

TEST(gated_readings_are_not_mixed_with_ungated_ones) {
    scripted_start(100e-6);
    scripted.waits = from_the_ninth;
    scripted.factor = longer_from_the_ninth;
    scripted.request.max_time = 2e-3;
    Measurement result = measured();
    CU_ASSERT_EQUAL(result.samples, scripted_count("(") + 1);
    CU_ASSERT_DOUBLE_EQUAL(result.quantiles[0], 100.1e-6 + SCRIPTED_STAMPS, 1e-12);
}

TEST(a_refused_hold_costs_no_second_reset) {
    scripted_start(100e-6);
    scripted_add_reset();
    scripted.holds = 0;
    Measurement result = measured();
    CU_ASSERT(log_begins("wrRwpr(<R>]=r(<R>]="));
    CU_ASSERT_STRING_EQUAL(result.ungated, "no more holds");
    CU_ASSERT_EQUAL(result.offset, 0);
}

TEST(work_or_a_calibration_that_gets_stuck_gives_up_the_gate) {
    scripted_start(100e-6);
    scripted.gets_stuck = always;
    Measurement result = measured();
    CU_ASSERT(strstr(result.ungated, "a call in it did not return") != NULL);
    CU_ASSERT_DOUBLE_EQUAL(scripted.patience, 0.1, 1e-9);

    scripted_start(100e-6);
    scripted.calibrations_get_stuck = true;
    result = measured();
    CU_ASSERT(strstr(result.ungated, "the driver does not return") != NULL);
    CU_ASSERT_EQUAL(result.offset, 0);
}

TEST(a_timer_that_needs_no_release_is_not_watched) {
    scripted_start(100e-6);
    scripted.timer.release = NULL;
    CU_ASSERT_DOUBLE_EQUAL(measured().offset, SCRIPTED_STAMPS, 1e-12);
    CU_ASSERT_EQUAL(scripted_count("a"), 0);
}

static Measurement measured_with(size_t operations, size_t most_held) {
    scripted_start(100e-6);
    scripted.operations = operations;
    scripted.timer.most_held = most_held;
    return measured();
}

TEST(the_timer_says_how_many_operations_it_can_hold) {
    Measurement result = measured_with(7, 7);
    CU_ASSERT_STRING_EQUAL(result.ungated, "");
    result = measured_with(8, 7);
    CU_ASSERT(strstr(result.ungated, "over 7 operations") != NULL);
    result = measured_with(5000, 0);
    CU_ASSERT_STRING_EQUAL(result.ungated, "");
}

static void start_variant(int variant) {
    static const MeasureClock clocks[] = {MEASURE_GPU, MEASURE_GPU,  MEASURE_GPU,
                                          MEASURE_GPU, MEASURE_HOST, MEASURE_MANUAL};
    scripted_start(1);
    scripted_add_reset();
    scripted.request.cold = true;
    scripted.request.clock = clocks[variant];
    scripted.kind = variant == 1 ? scripted_host_copy : NULL;
    scripted.waits = variant == 2 ? always : NULL;
    scripted.holds = variant == 3 ? 0 : SIZE_MAX;
}

TEST(a_failure_at_any_step_is_reported_and_leaves_no_gate_shut) {
    bool has_failed[128] = {false};
    for (int variant = 0; variant < 6; variant++) {
        start_variant(variant);
        measured();
        for (size_t step = scripted.steps; step > 0; step--) {
            start_variant(variant);
            scripted.fail_at = step;
            CU_ASSERT_EQUAL(scripted_measure(&(Measurement){0}), STATUS_FAILED);
            CU_ASSERT_STRING_EQUAL(status_message(), "the scripted fault");
            CU_ASSERT(!scripted.begun && !scripted.shut && !scripted.armed);
            CU_ASSERT_PTR_NULL(scripted.activity.holder);
            CU_ASSERT(scripted.steps <= step + 1); /* only the submit may follow */
            has_failed[(int)scripted.failed_step] = true;
        }
    }
    for (const char *letter = "r[(af<Rx>]=wpc"; *letter; letter++)
        CU_ASSERT(has_failed[(int)*letter]);
}
