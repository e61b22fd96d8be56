/* Growing the tree of samples, within its caps. */
#include "collect/sampling/tree.h"

#include "base/hash.h"

enum {
    NODES_MAX = 262144,
    OWN_PROCESSES_MAX = 512,
    PROCESSES_MAX = 1024,
    THREADS_A_PROCESS_MAX = 256,
    THREADS_MAX = 4096
};

void tree_free(SampleTree *tree) {
    names_free(&tree->names);
    vec_free(&tree->frames);
    vec_free(&tree->nodes);
    vec_free(&tree->processes);
    vec_free(&tree->threads);
    vec_free(&tree->costly);
    index_free(&tree->frame_index);
    index_free(&tree->node_index);
}

static uint32_t frame_add(SampleTree *tree, uint64_t hash, TreeFrame frame) {
    uint32_t position = (uint32_t)tree->frames.count;
    return vec_push(&tree->frames, frame) && index_add(&tree->frame_index, hash, position)
               ? position
               : TREE_NONE;
}

uint32_t tree_native_frame(SampleTree *tree, const CodeFunction *function, uint64_t address) {
    address = code_lines_cost(function->file) == LINES_ABSENT ? 0
              : address                                       ? address
                                                              : function->start;
    uint64_t hash = hash_numbers((uintptr_t)function, address);
    INDEX_EACH (position, &tree->frame_index, hash)
        if (tree->frames.items[position].function == function &&
            tree->frames.items[position].address == address)
            return position;
    return frame_add(tree, hash,
                     (TreeFrame){.function = function,
                                 .address = address,
                                 .kind = NODE_SCOPE,
                                 .line_pending = address != 0});
}

uint32_t tree_named_frame(SampleTree *tree, NameId name, NameId file, uint32_t line,
                          NodeKind kind) {
    if (name == NAME_NONE || file == NAME_NONE)
        return TREE_NONE;
    uint64_t hash = hash_numbers((uint64_t)name << 32 | file, (uint64_t)line << 8 | kind);
    INDEX_EACH (position, &tree->frame_index, hash) {
        const TreeFrame *frame = &tree->frames.items[position];
        if (!frame->function && frame->name == name && frame->file == file && frame->line == line &&
            frame->kind == kind)
            return position;
    }
    return frame_add(tree, hash,
                     (TreeFrame){.name = name, .file = file, .line = line, .kind = (uint16_t)kind});
}

uint32_t tree_note_frame(SampleTree *tree, const char *text) {
    return tree_named_frame(tree, names_intern_text(&tree->names, text), NAME_EMPTY, 0, NODE_SCOPE);
}

uint32_t tree_process(SampleTree *tree, int64_t pid, NameId name, int64_t start_ns) {
    if (tree->processes.count >= PROCESSES_MAX)
        name = names_intern_text(&tree->names, "[other processes]");
    pid = tree->processes.count < OWN_PROCESSES_MAX ? pid : 0;
    for (uint32_t i = 0; !pid && i < tree->processes.count; i++)
        if (!tree->processes.items[i].pid && tree->processes.items[i].name == name)
            return i;
    TreeProcess process = {pid, name, {start_ns, start_ns}, 0, TREE_NONE};
    return name != NAME_NONE && vec_push(&tree->processes, process)
               ? (uint32_t)tree->processes.count - 1
               : TREE_NONE;
}

static uint32_t root_add(SampleTree *tree, TreeThread thread) {
    TreeNode root = {.parent = TREE_NONE, .frame = (uint32_t)tree->threads.count};
    return thread.name != NAME_NONE && vec_push(&tree->threads, thread) &&
                   vec_push(&tree->nodes, root)
               ? (uint32_t)tree->nodes.count - 1
               : TREE_NONE;
}

uint32_t tree_thread_root(SampleTree *tree, uint32_t process, int64_t tid) {
    if (process == TREE_NONE)
        return TREE_NONE;
    TreeProcess *owner = &tree->processes.items[process];
    if (tid && owner->pid && owner->thread_count < THREADS_A_PROCESS_MAX &&
        tree->threads.count < THREADS_MAX) {
        owner->thread_count++;
        return root_add(tree, (TreeThread){process, owner->name, tid});
    }
    if (owner->shared_root == TREE_NONE)
        owner->shared_root = root_add(
            tree, (TreeThread){process, names_intern_text(&tree->names, "[other threads]"), 0});
    return owner->shared_root;
}

void tree_name_thread(SampleTree *tree, uint32_t root, const char *name) {
    enum { NAMES_MAX = 1 << 18 }; /* a thread may rename itself for each request that it serves */
    TreeThread *thread =
        root == TREE_NONE ? NULL : &tree->threads.items[tree->nodes.items[root].frame];
    if (!thread || !thread->tid || !*name || names_count(&tree->names) > NAMES_MAX)
        return;
    NameId id = names_intern_text(&tree->names, name);
    thread->name = id == NAME_NONE ? thread->name : id;
}

static uint32_t child_find(SampleTree *tree, uint32_t parent, uint32_t frame, bool may_add) {
    if (parent == TREE_NONE || frame == TREE_NONE)
        return TREE_NONE;
    uint64_t hash = hash_numbers(parent, frame);
    INDEX_EACH (position, &tree->node_index, hash)
        if (tree->nodes.items[position].parent == parent &&
            tree->nodes.items[position].frame == frame)
            return position;
    uint32_t position = (uint32_t)tree->nodes.count;
    return may_add && vec_push(&tree->nodes, (TreeNode){.parent = parent, .frame = frame}) &&
                   index_add(&tree->node_index, hash, position)
               ? position
               : TREE_NONE;
}

uint32_t tree_stack(SampleTree *tree, uint32_t root, const uint32_t *frames, size_t count,
                    StacksKind kind) {
    bool has_room = tree->nodes.count < NODES_MAX;
    uint32_t node = root;
    for (size_t i = 0; i < count; i++)
        node = child_find(tree, node, frames[i], has_room || count == 1);
    if (node != TREE_NONE || has_room || !count)
        return node;
    tree->overflowed[kind]++;
    node = child_find(tree, root, tree_note_frame(tree, "[overflow]"), true);
    uint32_t leaf = child_find(tree, node, frames[count - 1], tree->nodes.count < 2 * NODES_MAX);
    return leaf == TREE_NONE ? node : leaf;
}

static void costly_count(SampleTree *tree, CodeFile *file, uint64_t samples) {
    VEC_EACH (costly, &tree->costly) {
        if (costly->file == file) {
            costly->samples += samples;
            return;
        }
    }
    (void)vec_push(&tree->costly, (CostlyFile){file, samples}); /* or it goes without lines */
}

void tree_charge(SampleTree *tree, uint32_t leaf, StacksKind kind, uint64_t samples,
                 uint64_t time_ns) {
    if (leaf == TREE_NONE)
        return;
    TreeNode *node = &tree->nodes.items[leaf];
    node->samples[kind] += samples;
    node->self_ns[kind] += time_ns;
    tree->samples[kind] += samples;
    tree->total_ns[kind] += time_ns;
    const TreeFrame *frame = &tree->frames.items[node->frame];
    if (kind == STACKS_CPU && frame->line_pending &&
        code_lines_cost(frame->function->file) == LINES_COSTLY)
        costly_count(tree, frame->function->file, samples);
}
