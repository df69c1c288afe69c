#include "bindings/base/clock.h"
#include "runner/core/timing/watchdog.h"
#include "tests/unit/suite.h"

#include <stdatomic.h>
#include <unistd.h>

static atomic_bool released;

static void release(Device *device) {
    (void)device;
    released = true;
}

TEST(only_the_watchdog_whose_time_is_up_fires) {
    Watchdog patient, hasty;
    watchdog_init(&patient);
    watchdog_init(&hasty);
    CU_ASSERT_EQUAL(watchdog_arm(&patient, (GateOpener){release, NULL}, 3600), STATUS_OK);
    CU_ASSERT_EQUAL(watchdog_arm(&hasty, (GateOpener){release, NULL}, 0), STATUS_OK);
    for (double until = clock_now() + 10; !released && clock_now() < until;)
        usleep(1000);
    CU_ASSERT(watchdog_disarm(&hasty));
    CU_ASSERT(!watchdog_disarm(&hasty));
    CU_ASSERT(!watchdog_disarm(&patient));
    watchdog_close(&patient);
    watchdog_close(&hasty);
}
