/* Counting a fault, and spelling where it first was. */
#include "import/fold/anomaly.h"

#include <stdio.h>

void anomaly_add(Anomaly *anomaly, uint32_t track, int64_t time_ns, NameId name) {
    if (!anomaly->count || time_ns < anomaly->time_ns)
        *anomaly = (Anomaly){anomaly->count, time_ns, track, name};
    anomaly->count++;
}

static const char *track_id_spell(const Trace *trace, TrackKey key, char digits[static 24]) {
    snprintf(digits, 24, "%lld", (long long)key.number);
    return key.text == NAME_NONE ? digits : profile_text(trace->profile, key.text);
}

bool anomaly_warn(const Anomaly *anomaly, const Trace *trace, const char *code, const char *text) {
    if (!anomaly->count)
        return true;
    const Track *track = &trace->tracks.items[anomaly->track];
    char pid[24], tid[24];
    unsigned long long size_ns =
        anomaly->time_ns < 0 ? 0 - (uint64_t)anomaly->time_ns : (uint64_t)anomaly->time_ns;
    const char *quote = anomaly->name ? "\"" : "";
    return profile_warn(
        trace->profile, code, anomaly->count,
        "%s; first%s%s%.100s%s at ts %s%llu.%03llu, pid %.40s, tid %.40s", text,
        anomaly->name ? " " : "", quote, profile_text(trace->profile, anomaly->name), quote,
        anomaly->time_ns < 0 ? "-" : "", size_ns / 1000, size_ns % 1000,
        track_id_spell(trace, track->pid, pid), track_id_spell(trace, track->tid, tid));
}
