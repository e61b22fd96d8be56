/* The table of who holds memory: by name or line, as a tree, or around one name. */
#include "view/analysis/allocations.h"

#include <string.h>

#include "base/pattern.h"
#include "view/analysis/holders.h"
#include "view/arrange.h"

const Column holding_columns[HELD_FIGURES] = {
    {"at_peak_bytes", "At peak", COLUMN_BYTES, 0},
    {"at_end_bytes", "At end", COLUMN_BYTES, 0},
    {"allocated_bytes", "Allocated", COLUMN_BYTES, COLUMN_MINOR},
    {"allocations", "# of Allocations", COLUMN_COUNT, COLUMN_MINOR},
};
const Column own_holding_columns[HELD_FIGURES] = {
    {"self_at_peak_bytes", "Self at peak", COLUMN_BYTES, COLUMN_DATA_ONLY},
    {"self_at_end_bytes", "Self at end", COLUMN_BYTES, COLUMN_DATA_ONLY},
    {"self_allocated_bytes", "Self allocated", COLUMN_BYTES, COLUMN_DATA_ONLY},
    {"self_allocations", "Self allocations", COLUMN_COUNT, COLUMN_DATA_ONLY},
};

enum {
    NAME,
    DEPTH,
    SPACE,
    SHARE,
    FIGURES,
    OWN_FIGURES = FIGURES + HELD_FIGURES,
    CALLER = OWN_FIGURES + HELD_FIGURES,
    LIBRARY,
    SOURCE_FILE,
    LINE,
    COLUMNS
};

typedef struct Listing {
    Holders holders;
    const ReportOptions *options;
    Table *table;
    HolderGrouping grouping;
    HoldingFigure order;
    bool has_figure[HELD_FIGURES]; /* an imported heap profile has only some */
    size_t position[COLUMNS];      /* in the table; SIZE_MAX for a column that it lacks */
    size_t left_out;
} Listing;

static bool is_by_name(const Listing *listing) {
    return listing->grouping == HOLDERS_BY_NAME || listing->grouping == HOLDERS_BY_LINE;
}

static void columns_choose(Listing *listing) {
    const Holders *holders = &listing->holders;
    bool tree = listing->grouping == HOLDERS_BY_PATH, stacks = holders->profile->is_stacks;
    bool has_lines = false, has_callers = false;
    VEC_EACH (row, &holders->rows.list) {
        NameId origin = row->node == NODE_NONE
                            ? NAME_EMPTY
                            : holders->profile->nodes.items[row->node].key.origin;
        has_lines |= stacks && holders->frames.by_origin[origin].line;
        has_callers |= row->caller != NODE_NONE &&
                       holders->profile->nodes.items[row->caller].key.kind != NODE_ROOT;
    }
    unsigned of_lines = has_lines ? 0 : COLUMN_DATA_ONLY;
    Column columns[COLUMNS] = {
        [NAME] = {"name", "Name", COLUMN_TEXT, 0},
        [DEPTH] = {tree ? "depth" : NULL, "Depth", COLUMN_COUNT, COLUMN_DATA_ONLY},
        [SPACE] = {"memory", "Memory", COLUMN_TEXT,
                   holding_is_empty(holders->sums[MEMORY_DEVICE]) ? COLUMN_DATA_ONLY : 0},
        [SHARE] = {listing->has_figure[HELD_AT_PEAK] ? "at_peak_percent" : NULL, "At peak %",
                   COLUMN_PERCENT, 0},
        [CALLER] = {is_by_name(listing) ? "caller" : NULL, "Mostly from", COLUMN_TEXT,
                    has_callers ? COLUMN_MINOR : COLUMN_DATA_ONLY},
        [LIBRARY] = {stacks ? "library" : NULL, "Library", COLUMN_TEXT,
                     holders->frames.has_libraries ? COLUMN_MINOR : COLUMN_DATA_ONLY},
        [SOURCE_FILE] = {stacks ? "file" : NULL, "File", COLUMN_TEXT, COLUMN_PATH | of_lines},
        [LINE] = {stacks ? "line" : NULL, "Line", COLUMN_COUNT, of_lines},
    };
    for (int figure = 0; figure < HELD_FIGURES; figure++) {
        columns[FIGURES + figure] = holding_columns[figure];
        columns[FIGURES + figure].flags |= listing->has_figure[figure] ? 0 : COLUMN_DATA_ONLY;
        columns[OWN_FIGURES + figure] = tree ? own_holding_columns[figure] : (Column){0};
    }
    for (size_t at = 0; at < COLUMNS; at++) {
        listing->position[at] = columns[at].key ? listing->table->columns.count : SIZE_MAX;
        if (columns[at].key)
            table_add_column(listing->table, columns[at]);
    }
}

static const char *row_name(const Listing *listing, const HolderRow *row) {
    const Profile *profile = listing->holders.profile;
    if (row->node == NODE_NONE)
        return "[unattributed]";
    NodeKey key = profile->nodes.items[row->node].key;
    return key.kind != NODE_ROOT ? profile_text(profile, key.name)
           : profile->is_stacks || listing->grouping == HOLDERS_BY_CALLER ? "[top level]"
                                                                          : "[no scope]";
}

static Cell text_if_any(Table *table, const char *text) {
    return text && *text ? cell_text(table_text(table, "%s", text)) : (Cell){0};
}

static void row_add(Listing *listing, const HolderRow *holder, uint32_t depth) {
    const Holders *holders = &listing->holders;
    const Node *nodes = holders->profile->nodes.items;
    Row *row = table_add_row(listing->table);
    if (!row)
        return;
    Cell cells[COLUMNS] = {[NAME] = cell_text(row_name(listing, holder)),
                           [DEPTH] = cell_integer(depth),
                           [SPACE] = cell_text(holder->space == MEMORY_HOST ? "cpu" : "device"),
                           [SHARE] =
                               cell_percent(holder->total.figures[HELD_AT_PEAK],
                                            holders->sums[holder->space].figures[HELD_AT_PEAK])};
    for (int figure = 0; figure < HELD_FIGURES; figure++) {
        if (!listing->has_figure[figure] || (holder->node == NODE_NONE && figure > HELD_AT_END))
            continue;
        cells[FIGURES + figure] = cell_integer(holder->total.figures[figure]);
        cells[OWN_FIGURES + figure] = cell_integer(holder->own.figures[figure]);
    }
    if (holder->caller != NODE_NONE && nodes[holder->caller].key.kind != NODE_ROOT)
        cells[CALLER] = cell_text(profile_text(holders->profile, nodes[holder->caller].key.name));
    if (holders->profile->is_stacks && holder->node != NODE_NONE) {
        const StackFrame *frame = &holders->frames.by_origin[nodes[holder->node].key.origin];
        cells[LIBRARY] = text_if_any(listing->table, frame->library);
        cells[SOURCE_FILE] = text_if_any(listing->table, frame->file);
        cells[LINE] = frame->line ? cell_integer(frame->line) : (Cell){0};
    }
    row->depth = depth;
    for (size_t at = 0; at < COLUMNS; at++)
        if (listing->position[at] != SIZE_MAX)
            row->cells[listing->position[at]] = cells[at];
}

/* The process's level also has blocks that no holder is known for. */
static bool unattributed_add(Listing *listing, MemorySpace space) {
    Holders *holders = &listing->holders;
    Holding levels = {{0}}, rest = {{0}};
    VEC_EACH (process, &holders->profile->processes)
        holding_add(&levels, (Holding){{process->memory[space].peak_bytes,
                                        process->memory[space].current_bytes}});
    for (int figure = HELD_AT_PEAK; figure <= HELD_AT_END; figure++)
        rest.figures[figure] = max_i64(
            add_i64(levels.figures[figure], -max_i64(holders->sums[space].figures[figure], 0)), 0);
    if (holding_is_empty(rest))
        return true;
    holding_add(&holders->sums[space], rest);
    return vec_push(&holders->rows.list, (HolderRow){HOLDER_ROW_NONE, 0, space, NODE_NONE,
                                                     NODE_NONE, .own = rest, .total = rest});
}

/* By parent, then largest last, which is the order in which a stack takes children. */
static int row_compare(const void *left, const void *right, void *context) {
    const Listing *listing = context;
    const HolderRow *a = &listing->holders.rows.list.items[*(const uint32_t *)left];
    const HolderRow *b = &listing->holders.rows.list.items[*(const uint32_t *)right];
    int order = COMPARE(a->parent, b->parent);
    order =
        order ? order : COMPARE(a->total.figures[listing->order], b->total.figures[listing->order]);
    order = order ? order : holding_compare(&a->total, &b->total);
    order = order ? order : strcmp(row_name(listing, b), row_name(listing, a));
    return order ? order : COMPARE(b, a);
}

static bool row_is_wanted(const Listing *listing, const HolderRow *row, uint32_t depth) {
    const ReportOptions *options = listing->options;
    const Holding *whole = &listing->holders.sums[row->space];
    return (!options->depth || depth < options->depth) &&
           (!options->weigh_device || row->space == MEMORY_DEVICE) &&
           (!options->min_share ||
            reaches_share(row->total.figures[listing->order], whole->figures[listing->order],
                          options->min_share));
}

typedef struct Branch {
    uint32_t first_child, depth;
    bool fits, leads_to_fit; /* of --filter: it or a row above it; it or a row below it */
} Branch;

/* Depth first. --filter keeps the rows that fit, with those above and below them. */
static bool rows_add(Listing *listing) {
    const HolderRow *rows = listing->holders.rows.list.items;
    uint32_t count = (uint32_t)listing->holders.rows.list.count, pending = 0;
    uint32_t *order = calloc(2 * (size_t)count + 1, sizeof *order), *stack = order + count;
    Branch *branches = order ? calloc((size_t)count + 1, sizeof *branches) : NULL;
    if (!branches) {
        free(order);
        return false;
    }
    for (uint32_t at = 0; at < count; at++) {
        const char *filter = listing->options->filter;
        const Branch *above =
            rows[at].parent == HOLDER_ROW_NONE ? NULL : &branches[rows[at].parent];
        order[at] = at;
        branches[at].depth = above ? above->depth + 1 : 0;
        branches[at].fits = branches[at].leads_to_fit =
            !filter || (above && above->fits) ||
            pattern_occurs(filter, row_name(listing, &rows[at]));
    }
    qsort_r(order, count, sizeof *order, row_compare, listing);
    for (uint32_t at = count; at-- > 0;) {
        if (rows[order[at]].parent != HOLDER_ROW_NONE)
            branches[rows[order[at]].parent].first_child = at;
        if (rows[at].parent != HOLDER_ROW_NONE)
            branches[rows[at].parent].leads_to_fit |= branches[at].leads_to_fit;
    }
    for (uint32_t at = 0; at < count; at++)
        if (rows[order[at]].parent == HOLDER_ROW_NONE)
            stack[pending++] = order[at];
    while (pending) {
        uint32_t id = stack[--pending];
        if (!branches[id].leads_to_fit || !row_is_wanted(listing, &rows[id], branches[id].depth))
            continue;
        row_add(listing, &rows[id], branches[id].depth);
        for (uint32_t at = branches[id].first_child; at < count && rows[order[at]].parent == id;
             at++)
            stack[pending++] = order[at];
    }
    listing->left_out = count - listing->table->rows.count;
    free(order);
    free(branches);
    return true;
}

static void totals_add(Listing *listing) {
    static const char *const headings[MEMORY_SPACES][2] = {
        {"Held at the peak", "Held at the end"}, {"CUDA held at the peak", "CUDA held at the end"}};
    for (MemorySpace space = 0; space < MEMORY_SPACES; space++) {
        const Holding *sum = &listing->holders.sums[space];
        for (int figure = 0; figure < HELD_FIGURES; figure++) {
            Column column = holding_columns[figure];
            bool shown = figure <= HELD_AT_END && !holding_is_empty(*sum);
            column.key = holding_measures[space][figure]->name;
            column.heading = shown ? headings[space][figure] : column.heading;
            column.flags = shown ? 0 : COLUMN_DATA_ONLY;
            if (listing->has_figure[figure] && (space == MEMORY_HOST || !holding_is_empty(*sum)))
                table_add_total(listing->table, column, cell_integer(sum->figures[figure]));
        }
    }
}

static void notes_add(Listing *listing) {
    const Profile *profile = listing->holders.profile;
    Table *table = listing->table;
    const HolderRow *leak = NULL;
    bool has_unattributed = false, is_interval = false;
    VEC_EACH (row, &listing->holders.rows.list) {
        has_unattributed |= row->node == NODE_NONE;
        if (row->node != NODE_NONE && row->identity &&
            row->own.figures[HELD_AT_END] > (leak ? leak->own.figures[HELD_AT_END] : 0))
            leak = row;
    }
    VEC_EACH (process, &profile->processes)
        is_interval |= process->series != 0;
    if (listing->left_out)
        table_add_note(table, "Rows left out by --filter, --min-share, --depth or --weight: %zu.",
                       listing->left_out);
    if (leak && is_by_name(listing) && listing->order != HELD_AT_END)
        table_add_note(table, "'%.200s' holds the most at the end%s; --sort at_end ranks leaks.",
                       row_name(listing, leak),
                       profile->is_stacks ? "" : " of any scope or operator");
    if (has_unattributed)
        table_add_note(table, "[unattributed] is memory %s.",
                       is_interval ? "from before these intervals; the other rows are changes"
                       : profile->is_stacks ? "that was reported without a stack"
                                            : "that was reported without an address");
    if (profile->processes.count > 1 && listing->has_figure[HELD_AT_PEAK])
        table_add_note(table, "Each process counts at its own peak.");
    if (!is_by_name(listing) || listing->options->samples == SAMPLES_HEAP)
        return;
    if (profile->is_stacks)
        table_add_note(table, "--samples heap --view tree shows the whole stacks.");
    else if (profile->stacks[STACKS_HEAP])
        table_add_note(table, "--samples heap shows the functions that allocated.");
}

static bool listing_finish(Listing *listing, NameId subject, Error *error) {
    const Profile *profile = listing->holders.profile;
    Table *table = listing->table;
    /* The levels are whole processes', so they say nothing about some of their threads. */
    bool whole = is_by_name(listing) && !listing->options->thread;
    if (whole &&
        !(unattributed_add(listing, MEMORY_HOST) && unattributed_add(listing, MEMORY_DEVICE)))
        return error_memory(error);
    columns_choose(listing);
    if (!rows_add(listing))
        return error_memory(error);
    ReportOptions rest = {.sort = listing->options->sort, .limit = listing->options->limit};
    if (rest.sort && listing->grouping == HOLDERS_BY_PATH) {
        table->misused = !sort_means(rest.sort, &holding_columns[listing->order]);
        if (table->misused)
            return error_set(error,
                             "--sort '%.100s': this tree sorts by at_peak, at_end, allocated "
                             "or allocations",
                             rest.sort);
        rest.sort = NULL;
    }
    totals_add(listing);
    if (subject != NAME_NONE)
        table_add_note(
            table,
            listing->grouping == HOLDERS_BY_CALLER
                ? "Each row has what '%.200s' and its callees hold when called from there."
                : "Each row has what it and its callees hold when called from '%.200s'.",
            profile_text(profile, subject));
    notes_add(listing);
    return table_arrange(table, &rest, error);
}

bool view_allocations(const Profile *profile, const ReportOptions *options, Table *table,
                      Error *error) {
    static const char *const view_names[] = {[HOLDERS_BY_LINE] = "lines",
                                             [HOLDERS_BY_PATH] = "tree",
                                             [HOLDERS_BY_CALLER] = "callers",
                                             [HOLDERS_BY_CALLEE] = "callees"};
    Listing listing = {
        .options = options, .table = table, .order = allocations_weight(profile, options)};
    for (HolderGrouping grouping = HOLDERS_BY_LINE; grouping < COUNT_OF(view_names); grouping++)
        if (strcmp(table->view, view_names[grouping]) == 0)
            listing.grouping = grouping;
    NameId subject = NAME_NONE;
    if (listing.grouping >= HOLDERS_BY_CALLER &&
        (subject = view_find_subject(profile, options->name, error)) == NAME_NONE)
        return false;
    HoldingNames names = holding_names(profile);
    for (int figure = 0; figure < HELD_FIGURES; figure++)
        listing.has_figure[figure] = names.ids[MEMORY_HOST][figure] != NAME_NONE ||
                                     names.ids[MEMORY_DEVICE][figure] != NAME_NONE;
    bool ok = holders_build(&listing.holders, profile, listing.grouping, subject)
                  ? listing_finish(&listing, subject, error)
                  : error_memory(error);
    holders_free(&listing.holders);
    return ok;
}
