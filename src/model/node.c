/* Adding to a node's figures. */
#include "model/node.h"

NodeExtra *node_extra(Node *node) {
    if (!node->extra)
        node->extra = calloc(1, sizeof *node->extra);
    return node->extra;
}

bool node_add_call(Node *node, int64_t total_ns, int64_t self_ns) {
    node->calls++;
    node->total_ns = add_i64(node->total_ns, total_ns);
    node->self_ns = add_i64(node->self_ns, self_ns);
    return timing_add(&node->timing, total_ns);
}

CounterValue counter_reading(NameId metric, double value, int64_t duration_ns) {
    if (!(value > -1e18 && value < 1e18))
        return (CounterValue){.metric = metric};
    /* Scaling the whole value would round large counts. */
    int64_t whole = (int64_t)value;
    double fraction = (value - (double)whole) * COUNTER_SCALE;
    Int128 scaled = (Int128)whole * COUNTER_SCALE + (int64_t)(fraction + (value < 0 ? -0.5 : 0.5));
    int64_t weight_ns = max_i64(duration_ns, 1);
    return (CounterValue){scaled, (Int128)((Uint128)scaled * (Uint128)weight_ns), weight_ns, 1,
                          metric};
}

void counter_merge(CounterValue *into, const CounterValue *from) {
    into->sum = (Int128)((Uint128)into->sum + (Uint128)from->sum);
    into->weighted = (Int128)((Uint128)into->weighted + (Uint128)from->weighted);
    into->weight_ns = add_i64(into->weight_ns, from->weight_ns);
    into->launches += from->launches;
}

bool node_add_counter(Node *node, CounterValue value) {
    NodeExtra *extra = node_extra(node);
    if (!extra)
        return false;
    VEC_EACH (known, &extra->counters) {
        if (known->metric == value.metric) {
            counter_merge(known, &value);
            return true;
        }
    }
    return vec_push(&extra->counters, value);
}

const MeasureValue *node_measure(const Node *node, NameId name) {
    if (!node->extra)
        return NULL;
    VEC_EACH (known, &node->extra->measures)
        if (known->name == name)
            return known;
    return NULL;
}

bool node_add_measure(Node *node, MeasureValue value) {
    NodeExtra *extra = node_extra(node);
    if (!extra)
        return false;
    VEC_EACH (known, &extra->measures) {
        if (known->name == value.name) {
            known->value = measure_combine(known->rule, known->value, value.value);
            return true;
        }
    }
    /* Most nodes have one measure, and there may be a million nodes. */
    if (!extra->measures.capacity) {
        extra->measures.items = malloc(sizeof value);
        if (!extra->measures.items)
            return false;
        extra->measures.capacity = 1;
    }
    return vec_push(&extra->measures, value);
}

static bool extra_merge(Node *into, const NodeExtra *from, const NameId *names) {
    NodeExtra *extra = node_extra(into);
    if (!extra)
        return false;
    for (int space = 0; space < MEMORY_SPACES; space++) {
        NodeMemory *sum = &extra->memory[space];
        const NodeMemory *part = &from->memory[space];
        sum->self_net_bytes = add_i64(sum->self_net_bytes, part->self_net_bytes);
        sum->self_allocated_bytes = add_i64(sum->self_allocated_bytes, part->self_allocated_bytes);
        sum->peak_bytes = max_i64(sum->peak_bytes, part->peak_bytes);
    }
    extra->moved_bytes = add_i64(extra->moved_bytes, from->moved_bytes);
    VEC_EACH (counter, &from->counters) {
        CounterValue value = *counter;
        value.metric = names ? names[value.metric] : value.metric;
        if (!node_add_counter(into, value))
            return false;
    }
    VEC_EACH (measure, &from->measures) {
        MeasureValue value = *measure;
        value.name = names ? names[value.name] : value.name;
        if (!node_add_measure(into, value))
            return false;
    }
    return true;
}

bool node_merge(Node *into, const Node *from, const NameId *names) {
    into->calls += from->calls;
    into->open_calls += from->open_calls;
    into->redispatched += from->redispatched;
    into->total_ns = add_i64(into->total_ns, from->total_ns);
    into->self_ns = add_i64(into->self_ns, from->self_ns);
    into->overhead_ns = add_i64(into->overhead_ns, from->overhead_ns);
    return timing_merge(&into->timing, &from->timing) &&
           (!from->extra || extra_merge(into, from->extra, names));
}

void node_free(Node *node) {
    timing_free(&node->timing);
    if (node->extra) {
        vec_free(&node->extra->counters);
        vec_free(&node->extra->measures);
    }
    free(node->extra);
    node->extra = NULL;
}
