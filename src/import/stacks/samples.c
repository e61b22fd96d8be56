/* A sample touches only its innermost frame. The frames' totals are added up once, at the end. */
#include "import/stacks/samples.h"

#include <inttypes.h>

#include "model/measure.h"

bool samples_open(Samples *samples, StacksKind kind) {
    samples->profile = profile_new();
    samples->stacks = samples->profile ? profile_stacks(samples->profile, kind) : NULL;
    if (samples->stacks)
        samples->count_name = names_intern_text(&samples->stacks->names, measure_samples.name);
    return samples->stacks && samples->count_name != NAME_NONE;
}

NodeId samples_add_thread(Samples *samples, int64_t pid, int64_t tid, Text name) {
    Profile *stacks = samples->stacks;
    NameId known = names_intern(&stacks->names, name.bytes, name.length);
    uint32_t process = (uint32_t)stacks->processes.count;
    while (process-- && stacks->processes.items[process].pid != pid) {
    }
    if (process == UINT32_MAX)
        process =
            profile_add_process(stacks, (Process){.name = known, .pid = pid, .rank = RANK_NONE});
    uint32_t thread = profile_add_thread(stacks, process, tid, known);
    return thread == UINT32_MAX ? NODE_NONE : stacks->threads.items[thread].root;
}

bool samples_add(Samples *samples, NodeId leaf, uint64_t count, int64_t weight) {
    Profile *stacks = samples->stacks;
    if (leaf != NODE_NONE && stacks->nodes.items[leaf].key.kind == NODE_ROOT)
        leaf = stacks_add_frame(stacks, leaf, &(StackFrame){"[no stack]", .kind = NODE_SCOPE});
    if (leaf == NODE_NONE)
        return false;
    Node *node = &stacks->nodes.items[leaf];
    node->self_ns = add_i64(node->self_ns, weight);
    return node_add_measure(node,
                            (MeasureValue){(int64_t)min_u64(count, INT64_MAX), samples->count_name,
                                           measure_samples.unit, measure_samples.rule});
}

static void totals_add_up(Profile *stacks, double ns_per_weight) {
    for (size_t id = stacks->nodes.count; id-- > 0;) {
        Node *node = &stacks->nodes.items[id];
        if (node->key.kind == NODE_ROOT) {
            node->total_ns = 0;
            continue;
        }
        double scaled = (double)node->self_ns * ns_per_weight + 0.5;
        if (ns_per_weight != 0 && ns_per_weight != 1)
            node->self_ns = scaled < 9e18 ? (int64_t)scaled : INT64_MAX;
        node->total_ns = add_i64(node->total_ns, node->self_ns);
        Node *parent = &stacks->nodes.items[node->key.parent];
        parent->total_ns = add_i64(parent->total_ns, node->total_ns);
    }
}

Profile *samples_finish(Samples *samples, bool ok, double ns_per_weight, Interval time,
                        Error *error) {
    Profile *stacks = samples->stacks;
    if (ok) {
        totals_add_up(stacks, ns_per_weight);
        VEC_EACH (process, &stacks->processes)
            process->life = time;
        bool unitless = ns_per_weight == 0 && stacks->nodes.count;
        bool empty = stacks->nodes.count == stacks->threads.count;
        ok = (vec_push(&stacks->sessions, time) && vec_push(&samples->profile->sessions, time) &&
              (!unitless || profile_add_measure(stacks, 0, &measure_unitless, 1)) &&
              profile_warn(samples->profile, "no_samples", empty, "the file holds no samples")) ||
             error_memory(error);
    }
    if (ok)
        return samples->profile;
    profile_free(samples->profile);
    return NULL;
}

bool bad_lines_warn(const BadLines *bad, Samples *samples, const char *expected) {
    return profile_warn(samples->profile, "bad_line", bad->count,
                        "line left out, since it is not %s; first: line %" PRIu64, expected,
                        bad->first);
}

bool text_to_count(Text text, int64_t *count) {
    *count = 0;
    if (!text.length || text.length > 18)
        return false;
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.bytes[i]))
            return false;
        *count = *count * 10 + (text.bytes[i] - '0');
    }
    return true;
}
