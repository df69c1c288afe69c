#include "runner/core/verify/late_inputs.h"

#include <stdlib.h>

typedef struct {
    Region place, copy;
} Withheld;

/* Stands between a sample and the case's own Work. */
typedef struct {
    Verifier *verifier;
    const Work *work;
    const Backend *device;
    Withheld *inputs;
    size_t count;
} Late;

static Status withhold(Late *late) {
    const CaseCode *code = &late->verifier->code;
    Operands inputs;
    TRY(code->list(code->context, ROLE_INPUTS, &inputs));
    if (!(late->inputs = calloc(inputs.count + 1, sizeof *late->inputs)))
        return status_no_memory();
    for (size_t i = 0; i < inputs.count; i++) {
        Withheld *input = &late->inputs[late->count];
        input->place = inputs.items[i].tensor.region;
        if (region_device(input->place) != late->device || inputs.items[i].is_read_only)
            continue;
        /* One that there is no room to copy stays where it is. */
        Status status = region_clone(late->device, input->place, &input->copy);
        if (status == STATUS_FATAL)
            return status;
        late->count += status == STATUS_OK;
    }
    for (size_t i = 0; i < late->count; i++)
        TRY(region_set(late->inputs[i].place, 0));
    return late->work->wait(late->work->context);
}

static Status before_reset(void *context) {
    const Inspector *inspector = ((Late *)context)->work->inspector;
    return inspector->before_reset(inspector->context);
}

static Status before_run(void *context) {
    const Inspector *inspector = ((Late *)context)->work->inspector;
    TRY(inspector->before_run(inspector->context));
    return withhold(context);
}

static Status after_run(void *context) {
    const Inspector *inspector = ((Late *)context)->work->inspector;
    return inspector->after_run(inspector->context);
}

static Status reset(void *context) {
    const Work *work = ((Late *)context)->work;
    return work->reset(work->context);
}

static Status run(void *context, size_t calls, double *seconds) {
    const Late *late = context;
    for (size_t i = 0; i < late->count; i++)
        TRY(late->device->copy(late->device->state, late->inputs[i].place.memory,
                               late->inputs[i].copy.memory, late->verifier->retake.queue));
    return late->work->run(late->work->context, calls, seconds);
}

static Status wait_for_devices(void *context) {
    const Work *work = ((Late *)context)->work;
    return work->wait(work->context);
}

Status late_inputs_test(Verifier *verifier, const Backend *device) {
    const Work *own = verifier->work;
    Late late = {verifier, own, device, NULL, 0};
    Inspector inspector = {before_reset, before_run, after_run, &late, 0};
    Work work = {run,       own->reset ? reset : NULL, wait_for_devices, &late, own->activity,
                 &inspector};
    bool is_wrong = false;
    verifier->work = &work;
    Status status = calls_try(verifier, &is_wrong);
    verifier->work = own;
    if (is_wrong)
        status = status_failed("some of its work runs before the timer starts, as in another "
                               "context or process, so no time would cover it: it read its inputs "
                               "before the timed stream had written them\n%s",
                               status_message());
    for (size_t i = 0; i < late.count; i++)
        region_free(&late.inputs[i].copy);
    free(late.inputs);
    return status;
}
