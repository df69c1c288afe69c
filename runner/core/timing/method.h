/* Chooses how to time `run` on the device, from what one call of it did. */
#ifndef GPUBENCH_METHOD_H
#define GPUBENCH_METHOD_H

#include "bindings/base/activity.h"

typedef struct {
    const Backend *backend;
    Queue *queue;         /* that carries the stamps; NULL for the default one */
    WorkKind calibration; /* whose offset holds for this work; WORK_OTHER for none */
    bool is_host_copy;    /* the work is only copies to or from the host */
} Method;

/* Fails for work that the GPU clock cannot time. */
Status method_choose(const Activity *seen, Method *method);

#endif
