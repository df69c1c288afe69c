/* The host's time, the pace of a loop and its energy, on the scripted clock. */
#include "runner/core/sensors/energy_counter.h"
#include "runner/core/timing/energy.h"
#include "tests/unit/scripted.h"
#include "tests/unit/suite.h"

static Measurement measured(MeasureClock clock, double device, double host) {
    Measurement result;
    scripted_start(device);
    scripted.issuing = host;
    scripted.request.clock = clock;
    CU_ASSERT_EQUAL(scripted_measure(&result), STATUS_OK);
    return result;
}

TEST(the_gpu_clock_tells_the_hosts_time_apart) {
    Measurement result = measured(MEASURE_GPU, 10e-6, 70e-6);
    CU_ASSERT_DOUBLE_EQUAL(result.estimate, 10e-6, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(result.issuing, 70e-6, 1e-9);
}

TEST(a_loop_goes_at_the_pace_of_the_slower_side) {
    for (size_t i = 0; i < 200; i++) {
        double device = 1e-3 * pow(1000, scripted_noise(2 * i));
        double host = 1e-3 * pow(1000, scripted_noise(2 * i + 1));
        Measurement result = measured(MEASURE_LOOP, device, host);
        CU_ASSERT_DOUBLE_EQUAL(result.estimate / fmax(device, host), 1, 1e-6);
        CU_ASSERT_DOUBLE_EQUAL(result.issuing / host, 1, 1e-6);
    }
}

TEST(a_loop_of_short_calls_is_soon_over) {
    measured(MEASURE_LOOP, 2e-6, 6e-6);
    CU_ASSERT(scripted.now < 0.03);
}

static double wander(size_t call) {
    return 1 + scripted_noise(call / 100) / 2;
}

TEST(a_noisy_loop_ends_after_both_its_calls_and_its_time) {
    const double seconds[] = {5e-6, 100e-6, 1e-3}, ends[] = {0.015, 0.1, 0.25};
    for (size_t i = 0; i < 3; i++) {
        Measurement result;
        scripted_start(seconds[i]);
        scripted.factor = wander;
        scripted.request = (MeasureRequest){.clock = MEASURE_LOOP,
                                            .precision = 1e-12,
                                            .max_time = 0.25,
                                            .brief_calls = 1000,
                                            .brief_time = 0.015};
        CU_ASSERT_EQUAL(scripted_measure(&result), STATUS_OK);
        CU_ASSERT_DOUBLE_EQUAL(result.elapsed / ends[i], 1, 0.2);
    }
}

TEST(a_loop_resets_before_each_call_and_leaves_that_out) {
    Measurement result;
    scripted_start(100e-6);
    scripted_add_reset();
    scripted.request.clock = MEASURE_LOOP;
    CU_ASSERT_EQUAL(scripted_measure(&result), STATUS_OK);
    CU_ASSERT_DOUBLE_EQUAL(result.estimate, 100e-6 + SCRIPTED_WAIT, 1e-9);
    CU_ASSERT_EQUAL(scripted_count("rR"), scripted.calls);
}

TEST(power_is_found_through_steps_that_are_noticed_late) {
    enum { STEPS = 15, TRIALS = 400 };
    size_t held = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        double seconds[STEPS], joules[STEPS];
        for (size_t i = 0; i < STEPS; i++) {
            size_t step = i + (i > 7); /* one goes unnoticed */
            seconds[i] = 0.1 * (double)step + 0.016 * scripted_noise(trial * STEPS + i);
            joules[i] = 70 * (double)step;
        }
        Power power = energy_counter_fit(seconds, joules, STEPS);
        CU_ASSERT_DOUBLE_EQUAL(power.watts, 700, 14);
        held += fabs(power.watts - 700) <= power.half_width;
    }
    CU_ASSERT(held > 0.92 * TRIALS);
    CU_ASSERT_EQUAL(energy_counter_fit((double[]){1, 2, 3}, (double[]){1, 2, 3}, 3).watts, 0);
}

/* The card idles at 100 W, and draws 500 W more while it works. */
static struct {
    double since, uncertainty;
    size_t calls;
} gauge;

static double note_moment(size_t call) {
    if (gauge.since == 0)
        gauge.since = scripted.now, gauge.calls = call;
    return 1;
}

static Power power_since(void *context, double moment) {
    (void)context, (void)moment;
    double busy = (double)(scripted.calls - gauge.calls) * scripted.seconds;
    double watts = 100 + (gauge.since > 0 ? 500 * busy / (scripted.now - gauge.since) : 0);
    return (Power){watts, watts * gauge.uncertainty};
}

static Status measure_energy(Power (*since)(void *, double), double uncertainty, Energy *energy) {
    gauge.since = 0, gauge.calls = 0, gauge.uncertainty = uncertainty;
    scripted.factor = note_moment;
    return energy_measure(&scripted.meter, &scripted.work, (PowerGauge){since, NULL},
                          &scripted.request, energy);
}

TEST(energy_is_power_times_the_pace_of_a_steady_load) {
    Energy energy;
    scripted_start(1e-3);
    CU_ASSERT_EQUAL(measure_energy(power_since, 0.001, &energy), STATUS_OK);
    CU_ASSERT_DOUBLE_EQUAL(energy.joules, 0.6, 0.001);
    CU_ASSERT_DOUBLE_EQUAL(energy.watts, 600, 1);
    CU_ASSERT_EQUAL(energy.idle_watts, 100);
    CU_ASSERT_EQUAL(scripted_count("f"), 0);
    CU_ASSERT(scripted.now - gauge.since < 2.3);
}

TEST(a_load_goes_on_while_its_interval_is_wide) {
    Energy energy;
    scripted_start(1e-3);
    CU_ASSERT_EQUAL(measure_energy(power_since, 0.1, &energy), STATUS_OK);
    CU_ASSERT_DOUBLE_EQUAL(scripted.now - gauge.since, 5.1, 0.2);
    CU_ASSERT_DOUBLE_EQUAL(energy.half_width, 0.06, 0.001);
}

TEST(a_reset_is_no_part_of_the_energy) {
    Energy energy;
    scripted_start(1e-3);
    scripted_add_reset();
    CU_ASSERT_EQUAL(measure_energy(power_since, 0.001, &energy), STATUS_OK);
    CU_ASSERT_DOUBLE_EQUAL(energy.joules, 0.6, 0.002);
}

static Power no_power(void *context, double moment) {
    (void)context, (void)moment;
    return (Power){0};
}

TEST(a_counter_that_stands_still_gives_no_energy) {
    scripted_start(1e-3);
    CU_ASSERT_EQUAL(measure_energy(no_power, 0, &(Energy){0}), STATUS_UNAVAILABLE);
}
