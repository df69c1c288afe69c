#include "runner/core/timing/series.h"

#include "runner/core/statistics/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GROUPS = 10, FINE_GROUPS = 40, FEWEST_INDEPENDENT = 3 };

/* Five groups against five differ by this many standard errors about once in a hundred. */
#define DRIFT_T 3.4

Status series_add(Series *series, double value) {
    if (series->count == series->capacity) {
        size_t capacity = series->capacity ? 2 * series->capacity : 256;
        double *values = reallocarray(series->values, 2 * capacity, sizeof *values);
        if (!values)
            return status_no_memory();
        *series = (Series){values, values + capacity, series->count, capacity, series->tick};
    }
    series->values[series->count++] = value;
    return STATUS_OK;
}

void series_free(Series *series) {
    free(series->values);
    *series = (Series){0};
}

/* The readings that an estimate rests on. */
typedef struct {
    const double *sorted;
    size_t count;
} Kept;

/* The middle 80%. Work that lasts 4.1 ticks reads 5 in a tenth of its samples, and those are no
 * disturbance: so on a coarse clock the steps on either side are kept too. */
static Kept keep_middle(const double *sorted, size_t count, double tick) {
    size_t first = count / 10, last = count - 1 - count / 10;
    double low = sorted[first] - 1.5 * tick, high = sorted[last] + 1.5 * tick;
    while (first > 0 && sorted[first - 1] > low)
        first--;
    while (last + 1 < count && sorted[last + 1] < high)
        last++;
    return (Kept){sorted + first, last + 1 - first};
}

/* The means of consecutive groups, with the trimmed tails pulled in to the limits of the rest:
 * that is what the error of a trimmed mean depends on. */
static void group_means(const double *values, size_t count, Kept kept, size_t groups,
                        double *means) {
    double low = kept.sorted[0], high = kept.sorted[kept.count - 1];
    for (size_t group = 0; group < groups; group++) {
        size_t first = count * group / groups, end = count * (group + 1) / groups;
        double sum = 0;
        for (size_t i = first; i < end; i++)
            sum += fmin(fmax(values[i], low), high);
        means[group] = sum / (double)(end - first);
    }
}

/* How many independent values the groups are worth: those that resemble their neighbours hold less
 * than their number suggests. This is the effective sample size of an AR(1) process. */
static double independent_values(const double *means, size_t groups) {
    double mean = stats_mean(means, groups), together = 0, alone = 0, count = (double)groups;
    for (size_t i = 0; i < groups; i++) {
        alone += (means[i] - mean) * (means[i] - mean);
        together += i > 0 ? (means[i] - mean) * (means[i - 1] - mean) : 0;
    }
    if (groups < GROUPS || alone == 0)
        return count;
    /* A short series understates its correlation r by about (1 + 3r) / n. */
    double seen = together / alone, correlation = fmax(seen + (1 + 3 * seen) / count, 0);
    return fmax(count * (1 - correlation) / (1 + correlation), FEWEST_INDEPENDENT);
}

static bool halves_differ(const double means[GROUPS], double tolerance) {
    enum { HALF = GROUPS / 2 };
    double change = fabs(stats_mean(means + HALF, HALF) - stats_mean(means, HALF));
    double error = hypot(stats_stdev(means, HALF), stats_stdev(means + HALF, HALF)) / sqrt(HALF);
    return change > tolerance && change > DRIFT_T * error;
}

static double half_width(const double *means, size_t groups) {
    double independent = independent_values(means, groups);
    return stats_t_95((size_t)independent - 1) * stats_stdev(means, groups) / sqrt(independent);
}

/* Few long groups see slow drift; many short ones measure its correlation better. The wider of the
 * two intervals is used. */
static Estimate estimate_last(Series *series, size_t count, double fraction, double floor) {
    const double *values = series->values + series->count - count;
    size_t groups = count < GROUPS ? count : GROUPS;
    double means[FINE_GROUPS];
    stats_sort(memcpy(series->sorted, values, count * sizeof *values), count);
    Kept kept = keep_middle(series->sorted, count, series->tick);
    Estimate estimate = {.count = count, .center = stats_mean(kept.sorted, kept.count)};
    group_means(values, count, kept, groups, means);
    estimate.half_width = half_width(means, groups);
    estimate.drifting =
        groups == GROUPS && halves_differ(means, fmax(fraction * estimate.center, floor));
    if (count >= FINE_GROUPS) {
        group_means(values, count, kept, FINE_GROUPS, means);
        estimate.half_width = fmax(estimate.half_width, half_width(means, FINE_GROUPS));
    }
    estimate.half_width *= (double)count / (double)kept.count;
    /* The rule of three: a step of the clock that none of n readings shows may still have a chance
     * of 3 / n. */
    estimate.half_width = hypot(estimate.half_width, 3 * series->tick / (double)count);
    return estimate;
}

Estimate series_estimate(Series *series, double fraction, double floor) {
    size_t count = series->count;
    Estimate best = estimate_last(series, count, fraction, floor);
    /* The first quarter, or half, is warm-up if the rest is far more precise without it. A small
     * gain would only be chance, and taking it would flatter the interval. */
    for (size_t dropped = 1; dropped <= 2 && count >= (size_t)2 * GROUPS; dropped++) {
        Estimate later = estimate_last(series, count - count * dropped / 4, fraction, floor);
        double gain = best.drifting ? 2 : 6;
        if (later.half_width * gain < best.half_width)
            best = later;
    }
    return estimate_last(series, best.count, fraction, floor);
}
