/* Holdings are stored as measures, so they are saved and merged like any other. */
#include "model/holdings.h"

#define SUMMED(name, unit)                                                                         \
    &(const Measure) {                                                                             \
        name, unit, MEASURE_SUM                                                                    \
    }

const Measure *const holding_measures[MEMORY_SPACES][HELD_FIGURES] = {
    [MEMORY_HOST] = {SUMMED("at_peak_bytes", MEASURE_BYTES), &measure_at_end, &measure_allocated,
                     SUMMED("allocations", MEASURE_COUNT)},
    [MEMORY_DEVICE] = {SUMMED("device_at_peak_bytes", MEASURE_BYTES),
                       SUMMED("device_at_end_bytes", MEASURE_BYTES),
                       SUMMED("device_allocated_bytes", MEASURE_BYTES),
                       SUMMED("device_allocations", MEASURE_COUNT)},
};

HoldingNames holding_names(const Profile *profile) {
    HoldingNames names;
    for (int space = 0; space < MEMORY_SPACES; space++)
        for (int figure = 0; figure < HELD_FIGURES; figure++)
            names.ids[space][figure] = measure_find(profile, holding_measures[space][figure]);
    return names;
}

Holding node_holding(const Node *node, const HoldingNames *names, MemorySpace space) {
    Holding holding = {{0}};
    for (int figure = 0; node->extra && figure < HELD_FIGURES; figure++) {
        const MeasureValue *value = node_measure(node, names->ids[space][figure]);
        holding.figures[figure] = value ? value->value : 0;
    }
    return holding;
}

bool profile_add_holding(Profile *profile, NodeId node, MemorySpace space, Holding holding) {
    for (int figure = 0; figure < HELD_FIGURES; figure++)
        if (!profile_add_measure(profile, node, holding_measures[space][figure],
                                 holding.figures[figure]))
            return false;
    return true;
}

bool profile_has_holdings(const Profile *profile, bool in_scopes) {
    if (!profile)
        return false;
    HoldingNames names = holding_names(profile);
    VEC_EACH (node, &profile->nodes)
        for (MemorySpace space = 0; node->extra && space < MEMORY_SPACES; space++)
            if (!(in_scopes && node->key.kind == NODE_ROOT) &&
                !holding_is_empty(node_holding(node, &names, space)))
                return true;
    return false;
}

/* In the profile and in its heap stacks. */
static void figure_clear(Profile *profile, MemorySpace space, HoldingFigure figure) {
    for (; profile; profile = profile->stacks[STACKS_HEAP]) {
        NameId name = measure_find(profile, holding_measures[space][figure]);
        VEC_EACH (node, &profile->nodes)
            for (size_t at = 0; node->extra && at < node->extra->measures.count; at++)
                if (node->extra->measures.items[at].name == name)
                    node->extra->measures.items[at].value = 0;
        VEC_EACH (process, &profile->processes)
            if (profile->is_stacks && figure == HELD_AT_END)
                process->memory[space].current_bytes = 0;
    }
}

void holdings_continue(Profile *earlier, Profile *later) {
    if (!earlier->processes.count || !later->processes.count)
        return;
    for (MemorySpace space = 0; space < MEMORY_SPACES; space++) {
        bool later_is_higher = later->processes.items[0].memory[space].peak_bytes >
                               earlier->processes.items[0].memory[space].peak_bytes;
        figure_clear(later_is_higher ? earlier : later, space, HELD_AT_PEAK);
        figure_clear(earlier, space, HELD_AT_END);
    }
}
