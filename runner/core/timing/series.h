/* A series of readings in the order taken, and what can be concluded from it. */
#ifndef GPUBENCH_SERIES_H
#define GPUBENCH_SERIES_H

#include "bindings/base/status.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double *values;
    double *sorted; /* the part that the last estimate used */
    size_t count, capacity;
    double tick; /* of a clock so coarse that its steps would bias the estimate; else 0 */
} Series;

typedef struct {
    size_t count;      /* how many of the last readings were used; the rest were warm-up */
    double center;     /* the trimmed mean */
    double half_width; /* of its 95% interval */
    bool drifting;
} Estimate;

Status series_add(Series *series, double value);
void series_free(Series *series);

/* Estimates from the steady end of a series of two or more readings. A change between its halves
 * counts as drift if it is statistically significant, above `fraction` of the value, and above
 * `floor`. */
Estimate series_estimate(Series *series, double fraction, double floor);

#endif
