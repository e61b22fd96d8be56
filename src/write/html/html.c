/* --format html: which views of a profile go into the page, and with which options. */
#include "write/html/html.h"

#include <string.h>

#include "base/decimal.h"

/* These views have a row for each name in each thread or process, so they can be far larger than
 * the tree. */
enum { SPLIT_ROWS_MAX = 10000 };

typedef struct Tab {
    const char *view;
    bool wanted;
    uint64_t limit; /* 0 for every row */
} Tab;

typedef struct Page {
    const Report *report;
    FILE *out;
    Names texts;
} Page;

static bool has_device_work(const Profile *profile) {
    VEC_EACH (node, &profile->nodes)
        if (kind_is_device_work(node->key.kind))
            return true;
    return false;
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
    if (view_find(tab->view, &unused)->flags & VIEW_NEEDS_EVENTS) { /* its rows are not scopes */
        options.filter = NULL;
        options.limit = 0;
    } else if (!options.limit_given) {
        options.limit = tab->limit;
    }
    return options;
}

/* A view that nobody asked for may refuse the options. The page then says why its tab is missing.
 */
static bool put_tab(Page *page, const Tab *tab, bool asked, Error *error) {
    ReportOptions options = tab_options(page->report, tab, asked);
    Table table = {0};
    bool ok = view_build(page->report->profile, &options, &table, error);
    if (ok) {
        ok = html_put_table(page->out, &table, &options, &page->texts) || error_memory(error);
    } else if (!asked && !table.failed) {
        html_block_open(page->out, "refusal", tab->view);
        html_put_string(&(JsonWriter){.out = page->out}, NULL, error->message);
        html_block_close(page->out);
        ok = true;
    }
    table_free(&table);
    return ok;
}

static bool put_profile(Page *page, Error *error) {
    const Profile *profile = page->report->profile;
    const char *asked = page->report->options->view;
    const Tab tabs[] = {
        {"ops", true, 0},
        {"tree", true, 0},
        {"kernels", has_device_work(profile), 0},
        {"threads", profile->threads.count > 1, SPLIT_ROWS_MAX},
        {"processes", profile->processes.count > 1, SPLIT_ROWS_MAX},
        {"ranks", profile->processes.count > 1, 0},
        {"steps", profile->timeline.steps.count > 0, 0},
        {"gpu", profile->timeline.work.count > 0, 0},
    };
    bool asked_is_written = false;
    for (const Tab *tab = tabs; tab < tabs + COUNT_OF(tabs) && !ferror(page->out); tab++) {
        bool is_asked = strcmp(tab->view, asked) == 0;
        asked_is_written |= is_asked;
        if ((tab->wanted || is_asked) && !put_tab(page, tab, is_asked, error))
            return false;
    }
    if (!asked_is_written && !put_tab(page, &(Tab){asked, true, 0}, true, error))
        return false;
    return html_put_strip(page->out, profile) || error_memory(error);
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
    json_put_bool(&json, "lacksEvents", !profile->timeline.kept);
    json_put_bool(&json, "pruned",
                  options->filter || options->limit || options->depth || options->min_share);
    json_begin_array(&json, "warnings");
    VEC_EACH (warning, &report->table.warnings) {
        json_begin_object(&json, NULL);
        json_put_string(&json, "count", decimal_fixed(warning->count, 0, "").text);
        html_put_string(&json, "code", warning->code);
        html_put_string(&json, "message", warning->message);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    html_block_close(out);
}

bool write_html(const Report *report, FILE *out, Error *error) {
    if (!report->profile)
        return error_set(error, "the html format is for profiles, not for this table");
    Page page = {.report = report, .out = out};
    fputs((const char *)html_page_head, out);
    put_overview(out, report);
    bool ok =
        put_profile(&page, error) && (html_put_texts(out, &page.texts) || error_memory(error));
    if (ok)
        fputs((const char *)html_page_tail, out);
    names_free(&page.texts);
    return ok;
}
