/* Packing and unpacking event ids. */
#include "source/cuda/counters/event_id.h"

#include <string.h>

#include "base/util.h"

/* The layout is PAPI's, and released. */
_Static_assert(SCTAB_EVENTS_WIDTH == 8 * sizeof(uint32_t), "an id is 32 bits");
_Static_assert(SCTAB_UNUSED_MASK == 0xC0000000U, "bits 31 and 30 are unused");
_Static_assert(SCTAB_STAT_MASK == 0x38000000U, "stat is bits 29 to 27");
_Static_assert(SCTAB_DEVICE_MASK == 0x07F00000U, "device is bits 26 to 20");
_Static_assert(SCTAB_QLMASK_MASK == 0x000C0000U, "qlmask is bits 19 and 18");
_Static_assert(SCTAB_NAMEID_MASK == 0x0003FFFFU, "nameid is bits 17 to 0");
_Static_assert((SCTAB_STAT_FLAG | SCTAB_DEVICE_FLAG) < 1 << SCTAB_QLMASK_WIDTH, "the flags fit");
_Static_assert(STAT_COUNT <= 1 << SCTAB_STAT_WIDTH, "the stats fit");

const char *const stat_names[STAT_COUNT] = {"avg", "sum", "min", "max", "max_rate", "pct", "ratio"};

static const struct Field {
    const char *name;
    size_t offset;
    uint32_t shift, mask;
} fields[] = {
    {"stat", offsetof(sctab_event, stat), SCTAB_STAT_SHIFT, SCTAB_STAT_MASK},
    {"device", offsetof(sctab_event, device), SCTAB_DEVICE_SHIFT, SCTAB_DEVICE_MASK},
    {"qlmask", offsetof(sctab_event, qlmask), SCTAB_QLMASK_SHIFT, SCTAB_QLMASK_MASK},
    {"nameid", offsetof(sctab_event, nameid), SCTAB_NAMEID_SHIFT, SCTAB_NAMEID_MASK},
};

int stat_find(const char *text, size_t length) {
    for (int stat = 0; stat < STAT_COUNT; stat++)
        if (strlen(stat_names[stat]) == length && memcmp(stat_names[stat], text, length) == 0)
            return stat;
    return QUALIFIER_NONE;
}

static bool event_check(const sctab_event *event, Error *error) {
    if (event->stat >= STAT_COUNT)
        return error_set(error, "stat %u is unassigned; the stats are 0 to %d", event->stat,
                         STAT_COUNT - 1);
    if (event->device && !(event->qlmask & SCTAB_DEVICE_FLAG))
        return error_set(error, "device is %u, but qlmask lacks the device flag", event->device);
    return true;
}

bool event_encode(const sctab_event *event, uint32_t *id, Error *error) {
    uint32_t packed = 0;
    for (const struct Field *field = fields; field < fields + COUNT_OF(fields); field++) {
        uint32_t value, largest = field->mask >> field->shift;
        memcpy(&value, (const char *)event + field->offset, sizeof value);
        if (value > largest)
            return error_set(error, "%s %u does not fit its field, which holds 0 to %u",
                             field->name, value, largest);
        packed |= value << field->shift;
    }
    if (!event_check(event, error))
        return false;
    *id = packed;
    return true;
}

bool event_decode(uint32_t id, sctab_event *event, Error *error) {
    if (id & SCTAB_UNUSED_MASK)
        return error_set(error, "0x%08X is not an event id: its unused bits 0x%08X are set", id,
                         id & SCTAB_UNUSED_MASK);
    sctab_event unpacked = SCTAB_EVENT_INIT;
    for (const struct Field *field = fields; field < fields + COUNT_OF(fields); field++) {
        uint32_t value = (id & field->mask) >> field->shift;
        memcpy((char *)&unpacked + field->offset, &value, sizeof value);
    }
    if (!event_check(&unpacked, error))
        return error_set(error, "0x%08X is not an event id: %s", id, error->message);
    *event = unpacked;
    return true;
}
