/* Turning the tree of samples into a profile of stacks. */
#include "base/os/process.h"
#include "collect/sampling/os/outside.h"
#include "collect/sampling/tree.h"
#include "model/measure.h"
#include "model/stacks.h"

/* Reading the C library's compressed debug file takes about 0.1 s. That is worth it only if the
 * file has samples, and then if it has most of them, or the run is long enough to hide the cost. */
static bool lines_are_worth_reading(const SampleTree *tree, const CostlyFile *costly) {
    const uint64_t least_samples = 25, long_run_ns = 20000000000;
    return costly->samples >= least_samples && (costly->samples >= tree->samples[STACKS_CPU] / 2 ||
                                                tree->total_ns[STACKS_CPU] >= long_run_ns);
}

static void frame_find_line(SampleTree *tree, TreeFrame *frame) {
    SourceLine place = code_line(frame->function->file, frame->address);
    NameId file = place.file ? names_intern_text(&tree->names, place.file) : NAME_NONE;
    frame->line_pending = false;
    frame->file = file == NAME_NONE ? NAME_EMPTY : file;
    frame->line = file == NAME_NONE ? 0 : place.line;
}

void tree_find_lines(SampleTree *tree, uint64_t until_ns) {
    VEC_EACH (costly, &tree->costly) {
        if (until_ns && lines_are_worth_reading(tree, costly)) {
            code_line(costly->file, 0); /* from here on its lines are cheap */
            costly->samples = 0;
            tree->lines_cursor = 0;
        }
    }
    while (tree->lines_cursor < tree->frames.count) {
        TreeFrame *frame = &tree->frames.items[tree->lines_cursor++];
        if (!frame->line_pending || code_lines_cost(frame->function->file) == LINES_COSTLY)
            continue;
        frame_find_line(tree, frame);
        if (until_ns && monotonic_ns() > until_ns)
            return;
    }
}

typedef struct Export {
    const SampleTree *tree;
    Profile *stacks;
    int32_t rank;
    uint64_t *total_ns;  /* for each node of the tree */
    NodeId *nodes;       /* likewise, its node in `stacks` */
    NodeKey *keys;       /* for each frame; zero until it is needed */
    uint32_t *processes; /* for each process, its position in `stacks` plus 1 */
} Export;

static NameId name_export(Export *export, NameId name) {
    return names_intern_text(&export->stacks->names, names_text(&export->tree->names, name));
}

static NodeId root_export(Export *export, const TreeThread *thread) {
    uint32_t *known = &export->processes[thread->process];
    if (!*known) {
        const TreeProcess *process = &export->tree->processes.items[thread->process];
        char host[72];
        os_host_name(host, sizeof host);
        *known = 1 + profile_add_process(
                         export->stacks,
                         (Process){.name = name_export(export, process->name),
                                   .host = names_intern_text(&export->stacks->names, host),
                                   .pid = process->pid,
                                   .rank = export->rank,
                                   .life = process->life});
    }
    uint32_t added = *known ? profile_add_thread(export->stacks, *known - 1, thread->tid,
                                                 name_export(export, thread->name))
                            : UINT32_MAX;
    return added == UINT32_MAX ? NODE_NONE : export->stacks->threads.items[added].root;
}

static NodeKey frame_key(Export *export, uint32_t position) {
    NodeKey *key = &export->keys[position];
    if (key->kind != NODE_ROOT)
        return *key;
    const Names *names = &export->tree->names;
    const TreeFrame *frame = &export->tree->frames.items[position];
    const CodeFunction *function = frame->function;
    StackFrame described = {.name = function ? function->name : names_text(names, frame->name),
                            .library = function ? code_file_name(function->file) : NULL,
                            .file = names_text(names, frame->file),
                            .line = frame->line,
                            .kind = frame->kind};
    return *key = stacks_frame_key(export->stacks, &described);
}

static bool node_export(Export *export, uint32_t position, StacksKind kind) {
    const TreeNode *node = &export->tree->nodes.items[position];
    if (node->parent == TREE_NONE) {
        export->nodes[position] = root_export(export, &export->tree->threads.items[node->frame]);
        return export->nodes[position] != NODE_NONE;
    }
    /* Addresses on one source line become one node. */
    NodeKey key = frame_key(export, node->frame);
    key.parent = export->nodes[node->parent];
    NodeId id = export->nodes[position] = profile_node(export->stacks, key);
    if (id == NODE_NONE)
        return false;
    export->stacks->nodes.items[id].self_ns += (int64_t)node->self_ns[kind];
    export->stacks->nodes.items[id].total_ns += (int64_t) export->total_ns[position];
    return !node->samples[kind] ||
           profile_add_measure(export->stacks, id, &measure_samples, (int64_t)node->samples[kind]);
}

bool tree_export(const SampleTree *tree, StacksKind kind, int32_t rank, Profile *stacks) {
    size_t count = tree->nodes.count;
    Export export = {.tree = tree,
                     .stacks = stacks,
                     .rank = rank,
                     .total_ns = calloc(count + 1, sizeof *export.total_ns),
                     .nodes = calloc(count + 1, sizeof *export.nodes),
                     .keys = calloc(tree->frames.count + 1, sizeof *export.keys),
                     .processes = calloc(tree->processes.count + 1, sizeof *export.processes)};
    bool ok = export.total_ns && export.nodes && export.keys && export.processes;
    for (size_t i = count; ok && i-- > 0;) {
        const TreeNode *node = &tree->nodes.items[i];
        export.total_ns[i] += node->self_ns[kind];
        if (node->parent != TREE_NONE)
            export.total_ns[node->parent] += export.total_ns[i];
    }
    for (uint32_t i = 0; ok && i < count; i++)
        ok = !export.total_ns[i] || node_export(&export, i, kind);
    free(export.total_ns);
    free(export.nodes);
    free(export.keys);
    free(export.processes);
    return ok;
}
