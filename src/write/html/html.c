/* --format html: which views of a profile go into the page, and with which options. */
#include "write/html/html.h"

#include <string.h>

#include "model/stacks.h"
#include "view/analysis/allocations.h"
#include "view/samples.h"
#include "view/window.h"

/* These views have a row for each name in each thread or process, so they can be far larger than
 * the tree. */
enum { SPLIT_ROWS_MAX = 10000 };

typedef struct Tab {
    const char *view;
    bool wanted;
    uint64_t limit; /* 0 for every row */
} Tab;

static bool has_device_work(const Profile *profile) {
    VEC_EACH (node, &profile->nodes)
        if (kind_is_device_work(node->key.kind))
            return true;
    return false;
}

static bool has_modules(const Profile *profile) {
    VEC_EACH (node, &profile->nodes)
        if (node->key.kind == NODE_PYTHON && node->key.origin != NAME_EMPTY)
            return !profile->is_stacks;
    return false;
}

static bool has_source_lines(const Profile *stacks) {
    Arena arena = {0};
    bool found = false;
    for (size_t id = 0; stacks->is_stacks && !found && id < stacks->nodes.count; id++)
        found = stacks_frame_of(stacks, stacks->nodes.items[id].key, &arena).line != 0;
    arena_free(&arena);
    return found;
}

static bool has_timings(const Profile *profile) {
    VEC_EACH (node, &profile->nodes)
        if (node->timing.count)
            return true;
    return false;
}

/* A page can scroll sideways, so it has every column that the profile can fill. */
static ReportOptions tab_options(const Report *report, const Tab *tab, bool asked) {
    ReportOptions options = *report->options;
    options.keep_timings = options.work_in_tree = true;
    if (report->profile->has_memory)
        options.columns |= COLUMNS_MEMORY;
    if (has_timings(report->profile)) {
        options.columns |= COLUMNS_STATISTICS;
        if (!options.percentile_count) {
            options.percentiles[options.percentile_count++] = 500000;
            options.percentiles[options.percentile_count++] = 990000;
        }
    }
    if (asked)
        return options;
    Error unused;
    options.view = tab->view;
    options.sort = options.name = NULL;
    if (allocations_are_shown(report->profile, report->options))
        options.samples = SAMPLES_HEAP;
    if (strcmp(tab->view, "modules") == 0)
        options.columns |= COLUMNS_FLOPS;
    if (view_find(tab->view, &unused)->flags & VIEW_NEEDS_EVENTS) { /* its rows are not scopes */
        options.filter = NULL;
        options.limit = 0;
    } else if (!options.limit_given) {
        options.limit = tab->limit;
    }
    return options;
}

void html_put_refusal(HtmlPage *page, const char *name, const Table *table, const Error *error) {
    page->failed |= table->failed;
    html_block_open(page->out, "refusal", name);
    html_put_string(&(JsonWriter){.out = page->out}, NULL, error->message);
    html_block_close(page->out);
}

/* For a table that is not simply a view of the report's own profile. */
static void put_other_report(HtmlPage *page, const char *name, const Profile *profile,
                             const ReportOptions *options) {
    Report report;
    Error error;
    if (report_build(&report, profile, options, &error)) {
        report.table.view = name;
        html_put_table(page, &report.table, options);
    } else {
        html_put_refusal(page, name, &report.table, &error);
    }
    report_free(&report);
}

static bool put_tab(HtmlPage *page, const Report *report, const Tab *tab, bool asked,
                    Error *error) {
    ReportOptions options = tab_options(report, tab, asked);
    if (!asked && (view_find(tab->view, error)->flags & VIEW_NEEDS_EVENTS)) {
        /* Such a report leaves out the time whose events --keep-last has let go. */
        options = html_options_applied(options);
        put_other_report(page, tab->view, report->profile, &options);
        return true;
    }
    Table table = {0};
    bool ok = view_build(report->profile, &options, &table, error);
    if (ok)
        html_put_table(page, &table, &options);
    else if (!asked)
        html_put_refusal(page, tab->view, &table, error);
    table_free(&table);
    return ok || !asked;
}

static bool put_tabs(HtmlPage *page, const Report *report, Error *error) {
    const Profile *profile = report->profile;
    const char *asked = report->options->view;
    const Tab tabs[] = {
        {"ops", strcmp(asked, "allocations") != 0, 0},
        {"tree", true, 0},
        {"lines", has_source_lines(profile), SPLIT_ROWS_MAX},
        {"kernels", has_device_work(profile), 0},
        {"modules", has_modules(profile), 0},
        {"threads", profile->threads.count > 1, SPLIT_ROWS_MAX},
        {"processes", profile->processes.count > 1, SPLIT_ROWS_MAX},
        {"ranks", profile->processes.count > 1, 0},
        {"steps", profile->timeline.steps.count > 0, 0},
        {"gpu", profile->timeline.work.count > 0, 0},
    };
    bool asked_is_written = false, of_heap = allocations_are_shown(profile, report->options);
    for (const Tab *tab = tabs; tab < tabs + COUNT_OF(tabs) && !ferror(page->out); tab++) {
        bool is_asked = strcmp(tab->view, asked) == 0;
        asked_is_written |= is_asked;
        bool suits = !of_heap || (view_find(tab->view, error)->flags & VIEW_SHOWS_HEAP);
        if (((tab->wanted && suits) || is_asked) && !put_tab(page, report, tab, is_asked, error))
            return false;
    }
    return asked_is_written || put_tab(page, report, &(Tab){asked, true, 0}, true, error);
}

/* The stacks of `whole` that the other tabs are not about. A tree only feeds a flame graph. */
static void put_stacks(HtmlPage *page, const Report *report, const Profile *whole) {
    static const struct {
        const char *name, *view;
        StacksKind kind;
        SamplesChoice samples;
    } tables[] = {
        {"functions", "ops", STACKS_CPU, SAMPLES_CPU},
        {"functions-tree", "tree", STACKS_CPU, SAMPLES_CPU},
        {"waits", "ops", STACKS_WAIT, SAMPLES_WAIT},
        {"waits-tree", "tree", STACKS_WAIT, SAMPLES_WAIT},
        {"allocations", "allocations", STACKS_HEAP, SAMPLES_UNASKED},
        {"allocations-tree", "tree", STACKS_HEAP, SAMPLES_HEAP},
    };
    const ReportOptions *given = report->options;
    for (size_t at = 0; at < COUNT_OF(tables); at++) {
        StacksKind kind = tables[at].kind;
        bool exists = profile_has_rows(whole->stacks[kind]) ||
                      (kind == STACKS_HEAP && profile_has_holdings(whole, true));
        bool is_shown = kind == STACKS_HEAP
                            ? allocations_are_shown(report->profile, given)
                            : report->profile->is_stacks && report->profile->stacks_kind == kind;
        if (!exists || is_shown)
            continue;
        ReportOptions options = {.view = tables[at].view,
                                 .format = given->format,
                                 .samples = tables[at].samples,
                                 .filter = given->filter,
                                 .thread = report->sampled ? given->thread : NULL,
                                 .limit = given->limit,
                                 .depth = given->depth,
                                 .min_share = given->min_share,
                                 .percent_of_wall = given->percent_of_wall,
                                 .time_unit = given->time_unit};
        put_other_report(page, tables[at].name, whole, &options);
    }
}

/* Like any view of events, they cover only the time whose events --keep-last has kept. */
static void put_event_charts(HtmlPage *page, const Report *report) {
    ReportOptions options = html_options_applied(*report->options);
    options.view = "steps";
    Report kept = {.options = &options, .profile = report->profile};
    Error error;
    if (!report->profile->timeline.kept)
        return;
    if (report_narrow(&kept, &error)) {
        html_put_strip(page, kept.profile, &options);
        html_put_memory(page, kept.profile);
        html_put_timeline(page, kept.profile, &options);
    } else {
        html_put_refusal(page, "timeline", &kept.table, &error);
    }
    report_free(&kept);
}

static void put_overview(FILE *out, const Report *report) {
    const ReportOptions *options = report->options;
    const Profile *profile = report->profile;
    size_t processes = profile->processes.count;
    html_block_open(out, "report", "overview");
    JsonWriter json = {.out = out};
    json_begin_object(&json, NULL);
    json_put_string(&json, "view", report->table.view);
    json_put_integer(&json, "processes", processes);
    html_put_string(&json, "program",
                    processes ? profile_text(profile, profile->processes.items[0].name) : "");
    json_put_bool(&json, "deviceFirst", options->weigh_device);
    json_put_bool(&json, "percentOfWall", options->percent_of_wall);
    json_put_bool(&json, "ofSamples", profile->is_stacks);
    json_put_bool(&json, "ofWaits", profile->is_stacks && profile->stacks_kind == STACKS_WAIT);
    json_put_bool(&json, "lacksEvents", !profile->timeline.kept && !profile->is_stacks);
    json_put_bool(&json, "latestOnly", window_kept_from_ns(profile) != 0);
    json_put_bool(&json, "pruned",
                  options->filter || options->limit || options->depth || options->min_share);
    html_put_warnings(&json, &report->table);
    json_end_object(&json);
    html_block_close(out);
}

bool write_html(const Report *report, FILE *out, Error *error) {
    if (!report->profile)
        return error_set(error, "the html format is for profiles, not for this table");
    const Profile *profile = report->profile, *whole = report->sampled ? report->sampled : profile;
    HtmlPage page = {.out = out};
    fputs((const char *)html_page_head, out);
    put_overview(out, report);
    bool ok = put_tabs(&page, report, error);
    if (ok && !ferror(out)) {
        put_stacks(&page, report, whole);
        html_put_findings(&page, whole, report->options);
        html_put_roofline(&page, profile, report->options);
        put_event_charts(&page, report);
    }
    return html_finish(&page, html_page_tail, ok, error);
}
