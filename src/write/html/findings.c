/* What `scopetab explain` says, and the roofline, as data for the HTML page. */
#include "analyse/findings/phrase.h"
#include "view/analysis/flop_cells.h"
#include "write/explain.h"
#include "write/html/html.h"

static void put_typical_step(JsonWriter *json, const Explanation *explanation) {
    json_begin_object(json, "typical");
    json_put_string(json, "time", phrase_time(explanation->typical_ns).text);
    json_put_integer(json, "steps", explanation->steps);
    json_begin_array(json, "parts");
    for (int part = 0; part < PARTS; part++) {
        int64_t part_ns = explanation->typical.ns[part];
        if (!part_ns)
            continue;
        json_begin_object(json, NULL);
        json_put_string(json, "key", part_names[part].key);
        json_put_string(json, "heading", part_names[part].heading);
        json_put_integer(json, "ns", part_ns);
        json_put_string(json, "time", phrase_time(part_ns).text);
        json_put_string(json, "share", phrase_share(part_ns, explanation->typical_ns).text);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void put_explanation(FILE *out, const Explanation *explanation) {
    html_block_open(out, "report", "explanation");
    JsonWriter json = {.out = out};
    json_begin_object(&json, NULL);
    if (explanation->typical_ns)
        put_typical_step(&json, explanation);
    json_begin_array(&json, "findings");
    for (size_t at = 0; at < explanation->count; at++) {
        const Finding *finding = &explanation->findings[at];
        json_begin_object(&json, NULL);
        json_put_string(&json, "code", finding->code);
        json_put_string(&json, "atStake", phrase_time(finding->at_stake_ns).text);
        json_put_string(&json, "whole", phrase_time(finding->whole_ns).text);
        html_put_string(&json, "message", finding->message);
        html_put_string(&json, "evidence", finding->evidence);
        html_put_string(&json, "advice", finding->advice);
        html_put_string(&json, "options", finding->options);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "notes");
    VEC_EACH (note, &explanation->notes)
        html_put_string(&json, NULL, *note);
    json_end_array(&json);
    json_end_object(&json);
    html_block_close(out);
}

void html_put_findings(HtmlPage *page, const Profile *profile, const ReportOptions *options) {
    ReportOptions applied = html_options_applied(*options);
    ExplainReport report = {.options = &applied};
    Error error;
    if (explain_add(&report, profile, &error) && explain_finish(&report, &error))
        put_explanation(page->out, &report.explanation);
    else
        html_put_refusal(page, "explain", &report.table, &error);
    explain_free(&report);
}

enum { NAME, SHAPES, TYPE, CALLS, TIME, FLOPS };

static void roofline_fill(Table *table, const RooflinePoints *points, const Flops *flops,
                          const Profile *profile) {
    const Column columns[FLOPS] = {
        [NAME] = {"name", "Name", COLUMN_TEXT, 0},
        [SHAPES] = {"shapes", "Input Shapes", COLUMN_TEXT, 0},
        [TYPE] = {"type", "Type", COLUMN_TEXT, 0},
        [CALLS] = {"calls", "# of Calls", COLUMN_COUNT, 0},
        [TIME] = {"time_ns", flops->on_device ? "CUDA total" : "CPU total", COLUMN_TIME, 0},
    };
    for (int at = 0; at < FLOPS + FLOP_FIGURES; at++)
        table_add_column(table, at < FLOPS ? columns[at] : flop_columns[at - FLOPS]);
    VEC_EACH (point, points) {
        Row *row = table_add_row(table);
        if (!row)
            return;
        row->cells[NAME] = cell_text(profile_text(profile, point->name));
        row->cells[SHAPES] = cell_text(profile_text(profile, point->shapes));
        row->cells[TYPE] = cell_text(number_type_name(point->type));
        row->cells[CALLS] = cell_integer((int64_t)min_u64(point->calls, INT64_MAX));
        row->cells[TIME] = cell_integer(point->time_ns);
        for (int figure = 0; figure < FLOP_FIGURES; figure++)
            row->cells[FLOPS + figure] =
                flop_cell((FlopFigure)figure, &point->arithmetic, point->time_ns);
    }
    flop_footer_add(table, flops, profile);
}

/* The bandwidth, and the peak of each type of number that a point has. */
static void put_roofs(FILE *out, const RooflinePoints *points, const Peaks *peaks) {
    bool used[NUMBER_TYPES] = {false};
    VEC_EACH (point, points)
        used[point->type] = true;
    html_block_open(out, "report", "roofs");
    JsonWriter json = {.out = out};
    json_begin_object(&json, NULL);
    html_put_string(&json, "device", peaks->name ? peaks->name : "");
    json_put_string(&json, "gigabytes", decimal_real(peaks->gigabytes_per_second, 'g', 6).text);
    json_begin_object(&json, "teraflops");
    for (int type = 0; type < NUMBER_TYPES; type++)
        if (used[type] && peaks->teraflops[type] > 0)
            json_put_string(&json, number_type_name((NumberType)type),
                            decimal_real(peaks->teraflops[type], 'g', 6).text);
    json_end_object(&json);
    json_end_object(&json);
    html_block_close(out);
}

void html_put_roofline(HtmlPage *page, const Profile *profile, const ReportOptions *options) {
    Flops flops;
    RooflinePoints points = {0};
    Table table = {.view = "roofline"};
    table.failed =
        !flops_build(&flops, profile, options->peak) || !roofline_points(&points, &flops, profile);
    if (!table.failed && points.count) {
        roofline_fill(&table, &points, &flops, profile);
        html_put_table(page, &table, &(ReportOptions){.time_unit = options->time_unit});
        put_roofs(page->out, &points, &flops.peaks);
    }
    page->failed |= table.failed;
    table_free(&table);
    vec_free(&points);
    flops_free(&flops);
}
