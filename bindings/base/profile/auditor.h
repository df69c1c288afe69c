/* What a back end provides for finding, without a trace, work that foreign code gave to queues
 * which its timer does not see. It changes the readings, so it is used only after they are taken.
 */
#ifndef GPUBENCH_AUDITOR_H
#define GPUBENCH_AUDITOR_H

#include "bindings/base/timer.h"

typedef struct {
    /* A timer on the default queue whose stamps enclose the other queues too. If
     * `sees_all_queues`, a held sample reads the work of every queue, plus some microseconds that
     * are the same for any work. A sample that is not held waits for the whole device, and then
     * reads only the work that arrives shortly after that wait. */
    Timer (*enclosing)(void);
    bool (*sees_all_queues)(void);
} Auditor;

#endif
