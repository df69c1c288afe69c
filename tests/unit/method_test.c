#include "bindings/cuda/device/device.h"
#include "runner/core/timing/method.h"
#include "tests/unit/suite.h"

static const Backend other = {.name = "other"};

static WorkKind calibration_for(WorkKind first, WorkKind second) {
    Method method = {0};
    Activity seen = {0};
    activity_note_work(&seen, &cuda_backend, NULL, first);
    activity_note_work(&seen, &cuda_backend, NULL, second);
    CU_ASSERT_EQUAL(method_choose(&seen, &method), STATUS_OK);
    return method.calibration;
}

TEST(only_kinds_that_share_an_offset_get_it) {
    CU_ASSERT_EQUAL(calibration_for(WORK_KERNEL, WORK_DEVICE_COPY), WORK_KERNEL);
    CU_ASSERT_EQUAL(calibration_for(WORK_GRAPH, WORK_GRAPH), WORK_GRAPH);
    CU_ASSERT_EQUAL(calibration_for(WORK_KERNEL, activity_memset_kind(65536)), WORK_KERNEL);
    CU_ASSERT_EQUAL(calibration_for(WORK_KERNEL, activity_memset_kind(65535)), WORK_OTHER);
    CU_ASSERT_EQUAL(calibration_for(WORK_KERNEL, activity_memset_kind(4096)), WORK_OTHER);
    CU_ASSERT_EQUAL(calibration_for(WORK_HOST_COPY, WORK_HOST_COPY), WORK_OTHER);
}

TEST(a_lone_stream_carries_the_stamps) {
    Queue *own = (Queue *)&other;
    Method method = {0};
    Activity seen = {0};
    activity_note_work(&seen, &cuda_backend, own, WORK_KERNEL);
    CU_ASSERT(method_choose(&seen, &method) == STATUS_OK && method.queue == own);
    activity_note_work(&seen, &cuda_backend, NULL, WORK_KERNEL);
    activity_note_work(&seen, &cuda_backend, own, WORK_KERNEL);
    CU_ASSERT(method_choose(&seen, &method) == STATUS_OK && method.queue == NULL);
}

TEST(no_work_and_two_apis_are_refused) {
    Method method = {0};
    Activity seen = {0};
    CU_ASSERT_EQUAL(method_choose(&seen, &method), STATUS_FAILED);
    CU_ASSERT(strstr(status_message(), "no work") != NULL);
    activity_note_work(&seen, &cuda_backend, NULL, WORK_KERNEL);
    activity_note_work(&seen, &other, NULL, WORK_KERNEL);
    CU_ASSERT_EQUAL(method_choose(&seen, &method), STATUS_FAILED);
    CU_ASSERT(strstr(status_message(), "two APIs") != NULL);
}
