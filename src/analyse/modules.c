/* Gives each node to the innermost module around it, and sums the modules up their tree. */
#include "analyse/modules.h"

#include <string.h>

typedef struct ModulePlace {
    uint32_t module;
    Pass pass;
} ModulePlace;

typedef struct TreeBuilder {
    ModuleTree *tree;
    const Profile *profile;
    bool *is_module;     /* by name: some node has it as its origin */
    uint32_t *module_of; /* by name: the position in the tree plus 1, or 0 until it is there */
} TreeBuilder;

static bool names_module(const Node *node) {
    return node->key.origin && (node->key.kind == NODE_PYTHON || node->key.kind == NODE_OPERATOR);
}

/* Adds the module after those whose paths its own continues: "encoder" and "encoder.layers.3" for
 * "encoder.layers.3.attn". A container that is never called, such as "encoder.layers", has no
 * entry. A path that continues no other goes under the module that first called it. */
static uint32_t module_add(TreeBuilder *builder, NameId path, uint32_t caller) {
    const char *text = profile_text(builder->profile, path);
    uint32_t parent = caller;
    for (size_t length = 1; !builder->module_of[path]; length++) {
        if (text[length] && text[length] != '.')
            continue;
        NameId name = text[length] ? names_find(&builder->profile->names, text, length) : path;
        if (name == NAME_NONE || !builder->is_module[name])
            continue;
        ModuleTree *tree = builder->tree;
        if (!builder->module_of[name]) {
            uint32_t depth = parent == MODULE_NONE ? 0 : tree->modules.items[parent].depth + 1;
            if (!vec_push(&tree->modules,
                          (ModelModule){.path = name, .parent = parent, .depth = depth}))
                return MODULE_NONE;
            builder->module_of[name] = (uint32_t)tree->modules.count;
        }
        parent = builder->module_of[name] - 1;
    }
    return builder->module_of[path] - 1;
}

/* Calls come first, since only they show what called a module. */
static bool modules_list(TreeBuilder *builder, ModulePlace *places) {
    const Profile *profile = builder->profile;
    VEC_EACH (node, &profile->nodes)
        builder->is_module[node->key.origin] |= names_module(node);
    for (int round = 0; round < 2; round++) {
        for (size_t id = 0; id < profile->nodes.count; id++) {
            const Node *node = &profile->nodes.items[id];
            ModulePlace place = node->key.parent == NODE_NONE
                                    ? (ModulePlace){MODULE_NONE, PASS_FORWARD}
                                    : places[node->key.parent];
            bool is_call = node->key.kind == NODE_PYTHON;
            if (names_module(node) && (is_call || round)) {
                place.module = module_add(builder, node->key.origin, place.module);
                if (place.module == MODULE_NONE)
                    return false;
            }
            /* A module that is called again for a checkpoint stays in the backward pass. */
            static const char engine[] = "autograd::engine::";
            if ((names_module(node) && !is_call) ||
                strncmp(profile_text(profile, node->key.name), engine, strlen(engine)) == 0)
                place.pass = PASS_BACKWARD;
            places[id] = place;
        }
    }
    return true;
}

static void node_count(ModuleTree *tree, const Node *node, const NodeFlops *flops,
                       ModulePlace place) {
    int64_t time_ns = tree->on_device ? (kind_is_device_work(node->key.kind) ? node->total_ns : 0)
                                      : node->self_ns;
    tree->whole_ns = add_i64(tree->whole_ns, time_ns);
    if (place.module >= tree->modules.count) {
        tree->outside_ns[place.pass] = add_i64(tree->outside_ns[place.pass], time_ns);
        return;
    }
    ModelModule *module = &tree->modules.items[place.module];
    module->time_ns[place.pass] = add_i64(module->time_ns[place.pass], time_ns);
    if (node->key.kind == NODE_PYTHON && node->key.origin && place.pass == PASS_FORWARD)
        module->calls += node->calls;
    if (flops->counted)
        arithmetic_add(&module->arithmetic[place.pass], &flops->total);
    for (int space = 0; node->extra && space < MEMORY_SPACES; space++) {
        const NodeMemory *memory = &node->extra->memory[space];
        if (place.pass == PASS_FORWARD)
            module->kept_bytes[space] = add_i64(module->kept_bytes[space], memory->self_net_bytes);
        module->allocated_bytes[space] =
            add_i64(module->allocated_bytes[space], memory->self_allocated_bytes);
    }
}

static void module_sum(ModelModule *sum, const ModelModule *part) {
    for (int pass = 0; pass < PASSES; pass++) {
        sum->time_ns[pass] = add_i64(sum->time_ns[pass], part->time_ns[pass]);
        arithmetic_add(&sum->arithmetic[pass], &part->arithmetic[pass]);
    }
    for (int space = 0; space < MEMORY_SPACES; space++) {
        sum->kept_bytes[space] = add_i64(sum->kept_bytes[space], part->kept_bytes[space]);
        sum->allocated_bytes[space] =
            add_i64(sum->allocated_bytes[space], part->allocated_bytes[space]);
    }
}

bool module_tree_build(ModuleTree *tree, const Profile *profile, const Flops *flops) {
    *tree = (ModuleTree){.on_device = flops->on_device};
    size_t names = names_count(&profile->names);
    TreeBuilder builder = {tree, profile, calloc(names, sizeof(bool)),
                           calloc(names, sizeof(uint32_t))};
    ModulePlace *places = calloc(profile->nodes.count + 1, sizeof *places);
    bool ok = builder.is_module && builder.module_of && places && modules_list(&builder, places);
    for (size_t id = 0; ok && id < profile->nodes.count; id++)
        node_count(tree, &profile->nodes.items[id], &flops->nodes[id], places[id]);
    for (size_t at = tree->modules.count; ok && at-- > 0;)
        if (tree->modules.items[at].parent != MODULE_NONE)
            module_sum(&tree->modules.items[tree->modules.items[at].parent],
                       &tree->modules.items[at]);
    free(builder.is_module);
    free(builder.module_of);
    free(places);
    return ok;
}
