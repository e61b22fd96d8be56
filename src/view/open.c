/* The open view: the scopes that each thread was in when the recording ended, or was read. */
#include "model/difference/difference.h"
#include "view/select.h"
#include "view/view.h"

#define NOT_OPEN (-2)
#define LENGTH_UNKNOWN (-1)

typedef struct OpenScope {
    uint32_t thread;
    NodeId node;
    int64_t open_ns; /* or LENGTH_UNKNOWN */
} OpenScope;

typedef VEC(OpenScope) OpenScopes;

/* The total less the calls that have ended. A timeline may have been cut, so this comes first. */
static int64_t open_ns_by_figures(const Node *node) {
    if (!node_calls_in_progress(node))
        return NOT_OPEN;
    return node->timing.count + 1 == node->calls ? max_i64(node->total_ns - node->timing.sum_ns, 0)
                                                 : LENGTH_UNKNOWN;
}

static int scope_compare(const void *left, const void *right) {
    const OpenScope *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->node, b->node);
}

/* By thread, and outermost first. */
static bool scopes_find(const Profile *profile, OpenScopes *scopes) {
    int64_t *open_ns = calloc(profile->nodes.count + 1, sizeof *open_ns);
    if (!open_ns)
        return false;
    for (size_t id = 0; id < profile->nodes.count; id++)
        open_ns[id] = open_ns_by_figures(&profile->nodes.items[id]);
    VEC_EACH (span, &profile->timeline.spans)
        if (span->flags & SPAN_OPEN && open_ns[span->node] < 0)
            open_ns[span->node] = span->duration_ns;
    bool ok = true;
    for (NodeId id = 0; ok && id < profile->nodes.count; id++)
        ok = open_ns[id] == NOT_OPEN ||
             vec_push(scopes, (OpenScope){profile->nodes.items[id].thread, id, open_ns[id]});
    free(open_ns);
    vec_sort(scopes, scope_compare);
    return ok;
}

static void row_add(Table *table, const Profile *profile, uint32_t position, uint32_t depth,
                    const char *name, int64_t open_ns) {
    const Thread *thread = &profile->threads.items[position];
    const Process *process = &profile->processes.items[thread->process];
    table->failed |= !name;
    Row *row = table_add_row(table);
    if (!row)
        return;
    row->depth = depth;
    row->cells[0] = cell_text(name);
    row->cells[1] = cell_integer(depth);
    row->cells[2] = process->rank == RANK_NONE ? (Cell){0} : cell_integer(process->rank);
    row->cells[3] = cell_integer(process->pid);
    row->cells[4] = cell_integer(thread->tid);
    row->cells[5] = open_ns < 0 ? (Cell){0} : cell_integer(open_ns);
}

bool view_open(const Profile *profile, const ReportOptions *options, Table *table, Error *error) {
    static const Column columns[] = {
        {"name", "Name", COLUMN_TEXT, 0},
        {"depth", "Depth", COLUMN_COUNT, COLUMN_DATA_ONLY},
        {"rank", "Rank", COLUMN_COUNT, COLUMN_DATA_ONLY},
        {"pid", "Process", COLUMN_COUNT, COLUMN_DATA_ONLY},
        {"tid", "Thread", COLUMN_COUNT, COLUMN_DATA_ONLY},
        {"open_ns", "Open for", COLUMN_TIME, 0},
    };
    (void)options;
    if (profile->pool != NODE_NONE)
        return error_set(error,
                         "a merge this large keeps no tree for each thread: report on fewer files");
    for (size_t at = 0; at < COUNT_OF(columns); at++)
        table_add_column(table, columns[at]);
    OpenScopes scopes = {0};
    table->failed |= !scopes_find(profile, &scopes);
    size_t threads = 0;
    uint32_t depth = 0;
    VEC_EACH (scope, &scopes) {
        if (scope == scopes.items || scope[-1].thread != scope->thread) {
            row_add(table, profile, scope->thread, 0,
                    thread_label(profile, scope->thread, &table->arena), LENGTH_UNKNOWN);
            threads++;
            depth = 0;
        }
        row_add(table, profile, scope->thread, ++depth,
                profile_text(profile, profile->nodes.items[scope->node].key.name), scope->open_ns);
    }
    vec_free(&scopes);
    if (!threads)
        table_add_note(table, "No thread was in a scope.");
    else if (threads < profile->threads.count)
        table_add_note(table, "Threads that were in no scope: %zu.",
                       profile->threads.count - threads);
    return true;
}
