/* The data of a comparison's HTML page. write/html/page/diff.js draws it. */
#include "request/diff_page.h"

#include "request/diff.h"
#include "view/diff/paths.h"
#include "write/html/html.h"

/* The page before and after the data, which write/html/part.cmake builds. */
extern const unsigned char html_diff_head[], html_diff_tail[];

static void put_overview(FILE *out, const Report *report, const DiffRequest *request) {
    const Comparison *comparison = &request->comparison;
    html_block_open(out, "report", "overview");
    JsonWriter json = {.out = out};
    json_begin_object(&json, NULL);
    json_put_bool(&json, "ofWaits", report->options->samples == SAMPLES_WAIT);
    json_put_bool(&json, "onCpu",
                  diff_cpu_figure(comparison, report->options) == FIGURE_SELF_ON_CPU);
    html_put_warnings(&json, &report->table);
    json_end_object(&json);
    html_block_close(out);
}

bool diff_write_page(const Report *report, FILE *out, Error *error) {
    const DiffRequest *request = report->context;
    HtmlPage page = {.out = out};
    Table paths = {0};
    diff_paths_build(request->paths.notes ? &request->paths : &request->comparison, report->options,
                     &request->gate, &paths);
    page.failed = paths.failed;
    if (!page.failed) {
        fputs((const char *)html_diff_head, out);
        put_overview(out, report, request);
        html_put_table(&page, &report->table, report->options);
        html_put_table(&page, &paths, &(ReportOptions){.time_unit = report->options->time_unit});
    }
    table_free(&paths);
    return html_finish(&page, html_diff_tail, true, error);
}
