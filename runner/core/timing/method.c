#include "runner/core/timing/method.h"

/* Work of several kinds gets an offset only if one calibration holds for every kind. */
static WorkKind common_calibration(const Timer *timer, unsigned kinds) {
    WorkKind common = WORK_KINDS;
    for (WorkKind kind = 0; kind < WORK_KINDS; kind++) {
        if (!(kinds & 1U << kind))
            continue;
        if (common != WORK_KINDS && common != timer->calibrated_by[kind])
            return WORK_OTHER;
        common = timer->calibrated_by[kind];
    }
    return common;
}

Status method_choose(const Activity *seen, Method *method) {
    if (seen->operations == 0)
        return status_failed("run enqueued no work for the GPU clock to time; to time the call "
                             "itself, set clock = \"host\"");
    if (seen->several_backends)
        return status_failed(
            "run gave work to two APIs, which share no GPU clock; set clock = \"host\"");
    *method = (Method){
        .backend = seen->backend,
        .queue = seen->several_queues ? NULL : seen->queue,
        .calibration = common_calibration(seen->backend->timer, seen->kinds),
        .is_host_copy = seen->kinds == 1U << WORK_HOST_COPY,
    };
    return STATUS_OK;
}
