/* Keeps one case's load out of the next case's time. A load that reaches the power cap leaves the
 * card's clock low for a while. NVML can show that a tenth of a second late, so the card itself is
 * asked too: by the time that it takes to idle for a fixed number of cycles. That alone would not
 * do either, since an idle kernel is back at full speed before heavy work is. */
#ifndef GPUBENCH_RECOVERY_H
#define GPUBENCH_RECOVERY_H

#include "runner/core/timing/sample.h"

/* An H100 gives its usual times again after this rest, even if the load lasted seconds. */
#define RECOVERY_SECONDS 0.1

/* Lets the card rest if its clock has fallen since the last call. `usual` begins as 0, and is kept
 * from call to call. `like` gives the settings of a held sample. Does nothing on a timer that
 * cannot idle, or where the gate does not hold. */
Status recovery_await(Sample like, double tick, double *usual);

#endif
