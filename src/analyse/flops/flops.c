/* Applies the formulas to a profile's trees. */
#include "analyse/flops/flops.h"

#include "analyse/flops/formulas.h"
#include "base/pattern.h"
#include "model/device_coverage.h"

/* What a node learns from those under it, which come later in the array. */
typedef struct Below {
    NumberType type; /* of the innermost operator with a formula */
    bool uses_tf32;  /* by a kernel's name */
    bool untimed;    /* see Arithmetic */
} Below;

static double floor_ns(const Peaks *peaks, NumberType type, double flops, double bytes) {
    if (peaks->teraflops[type] <= 0)
        return 0;
    double compute_ns = flops / (peaks->teraflops[type] * 1000);
    double memory_ns = peaks->gigabytes_per_second > 0 ? bytes / peaks->gigabytes_per_second : 0;
    return compute_ns > memory_ns ? compute_ns : memory_ns;
}

/* Under autocast an operator takes float32, and calls itself with the type that it computes in. */
static void operator_count(Flops *flops, const Node *node, CallCost cost, NodeFlops *own,
                           Below *below) {
    const Peaks *peaks = &flops->peaks;
    double calls = (double)node->calls, needed = cost.needed_flops * calls;
    own->has_formula = true;
    own->type = below->type = below->type ? below->type : cost.type;
    own->total =
        (Arithmetic){cost.flops * calls, cost.elements * calls * number_type_bytes(own->type), 0,
                     true, below->untimed};
    if (below->untimed || (flops->on_device && !own->device_ns))
        return;
    /* No input shows whether TF32 was allowed, but a kernel's name or its speed does. */
    if (own->type == NUMBER_FP32 && flops->on_device && peaks->teraflops[NUMBER_TF32] > 0 &&
        (below->uses_tf32 || floor_ns(peaks, NUMBER_FP32, needed, 0) > (double)own->device_ns))
        own->type = NUMBER_TF32;
    own->total.floor_ns = floor_ns(peaks, own->type, needed, own->total.bytes);
}

static void nodes_count(Flops *flops, const Profile *profile, Below *below) {
    bool some_untraced = device_coverage(profile).untraced_steps;
    NameId owns_replays = measure_find(profile, &measure_owns_replays);
    for (size_t id = profile->nodes.count; id-- > 0;) {
        const Node *node = &profile->nodes.items[id];
        const char *name = profile_text(profile, node->key.name);
        NodeFlops *own = &flops->nodes[id];
        const Formula *formula = kind_is_cpu_span(node->key.kind) ? formula_find(name) : NULL;
        OperatorInputs inputs;
        CallCost cost;
        below[id].untimed |= some_untraced || node_measure(node, owns_replays);
        if (formula)
            operator_inputs_read(&inputs, profile_text(profile, node->key.shapes),
                                 profile_text(profile, node->key.arguments));
        if (formula && formula_apply(formula, &inputs, &cost))
            operator_count(flops, node, cost, own, &below[id]);
        NodeId parent = node->key.parent;
        if (parent == NODE_NONE)
            continue;
        if (kind_is_device_work(node->key.kind)) {
            own->device_ns = node->total_ns;
            below[id].uses_tf32 =
                below[parent].uses_tf32 ||
                (profile->nodes.items[parent].key.shapes && pattern_occurs("tf32|s1688", name));
        }
        flops->nodes[parent].device_ns = add_i64(flops->nodes[parent].device_ns, own->device_ns);
        arithmetic_add(&flops->nodes[parent].total, &own->total);
        below[parent].uses_tf32 |= below[id].uses_tf32;
        below[parent].untimed |= below[id].untimed;
        below[parent].type = below[parent].type ? below[parent].type : below[id].type;
    }
}

static int64_t node_time_ns(const Flops *flops, const Profile *profile, size_t id) {
    return flops->on_device ? flops->nodes[id].device_ns : profile->nodes.items[id].total_ns;
}

/* `inside` is by node id: the node, or one above it, is an operator that has a formula. */
static void totals_count(Flops *flops, const Profile *profile, bool *inside) {
    for (size_t id = 0; id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        NodeFlops *own = &flops->nodes[id];
        if (node->key.parent == NODE_NONE) {
            arithmetic_add(&flops->total, &own->total);
            flops->whole_ns = add_i64(flops->whole_ns, own->device_ns);
            continue;
        }
        if (!flops->on_device && kind_is_cpu_span(node->key.kind))
            flops->whole_ns = add_i64(flops->whole_ns, node->self_ns);
        bool lacks_inputs = !own->total.known && kind_is_cpu_span(node->key.kind) &&
                            formula_find(profile_text(profile, node->key.name));
        inside[id] = inside[node->key.parent] || own->has_formula || lacks_inputs;
        own->counted = own->has_formula && !inside[node->key.parent];
        if (own->counted)
            flops->covered_ns = add_i64(flops->covered_ns, node_time_ns(flops, profile, id));
        if (lacks_inputs && !inside[node->key.parent])
            flops->unknown_calls += node->calls;
    }
}

bool flops_build(Flops *flops, const Profile *profile, const char *peak) {
    *flops = (Flops){.nodes = calloc(profile->nodes.count + 1, sizeof(NodeFlops))};
    VEC_EACH (node, &profile->nodes)
        flops->on_device |= kind_is_device_work(node->key.kind) && node->total_ns;
    if (peak || flops->on_device)
        flops->peaks = peaks_choose(profile, peak);
    Below *below = calloc(profile->nodes.count + 1, sizeof *below);
    bool *inside = calloc(profile->nodes.count + 1, sizeof *inside);
    bool ok = flops->nodes && below && inside;
    if (ok) {
        nodes_count(flops, profile, below);
        totals_count(flops, profile, inside);
    }
    free(below);
    free(inside);
    return ok;
}

void flops_free(Flops *flops) {
    free(flops->nodes);
    flops->nodes = NULL;
}

static int point_compare_keys(const void *left, const void *right) {
    const RooflinePoint *a = left, *b = right;
    if (a->name != b->name)
        return COMPARE(a->name, b->name);
    return a->shapes != b->shapes ? COMPARE(a->shapes, b->shapes) : COMPARE(a->type, b->type);
}

static int point_compare_times(const void *left, const void *right) {
    const RooflinePoint *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns) : point_compare_keys(a, b);
}

bool roofline_points(RooflinePoints *points, const Flops *flops, const Profile *profile) {
    for (size_t id = 0; id < profile->nodes.count; id++) {
        const Node *node = &profile->nodes.items[id];
        const NodeFlops *own = &flops->nodes[id];
        int64_t time_ns = node_time_ns(flops, profile, id);
        if (own->counted && time_ns > 0 && !own->total.untimed &&
            !vec_push(points, (RooflinePoint){node->key.name, node->key.shapes, own->type,
                                              node->calls, time_ns, own->total}))
            return false;
    }
    vec_sort(points, point_compare_keys);
    size_t kept = 0;
    VEC_EACH (point, points) {
        RooflinePoint *sum = kept ? &points->items[kept - 1] : NULL;
        if (!sum || point_compare_keys(sum, point) != 0) {
            points->items[kept++] = *point;
            continue;
        }
        sum->calls += point->calls;
        sum->time_ns = add_i64(sum->time_ns, point->time_ns);
        arithmetic_add(&sum->arithmetic, &point->arithmetic);
    }
    points->count = kept;
    vec_sort(points, point_compare_times);
    return true;
}
