/* The latest launches by correlation id, in fixed memory. A graph's records share one id and come
 * in any number, so an entry is never used up: it stays until newer ones push it out. Any thread
 * may call these. */
#ifndef SOURCE_DEVICE_LAUNCHES_H
#define SOURCE_DEVICE_LAUNCHES_H

#include <scopetab/device.h>

#include "base/util.h"

#define LAUNCHES_KEPT (1U << 18)

/* False when memory runs out. While closed, nothing is noted or found. */
bool launches_open(void);
void launches_close(void);

/* Ids may come a little out of order, with gaps, and may wrap. */
void launches_note(uint32_t id, sctab_launch launch);

/* For a launch whose work the caller records itself, so that the device's record is passed over.
 * Call it before the work is submitted. */
void launches_withdraw(uint32_t id);

typedef struct LaunchEntry {
    sctab_launch launch;
    uint32_t id;
    bool withdrawn;
} LaunchEntry;

/* A reader's copy of the launches that follow the last one it found. Records come nearly in order,
 * so the reader seldom takes the lock that launches need. A zeroed one is empty. */
typedef struct LaunchWindow {
    size_t at, count;
    LaunchEntry entries[128];
} LaunchWindow;

/* For launches_find. */
const LaunchEntry *launches_search(LaunchWindow *window, uint32_t id);

/* NULL if the id is unknown. The entry lasts until the window is next used. */
static inline const LaunchEntry *launches_find(LaunchWindow *window, uint32_t id) {
    if (LIKELY(window->at + 1 < window->count && window->entries[window->at + 1].id == id &&
               window->entries[window->at].id != id))
        return &window->entries[++window->at];
    return launches_search(window, id);
}

#endif
