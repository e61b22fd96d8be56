/* Device models as names of measures. */
#include "model/device_name.h"

#include <stdio.h>
#include <string.h>

#include "model/measure.h"

#define PREFIX "device:"

bool profile_add_device_name(Profile *profile, const char *name) {
    bool ok = true;
    while (ok && profile->nodes.count && *(name += strspn(name, "\n"))) {
        char text[256];
        size_t length = strcspn(name, "\n");
        snprintf(text, sizeof text, PREFIX "%.*s", (int)min_u64(length, 200), name);
        ok = profile_add_measure(profile, 0, &(Measure){text, MEASURE_COUNT, MEASURE_MAX}, 1);
        name += length;
    }
    return ok;
}

const char *profile_next_device_name(const Profile *profile, NameId *position) {
    while (++*position < names_count(&profile->names)) {
        const char *text = profile_text(profile, *position);
        int64_t unused;
        if (strncmp(text, PREFIX, strlen(PREFIX)) == 0 &&
            profile_measure_total(profile, &(Measure){text, MEASURE_COUNT, MEASURE_MAX}, &unused))
            return text + strlen(PREFIX);
    }
    return NULL;
}
