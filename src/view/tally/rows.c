/* Choosing and ordering a tally's entries, and making rows of those that are shown. */
#include <string.h>

#include "base/pattern.h"
#include "view/analysis/flop_columns.h"
#include "view/arrange.h"
#include "view/tally/columns.h"
#include "view/tally/counters.h"
#include "view/tally/footer.h"

typedef struct Ranked {
    int64_t value;
    EntryId id;
} Ranked;

/* Siblings that are still to be shown. */
typedef struct Range {
    uint32_t next, end;
} Range;

typedef struct Listing {
    Tally *tally;
    Table *table;
    EntryColumns columns;
    const EntryColumn *sort; /* NULL keeps the entries' order */
    size_t depth_column;
    Ranked *ranked;   /* the entries that pass the filters, grouped by parent */
    uint32_t *starts; /* where each group starts; see group_of */
    size_t count;
} Listing;

static size_t group_of(EntryId parent) {
    return parent == ENTRY_NONE ? 0 : (size_t)parent + 1;
}

static Range group_range(const Listing *listing, EntryId parent) {
    if (parent != ENTRY_NONE && !listing->tally->nested)
        return (Range){0, 0};
    return (Range){listing->starts[group_of(parent)], listing->starts[group_of(parent) + 1]};
}

/* Ties go by text, never by id, so that the order of a merge does not show. */
static int tie_compare(const Tally *tally, const TallyEntry *a, const TallyEntry *b) {
    const Profile *profile = tally->profile;
    int order = strcmp(tally_name(tally, a), tally_name(tally, b));
    if (!order)
        order = COMPARE(a->key.kind, b->key.kind);
    if (!order)
        order = strcmp(profile_text(profile, a->key.shapes), profile_text(profile, b->key.shapes));
    if (!order)
        order = strcmp(names_text(&tally->stacks, a->key.stack),
                       names_text(&tally->stacks, b->key.stack));
    if (!order)
        order = strcmp(profile_text(profile, a->origin), profile_text(profile, b->origin));
    return order ? order : COMPARE(b->total_ns, a->total_ns);
}

/* An absent text comes last. */
static int text_compare(Cell a, Cell b) {
    return a.present && b.present ? strcmp(a.text, b.text) : COMPARE(b.present, a.present);
}

static int ranked_compare(const void *left, const void *right, void *context) {
    const Ranked *a = left, *b = right;
    if (a->value != b->value)
        return COMPARE(b->value, a->value);
    const Listing *listing = context;
    const Tally *tally = listing->tally;
    const EntryColumn *sort = listing->sort;
    const TallyEntry *first = &tally->entries.items[a->id], *second = &tally->entries.items[b->id];
    int order = 0;
    if (sort && sort->column.type == COLUMN_TEXT)
        order = text_compare(sort->read(tally, first, 0), sort->read(tally, second, 0));
    if (!order && !tally->first_seen)
        order = tie_compare(tally, first, second);
    return order ? order : COMPARE(a->id, b->id);
}

/* Puts the range's first `wanted` in order. The rest is overwritten, and mostly never sorted. */
static Range order_range(Listing *listing, Range range, size_t wanted) {
    Ranked *items = listing->ranked + range.next;
    size_t count = range.end - range.next, kept = 0;
    bool has_bar = false;
    wanted = min_u64(wanted, count);
    for (size_t at = 0; wanted && at < count; at++) {
        if (has_bar && ranked_compare(&items[at], &items[wanted - 1], listing) > 0)
            continue;
        items[kept++] = items[at];
        if (kept == 2 * wanted) {
            qsort_r(items, kept, sizeof *items, ranked_compare, listing);
            kept = wanted;
            has_bar = true;
        }
    }
    qsort_r(items, kept, sizeof *items, ranked_compare, listing);
    return (Range){range.next, range.next + (uint32_t)wanted};
}

/* Marks the entries that pass --filter and --min-share, and those above them. */
static void mark_passing(Listing *listing, bool *passes) {
    const Tally *tally = listing->tally;
    const ReportOptions *options = &tally->options;
    for (size_t id = tally->entries.count; id-- > 0;) {
        const TallyEntry *entry = &tally->entries.items[id];
        bool large =
            !options->min_share ||
            reaches_share(entry->total_ns, tally_cpu_whole_ns(tally), options->min_share) ||
            reaches_share(entry->device_total_ns, tally->device_ns, options->min_share);
        passes[id] |= large && (!options->filter ||
                                pattern_occurs(options->filter, tally_name(tally, entry)));
        if (passes[id] && entry->key.parent != ENTRY_NONE)
            passes[entry->key.parent] = true;
    }
}

static bool mark_shallow(const Tally *tally, bool *passes) {
    uint32_t *depths = calloc(tally->entries.count + 1, sizeof *depths);
    for (size_t id = 0; depths && id < tally->entries.count; id++) {
        EntryId parent = tally->entries.items[id].key.parent;
        depths[id] = parent == ENTRY_NONE ? 0 : depths[parent] + 1;
        passes[id] &= depths[id] < tally->options.depth;
    }
    bool ok = depths != NULL;
    free(depths);
    return ok;
}

/* A counting sort by parent. Filling each group moves its start from the slot after to its own. */
static void group_entries(Listing *listing, const bool *passes, size_t groups) {
    const Tally *tally = listing->tally;
    const EntryColumn *sort = listing->sort;
    for (size_t id = 0; id < tally->entries.count; id++)
        listing->starts[group_of(tally->entries.items[id].key.parent) + 2] += passes[id];
    for (size_t group = 0; group < groups; group++)
        listing->starts[group + 2] += listing->starts[group + 1];
    for (size_t id = 0; id < tally->entries.count; id++) {
        const TallyEntry *entry = &tally->entries.items[id];
        if (!passes[id])
            continue;
        int64_t value =
            sort && sort->column.type != COLUMN_TEXT
                ? sort_value(sort->column.type, sort->read(tally, entry, sort->argument))
                : 0;
        listing->ranked[listing->starts[group_of(entry->key.parent) + 1]++] =
            (Ranked){value, (EntryId)id};
        listing->count++;
    }
}

static bool listing_prepare(Listing *listing) {
    const Tally *tally = listing->tally;
    size_t count = tally->entries.count, groups = tally->nested ? count + 1 : 1;
    bool *passes = calloc(count + 1, sizeof *passes);
    listing->ranked = calloc(count + 1, sizeof *listing->ranked);
    listing->starts = calloc(groups + 2, sizeof *listing->starts);
    bool ok = passes && listing->ranked && listing->starts;
    if (ok) {
        mark_passing(listing, passes);
        ok = !tally->options.depth || mark_shallow(tally, passes);
        group_entries(listing, passes, groups);
    }
    free(passes);
    return ok;
}

static const Timing *timing_copy(Table *table, const Timing *timing) {
    const Histogram *from = timing->histogram;
    size_t size_bytes = from ? sizeof *from + from->count * sizeof *from->buckets : 0;
    Timing *copy = arena_alloc(&table->arena, sizeof *copy + size_bytes);
    table->failed |= !copy;
    if (copy) {
        *copy = *timing;
        copy->histogram = from ? memcpy(copy + 1, from, size_bytes) : NULL;
    }
    return copy;
}

/* An async span or a mark needs telling apart only where a scope has its name. */
static const char *entry_tag(const Tally *tally, const TallyEntry *entry) {
    if (entry->open_calls)
        return " (open)";
    if (entry->key.kind != ENTRY_ASYNC && entry->key.kind != ENTRY_MARK)
        return NULL;
    EntryKey scope = entry->key;
    scope.kind = ENTRY_SCOPE;
    if (tally_find(tally, scope) == ENTRY_NONE)
        return NULL;
    return entry->key.kind == ENTRY_ASYNC ? " (async)" : " (mark)";
}

static void add_row(Listing *listing, const TallyEntry *entry, size_t depth, Remarks *remarks) {
    Table *table = listing->table;
    Row *row = table_add_row(table);
    if (!row)
        return;
    row->depth = (uint32_t)depth;
    row->tag = entry_tag(listing->tally, entry);
    if (listing->tally->options.keep_timings && entry->detail && entry->detail->timing.count)
        row->timing = timing_copy(table, &entry->detail->timing);
    for (size_t at = 0; at < listing->columns.count; at++) {
        const EntryColumn *column = &listing->columns.items[at];
        row->cells[at] = column->read(listing->tally, entry, column->argument);
        if (column->column.type == COLUMN_TEXT && row->cells[at].present &&
            (column->column.flags & COLUMN_PATH || entry->key.stack ||
             entry->key.kind >= ENTRY_THREAD))
            row->cells[at].text =
                table_text(table, "%s", row->cells[at].text); /* the tally's own */
        if (at == listing->depth_column)
            row->cells[at] = cell_integer((int64_t)depth);
    }
    remarks_notice(remarks, listing->tally, entry);
}

/* The most children that each top row may show, so that all top rows fit in the limit. */
static size_t children_share(const Listing *listing, Range top, size_t limit) {
    size_t low = 0, high = limit;
    while (low < high) {
        size_t share = high - (high - low) / 2, rows = top.end - top.next;
        for (uint32_t at = top.next; at < top.end; at++) {
            Range children = group_range(listing, listing->ranked[at].id);
            rows += min_u64(children.end - children.next, share);
        }
        if (rows <= limit)
            low = share;
        else
            high = share - 1;
    }
    return low;
}

static void add_rows(Listing *listing, Remarks *remarks) {
    const Tally *tally = listing->tally;
    Table *table = listing->table;
    size_t limit =
        min_u64(tally->options.limit ? tally->options.limit : UINT64_MAX, listing->count);
    Range top = order_range(listing, group_range(listing, ENTRY_NONE), limit);
    size_t share = tally->share_limit ? children_share(listing, top, limit) : limit;
    VEC(Range) path = {0};
    table->failed |= !vec_push(&path, top);
    while (!table->failed && path.count && table->rows.count < limit) {
        Range *range = &path.items[path.count - 1];
        if (range->next == range->end) {
            path.count--;
            continue;
        }
        EntryId id = listing->ranked[range->next++].id;
        add_row(listing, &tally->entries.items[id], path.count - 1, remarks);
        size_t wanted = min_u64(share, limit - table->rows.count);
        Range children = order_range(listing, group_range(listing, id), wanted);
        table->failed |= !vec_push(&path, children);
    }
    vec_free(&path);
    table->hidden_rows += listing->count - table->rows.count;
}

/* By total, the first rows of samples would always be _start, main and their like. */
static const char *default_sort(const Tally *tally) {
    if (tally->only_work)
        return "self_device_ns";
    bool by_name = tally->frames && (!tally->nested || tally->labels) && !tally->of_one_name;
    return by_name ? "self_cpu_ns" : "cpu_total_ns";
}

static void origins_choose(Tally *tally) {
    frames_keep_costliest(tally->frames, tally->profile);
    VEC_EACH (line, &tally->frames->times)
        tally->entries.items[line->entry].origin = line->origin;
}

bool tally_to_table(Tally *tally, Table *table, Error *error) {
    Listing listing = {.tally = tally, .table = table};
    const char *word = tally->options.sort;
    if (!word && !tally->first_seen)
        word = default_sort(tally);
    table->failed |= tally->failed;
    if (tally->frames)
        origins_choose(tally);
    columns_choose(tally, table, &listing.columns);
    CounterColumns counters = {0};
    counter_columns_add(&counters, tally, table, &listing.columns);
    /* A trace with counters has no device time to order its kernels by. */
    if (!tally->options.sort && tally->only_work && !tally->device_ns && counters.count > 1)
        word = listing.columns.items[counters.first + 1].column.key;
    size_t sort = word && !table->failed ? sort_column(table, word, error) : SIZE_MAX;
    if (!table->failed && !table->misused) {
        listing.sort = sort == SIZE_MAX ? NULL : &listing.columns.items[sort];
        listing.depth_column = table_find_column(table, "depth");
        table->failed = !listing_prepare(&listing);
    }
    if (!table->failed && !table->misused) {
        Remarks remarks = {.left_out = tally->entries.count - listing.count};
        add_rows(&listing, &remarks);
        footer_add(table, tally, &remarks);
        flop_columns_footer(tally, table);
        counter_columns_footer(&counters, tally, table, &listing.columns);
    }
    counter_columns_free(&counters);
    vec_free(&listing.columns);
    free(listing.ranked);
    free(listing.starts);
    tally_free(tally);
    return !table->misused;
}
