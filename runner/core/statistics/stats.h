/* The statistics behind an estimate and its interval. */
#ifndef GPUBENCH_STATS_H
#define GPUBENCH_STATS_H

#include <stddef.h>

void stats_sort(double *values, size_t count);
double stats_mean(const double *values, size_t count);

/* The sample standard deviation; 0 for fewer than two values. */
double stats_stdev(const double *values, size_t count);

/* Interpolates between neighbours; `fraction` is from 0 to 1. */
double stats_quantile(const double *sorted, size_t count, double fraction);

/* Student's t: the chance of a value above t, and the t with that chance above it. */
double stats_t_tail(double t, double degrees);
double stats_t_critical(double tail, double degrees);

/* The t of a 95% interval: that with 2.5% above it. */
double stats_t_95(size_t degrees);

#endif
