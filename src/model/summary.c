/* Figures by name for each thread, from its tree or from the records that replaced it. */
#include "model/summary.h"

#include "model/walk.h"

typedef struct Summariser {
    const Profile *profile;
    bool *recursive;
    int64_t *device_total_ns;       /* by node */
    NodeId *first_node, *next_node; /* each thread's nodes, as a list */
    uint32_t *position_plus_one;    /* in `figures`, by name */
    VEC(NameFigures) figures;
} Summariser;

void summary_put(ByteWriter *writer, const NameFigures *figures) {
    bool device = figures->self_device_ns || figures->device_total_ns;
    put_unsigned(writer, (uint64_t)figures->name << 1 | device);
    put_unsigned(writer, figures->calls);
    put_signed(writer, figures->self_ns);
    put_signed(writer, (int64_t)((uint64_t)figures->total_ns - (uint64_t)figures->self_ns));
    if (device) {
        put_unsigned(writer, (uint64_t)figures->self_device_ns);
        put_unsigned(writer, (uint64_t)figures->device_total_ns);
    }
}

NameFigures summary_get(ByteReader *reader, size_t name_count) {
    uint64_t first = get_below(reader, 2 * (uint64_t)name_count);
    NameFigures figures = {.name = (NameId)(first >> 1), .calls = (uint64_t)get_amount(reader)};
    figures.self_ns = get_signed(reader);
    figures.total_ns = (int64_t)((uint64_t)figures.self_ns + (uint64_t)get_signed(reader));
    if (first & 1) {
        figures.self_device_ns = get_amount(reader);
        figures.device_total_ns = get_amount(reader);
    }
    return figures;
}

static bool summariser_prepare(Summariser *self) {
    const Profile *profile = self->profile;
    size_t count = profile->nodes.count;
    self->recursive = profile_recursive_nodes(profile);
    self->device_total_ns = calloc(count + 1, sizeof(int64_t));
    self->first_node = malloc((profile->threads.count + count + 1) * sizeof(NodeId));
    self->position_plus_one = calloc(names_count(&profile->names), sizeof(uint32_t));
    if (!self->recursive || !self->device_total_ns || !self->first_node || !self->position_plus_one)
        return false;
    self->next_node = self->first_node + profile->threads.count;
    memset(self->first_node, 0xFF, (profile->threads.count + count) * sizeof(NodeId));
    for (size_t id = count; id-- > 0;) {
        const Node *node = &profile->nodes.items[id];
        if (node->key.parent == NODE_NONE || node->thread == THREAD_POOL)
            continue;
        int64_t *parent_ns = &self->device_total_ns[node->key.parent];
        *parent_ns =
            add_i64(*parent_ns, kind_is_device_work(node->key.kind) ? node->total_ns
                                                                    : self->device_total_ns[id]);
        self->next_node[id] = self->first_node[node->thread];
        self->first_node[node->thread] = (NodeId)id;
    }
    return true;
}

static bool figures_add(Summariser *self, NameFigures part) {
    uint32_t *position = &self->position_plus_one[part.name];
    if (!*position) {
        *position = (uint32_t)self->figures.count + 1;
        return vec_push(&self->figures, part);
    }
    name_figures_add(&self->figures.items[*position - 1], &part);
    return true;
}

static NameFigures node_figures(const Summariser *self, NodeId id) {
    const Node *node = &self->profile->nodes.items[id];
    if (kind_is_device_work(node->key.kind)) {
        const Node *owner = &self->profile->nodes.items[node->key.parent];
        bool owned = owner->key.kind != NODE_ROOT;
        return (NameFigures){.name = owner->key.name,
                             .calls = owned ? 0 : node->calls,
                             .self_device_ns = node->total_ns,
                             .device_total_ns = owned ? 0 : node->total_ns};
    }
    bool outermost = !self->recursive[id];
    return (NameFigures){.name = node->key.name,
                         .calls = node->calls - node->redispatched,
                         .self_ns = node->self_ns,
                         .total_ns = outermost ? node->total_ns : 0,
                         .device_total_ns = outermost ? self->device_total_ns[id] : 0};
}

static bool figures_gather(Summariser *self, uint32_t thread_index) {
    const Profile *profile = self->profile;
    const Thread *thread = &profile->threads.items[thread_index];
    VEC_EACH (figures, &self->figures)
        self->position_plus_one[figures->name] = 0;
    self->figures.count = 0;
    bool ok = true;
    if (thread->summary) {
        ByteReader reader = {thread->summary, thread->summary + thread->summary_bytes, false};
        while (ok && reader.at < reader.end)
            ok = figures_add(self, summary_get(&reader, names_count(&profile->names)));
    }
    for (NodeId id = self->first_node[thread_index]; ok && id != NODE_NONE;
         id = self->next_node[id])
        if (profile->nodes.items[id].key.kind != NODE_DEVICE_ANNOTATION)
            ok = figures_add(self, node_figures(self, id));
    return ok;
}

bool profile_each_summary(const Profile *profile, SummaryVisitor *visit, void *context) {
    Summariser self = {.profile = profile};
    bool ok = summariser_prepare(&self);
    for (uint32_t thread = 0; ok && thread < profile->threads.count; thread++)
        ok = figures_gather(&self, thread) &&
             visit(context, thread, self.figures.items, self.figures.count);
    free(self.recursive);
    free(self.device_total_ns);
    free(self.first_node);
    free(self.position_plus_one);
    vec_free(&self.figures);
    return ok;
}
