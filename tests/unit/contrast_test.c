#include "runner/core/verify/contrast.h"
#include "tests/unit/suite.h"

#include <stddef.h>

/* A machine that is quick at one call in `period`, and twice as slow at the others. */
typedef struct {
    size_t calls, period;
    double treatment; /* how many times as long a treated call takes */
} Machine;

static Status control(void *context, double *seconds) {
    Machine *machine = context;
    *seconds = machine->calls++ % machine->period == 0 ? 1e-3 : 2e-3;
    return STATUS_OK;
}

static Status treated(void *context, double *seconds) {
    control(context, seconds);
    *seconds *= ((Machine *)context)->treatment;
    return STATUS_OK;
}

static bool is_convicted(Machine machine) {
    Contrast contrast = {treated, control, &machine, .fastest_treated = 2e-3 * machine.treatment,
                         .fastest_control = 1e-3};
    bool is_slower = false;
    CU_ASSERT_EQUAL(contrast_is_slower(&contrast, &is_slower), STATUS_OK);
    return is_slower;
}

TEST(a_periodic_disturbance_neither_accuses_nor_excuses) {
    for (size_t period = 1; period <= 8; period++) {
        for (size_t phase = 0; phase < period; phase++) {
            CU_ASSERT_FALSE(is_convicted((Machine){phase, period, 1}));
            CU_ASSERT_TRUE(is_convicted((Machine){phase, period, 3}));
        }
    }
}
