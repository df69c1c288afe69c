#include "bindings/base/activity.h"

#include <stdio.h>

void activity_note_stall(Activity *record, const char *reason) {
    const Timer *holder = record->holder;
    if (!holder)
        return;
    record->holder = NULL;
    snprintf(record->stall, sizeof record->stall, "%s", reason);
    if (holder->release)
        holder->release(record->held);
}

static void note_overflow(Activity *record, size_t most) {
    char reason[ACTIVITY_REASON_SIZE];
    snprintf(reason, sizeof reason,
             "it enqueues over %zu operations, more than the driver can hold back (a graph counts "
             "as one)",
             most);
    activity_note_stall(record, reason);
}

void activity_note_work(Activity *record, const Backend *backend, Queue *queue, WorkKind kind) {
    if (record->operations++ > 0) {
        record->several_backends |= backend != record->backend;
        record->several_queues |= queue != record->queue;
    }
    record->touched = backend;
    record->backend = backend;
    record->queue = queue;
    record->kinds |= 1U << kind;
    record->uses_host_memory |= kind == WORK_HOST_COPY;
    size_t most = record->holder ? record->holder->most_held : 0;
    if (most > 0 && record->operations > most)
        note_overflow(record, most);
}

void activity_note_foreign(Activity *record, const Backend *backend) {
    record->foreign_calls++;
    if (backend)
        activity_note_work(record, backend, NULL, WORK_KERNEL);
}

WorkKind activity_memset_kind(size_t bytes) {
    return bytes <= 4096 ? WORK_SMALL_MEMSET : bytes >= 65536 ? WORK_LARGE_MEMSET : WORK_OTHER;
}
