/* Step time and GPU busy, from the trees alone: a job that is watched need keep no events. */
#include <string.h>

#include "cli/live/recent.h"

/* What one process has done since it began. */
typedef struct Progress {
    uint64_t steps;
    int64_t last_step_ns; /* 0 if unknown */
} Progress;

typedef struct DeviceLoad {
    uint32_t process;
    uint16_t device;
    int64_t busy_ns;
} DeviceLoad;

/* By process. The caller frees it. */
static Progress *progress_find(const Profile *profile) {
    Progress *all = calloc(profile->processes.count + 1, sizeof *all);
    NameId step_mark = names_find(&profile->names, STEP_MARK, strlen(STEP_MARK));
    NameId steps = measure_find(profile, &measure_steps_ended);
    NameId last_step = measure_find(profile, &measure_last_step);
    for (size_t id = 0; all && id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        Progress *progress = &all[profile->threads.items[node->thread].process];
        const MeasureValue *time = node_measure(node, last_step);
        const MeasureValue *count = node_measure(node, steps);
        if (time && count) {
            progress->steps += (uint64_t)count->value;
            progress->last_step_ns = max_i64(progress->last_step_ns, time->value);
        } else if (!progress->last_step_ns && node->key.kind == NODE_MARK &&
                   node->key.name == step_mark) {
            progress->steps += node->calls; /* the first release's library leaves only its marks */
        }
    }
    return all;
}

static Progress progress_of(const Process *process, const Profile *profile, const Progress *all) {
    VEC_EACH (other, &profile->processes)
        if (other->pid == process->pid && other->life.start_ns == process->life.start_ns)
            return all[other - profile->processes.items];
    return (Progress){0};
}

/* From the last step before the window to the last one in it. Dividing the window by the count
 * would be far off for steps that take seconds, and is only for a library that notes no times. */
static void steps_add(Pace *pace, const Process *process, Progress now, Progress before,
                      int64_t length_ns) {
    pace->has_steps |= now.steps > 0;
    if (now.steps <= before.steps)
        return;
    uint64_t steps = now.steps - before.steps;
    int64_t since_ns = before.steps ? before.last_step_ns : process->life.start_ns;
    if (since_ns && now.last_step_ns > since_ns)
        length_ns = now.last_step_ns - since_ns;
    pace->steps = max_u64(pace->steps, steps);
    pace->step_ns = max_i64(pace->step_ns, length_ns / (int64_t)steps);
}

static bool steps_find(const Recent *recent, Pace *pace) {
    const Profile *whole = recent_whole(recent), *older = recent->snapshots.items[0].profile;
    Progress *now = progress_find(whole), *before = progress_find(older);
    bool ok = now && before;
    for (size_t i = 0; ok && i < whole->processes.count; i++) {
        const Process *process = &whole->processes.items[i];
        if (now[i].steps)
            steps_add(pace, process, now[i],
                      older == whole ? (Progress){0} : progress_of(process, older, before),
                      recent->length_ns);
    }
    free(now);
    free(before);
    return ok;
}

/* Each process numbers its devices for itself, so a device is counted once for each process. */
static bool devices_find(const Profile *profile, int64_t limit_ns, size_t *count,
                         int64_t *busy_ns) {
    VEC(DeviceLoad) loads = {0};
    bool ok = true;
    VEC_EACH (node, &profile->nodes) {
        if (!ok || !kind_is_device_work(node->key.kind))
            continue;
        DeviceLoad load = {profile->threads.items[node->thread].process, node->key.device, 0};
        size_t at = 0;
        while (at < loads.count &&
               (loads.items[at].process != load.process || loads.items[at].device != load.device))
            at++;
        ok = at < loads.count || vec_push(&loads, load);
        if (ok)
            loads.items[at].busy_ns = add_i64(loads.items[at].busy_ns, node->total_ns);
    }
    *count = loads.count;
    *busy_ns = 0;
    VEC_EACH (load, &loads)
        *busy_ns = add_i64(*busy_ns, min_i64(load->busy_ns, limit_ns));
    vec_free(&loads);
    return ok;
}

bool pace_find(const Recent *recent, Pace *pace) {
    *pace = (Pace){0};
    size_t devices, active_devices;
    int64_t ever_ns, busy_ns;
    if (!devices_find(recent_whole(recent), INT64_MAX, &devices, &ever_ns) ||
        !devices_find(recent->profile, recent->length_ns, &active_devices, &busy_ns))
        return false;
    pace->device_busy_ns = devices ? busy_ns / (int64_t)devices : -1;
    return steps_find(recent, pace);
}
