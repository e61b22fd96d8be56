/* Each record finds its call by correlation id. The collector joins a wait to its event, since
 * their records may come in different buffers and in any order. */
#include "source/cuda/cupti/waits.h"

#include <stdatomic.h>

#include "base/vocabulary.h"
#include "record/device_hooks.h"

/* From CUDA 12.8 on, each recording of an event has an id of its own. Before that there is only the
 * event's id, and the collector takes its latest recording before the wait. */
enum { CUPTI_12_8 = 26 };

#if CUPTI_API_VERSION >= 26
typedef CUpti_ActivitySynchronization2 WaitRecord;
typedef CUpti_ActivityCudaEvent2 EventRecord;
#define EVENT_KEY(record, event)                                                                   \
    (nvidia->cupti_version >= CUPTI_12_8 ? (record)->cudaEventSyncId : (record)->event)
#else
typedef CUpti_ActivitySynchronization WaitRecord;
typedef CUpti_ActivityCudaEvent EventRecord;
#define EVENT_KEY(record, event) ((record)->event)
#endif

static const Nvidia *nvidia;

/* A context's id in the upper half and its device in the lower, at a place that the id picks. */
static _Atomic uint64_t context_devices[256];

void waits_start(const Nvidia *libraries) {
    nvidia = libraries;
    /* Some releases time each event on the device by default, which delays its stream. */
    CUptiResult (*timestamps_enable)(uint8_t) = (CUptiResult(*)(uint8_t))os_library_symbol(
        nvidia->cupti_library, "cuptiActivityEnableCudaEventDeviceTimestamps");
    if (timestamps_enable)
        timestamps_enable(0);
}

static _Atomic uint64_t *context_slot(uint32_t context) {
    return &context_devices[context % COUNT_OF(context_devices)];
}

void waits_note_context(const Nvidia *libraries, const CUpti_CallbackData *call) {
    _Atomic uint64_t *slot = context_slot(call->contextUid);
    uint32_t device = 0;
    if (call->context && *slot >> 32 != call->contextUid &&
        libraries->cupti.cuptiGetDeviceId(call->context, &device) == CUPTI_SUCCESS)
        *slot = (uint64_t)call->contextUid << 32 | device;
}

static bool wait_describe(const WaitRecord *record, DeviceWait *wait) {
    static const WaitKind kinds[] = {
        [CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE] = WAIT_HOST_FOR_EVENT,
        [CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT] = WAIT_STREAM_FOR_EVENT,
        [CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE] = WAIT_HOST_FOR_STREAM,
        [CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE] = WAIT_HOST_FOR_DEVICE};
    if (!record->type || (size_t)record->type >= COUNT_OF(kinds))
        return false;
    *wait = (DeviceWait){.kind = kinds[record->type],
                         .device = (uint16_t)*context_slot(record->contextId),
                         .stream = record->streamId == UINT32_MAX ? 0 : record->streamId,
                         .event = EVENT_KEY(record, cudaEventId)};
    return true;
}

void waits_record_read(LaunchWindow *launches, const CUpti_Activity *record) {
    DeviceWait wait;
    uint32_t correlation;
    if (record->kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT) {
        const EventRecord *event = (const EventRecord *)record;
        wait = (DeviceWait){.kind = WAIT_EVENT_RECORDED,
                            .stream = event->streamId,
                            .event = EVENT_KEY(event, eventId)};
        correlation = event->correlationId;
    } else if (record->kind == CUPTI_ACTIVITY_KIND_SYNCHRONIZATION &&
               wait_describe((const WaitRecord *)record, &wait)) {
        correlation = ((const WaitRecord *)record)->correlationId;
    } else {
        return;
    }
    /* Queries, which wait for nothing, and our own waits have records but were never noted. */
    const LaunchEntry *call = launches_find(launches, correlation);
    if (call)
        record_wait(call->launch, wait);
}
