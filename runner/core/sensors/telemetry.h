/* Reads the card's sensors through NVML, in a thread of its own: a query can take milliseconds.
 * It only reads. Where NVML is missing there are no readings, and nothing else changes. */
#ifndef GPUBENCH_TELEMETRY_H
#define GPUBENCH_TELEMETRY_H

#include "bindings/base/facts.h"

/* Watches the card of that UUID, whichever API has opened it. A second start does nothing. */
void telemetry_start(const char *uuid);
void telemetry_stop(void);

/* What the sensors showed over the last `seconds`: the keys of `telemetry` in docs/results.md, and
 * `other_processes`. `throttle` receives the list of reasons. False where there are no readings. */
bool telemetry_read(double seconds, Facts *readings, Facts *throttle);
void telemetry_survey(Facts *notes);

/* Whether what ran in the last `seconds` may have left the card's clock held down by the power cap.
 */
bool telemetry_follows_cap(double seconds);

#endif
