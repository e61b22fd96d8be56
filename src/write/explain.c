/* An explanation on one screen, or as one JSON object. */
#include "write/explain.h"

#include <inttypes.h>
#include <string.h>

#include "analyse/findings/phrase.h"
#include "base/os/terminal.h"
#include "write/cell.h"
#include "write/escape.h"
#include "write/json.h"
#include "write/prose.h"
#include "write/shorten.h"

enum { LINE_CELLS = 100, NARROWEST_CELLS = 40, BAR_CELLS = 40 };

bool explain_resolve(ReportOptions *options, Error *error) {
    if (options->format && option_choice(options->format, "table|json", error) < 0)
        return error_set(error, "--format '%.100s': %s", options->format, error->message);
    return report_resolve(options, error);
}

/* Warnings of one code add up, as in a merge. Their texts must outlive the profile. */
static void warnings_keep(Table *table, const Profile *profile) {
    VEC_EACH (warning, &profile->warnings) {
        const char *code = profile_text(profile, warning->code);
        TableWarning *known = NULL;
        VEC_EACH (other, &table->warnings)
            known = strcmp(other->code, code) == 0 ? other : known;
        if (known) {
            known->count += warning->count;
            continue;
        }
        TableWarning copy = {table_text(table, "%s", code),
                             table_text(table, "%s", profile_text(profile, warning->message)),
                             warning->count};
        table->failed |= !vec_push(&table->warnings, copy);
    }
}

bool explain_add(ExplainReport *report, const Profile *profile, Error *error) {
    Facts *facts = &report->explanation.facts;
    facts->communication = report->options->communication;
    facts->peak = report->options->peak;
    /* As for any view of events, time whose events --keep-last has let go is left out. */
    ReportOptions options = *report->options;
    options.view = "steps";
    Report narrowed = {.options = &options, .profile = profile};
    bool ok = report_narrow(&narrowed, error);
    if (ok) {
        warnings_keep(&report->table, narrowed.profile);
        ok = (facts_add(facts, narrowed.profile) && !report->table.failed) || error_memory(error);
    }
    report_free(&narrowed);
    return ok;
}

bool explain_finish(ExplainReport *report, Error *error) {
    return explanation_finish(&report->explanation) || error_memory(error);
}

void explain_free(ExplainReport *report) {
    explanation_free(&report->explanation);
    table_free(&report->table);
}

/* Breaks lines between words, and indents the later ones as far as the label reaches. */
static void put_paragraph(FILE *out, const char *label, const char *text, size_t width) {
    Arena arena = {0};
    const char *visible = text_visible(&arena, text);
    size_t indent = strlen(label), column = indent;
    fputs(label, out);
    for (const char *at = visible ? visible : ""; *at; at += strspn(at, " ")) {
        const char *word = arena_text(&arena, at, strcspn(at, " "));
        if (!word)
            break;
        if (column > indent && column + 1 + text_cells(word) > width) {
            fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        fprintf(out, "%s%s", column > indent ? " " : "", word);
        column += (column > indent) + text_cells(word);
        at += strlen(word);
    }
    fputc('\n', out);
    arena_free(&arena);
}

static void put_split(FILE *out, const Explanation *explanation) {
    const Facts *facts = &explanation->facts;
    int64_t whole_ns = explanation->typical_ns;
    if (explanation->steps)
        fprintf(out, "A typical step takes %s, from %" PRId64 " step%s", phrase_time(whole_ns).text,
                explanation->steps, explanation->steps > 1 ? "s" : "");
    else
        fprintf(out, "There are no steps. The work takes %s", phrase_time(whole_ns).text);
    if (facts->ranks.ranks.count > 1)
        fprintf(out, " on each of %zu %s", facts->ranks.ranks.count,
                facts->ranks.ranks.items[0].by_pid ? "processes" : "ranks");
    fputs(".\n\n", out);
    if (explanation->typical.ns[PART_HOST] == whole_ns)
        return;
    for (int part = 0; part < PARTS; part++) {
        int64_t part_ns = explanation->typical.ns[part];
        if (!part_ns)
            continue;
        fprintf(out, "  %-13s %9s %4s", part_names[part].heading, phrase_time(part_ns).text,
                phrase_share(part_ns, whole_ns).text);
        for (int cell = 0; cell < divide_rounded((Int128)part_ns * BAR_CELLS, whole_ns); cell++)
            fputs(cell ? "#" : "  #", out);
        fputc('\n', out);
    }
    fputc('\n', out);
}

static void put_text(FILE *out, const ExplainReport *report, const char *inputs) {
    const Explanation *explanation = &report->explanation;
    size_t width = report->options->width_given ? report->options->width : terminal_width(out);
    width = width && width < LINE_CELLS ? max_u64(width, NARROWEST_CELLS) : LINE_CELLS;
    if (explanation->typical_ns)
        put_split(out, explanation);
    for (size_t at = 0; at < explanation->count; at++) {
        const Finding *finding = &explanation->findings[at];
        fprintf(out, "%s%zu. %s: %s of %s at stake\n", at ? "\n" : "", at + 1, finding->code,
                phrase_time(finding->at_stake_ns).text, phrase_time(finding->whole_ns).text);
        put_paragraph(out, "   ", finding->message, width);
        put_paragraph(out, "   ", finding->evidence, width);
        put_paragraph(out, "   Try:  ", finding->advice, width);
        fputs("   More: scopetab report ", out);
        put_visible(out, inputs);
        fprintf(out, " %s\n", finding->options);
    }
    if (!explanation->count)
        fputs("No finding: no known cause takes a large share of the time.\n", out);
    VEC_EACH (note, &explanation->notes) {
        fputs(note == explanation->notes.items ? "\n" : "", out);
        put_paragraph(out, "", *note, width);
    }
}

static void put_json_finding(JsonWriter *json, const Finding *finding, const char *inputs) {
    Arena arena = {0};
    const char *command = arena_printf(&arena, "scopetab report %s %s", inputs, finding->options);
    Cell share = cell_percent(finding->at_stake_ns, finding->whole_ns);
    json_break_line(json, 2);
    json_begin_object(json, NULL);
    json_put_string(json, "code", finding->code);
    json_put_integer(json, "at_stake_ns", finding->at_stake_ns);
    json_put_raw(json, "at_stake_percent", cell_for_programs(COLUMN_PERCENT, share).text);
    if (finding->rank != RANK_NONE)
        json_put_integer(json, "rank", finding->rank);
    json_put_string(json, "message", finding->message);
    json_put_string(json, "evidence", finding->evidence);
    json_put_string(json, "advice", finding->advice);
    if (command)
        json_put_string(json, "command", command);
    json_end_object(json);
    arena_free(&arena);
}

static void put_json(FILE *out, const ExplainReport *report, const char *inputs) {
    const Explanation *explanation = &report->explanation;
    JsonWriter json = {.out = out, .spaced = true};
    json_begin_object(&json, NULL);
    json_put_integer(&json, "schema", 1);
    json_put_string(&json, "view", "explain");
    json_put_integer(&json, "steps", explanation->steps);
    json_put_integer(&json, "ranks", (Int128)explanation->facts.ranks.ranks.count);
    if (explanation->typical_ns) {
        json_break_line(&json, 1);
        json_begin_object(&json, "step");
        json_put_integer(&json, "duration_ns", explanation->typical_ns);
        for (int part = 0; part < PARTS; part++)
            json_put_integer(&json, part_names[part].key, explanation->typical.ns[part]);
        json_put_bool(&json, "estimated", explanation->facts.workers.items[0].estimated);
        json_end_object(&json);
    }
    json_break_line(&json, 1);
    json_begin_array(&json, "findings");
    for (size_t at = 0; at < explanation->count; at++)
        put_json_finding(&json, &explanation->findings[at], inputs);
    json_end_array(&json);
    Table remarks = {.notes = {explanation->notes.items, explanation->notes.count, 0},
                     .warnings = report->table.warnings};
    json_put_notes_and_warnings(&json, &remarks);
    json_end_object(&json);
    fputc('\n', out);
}

void explain_print(const ExplainReport *report, const char *inputs, FILE *out) {
    const char *format = report->options->format;
    (format && strcmp(format, "json") == 0 ? put_json : put_text)(out, report,
                                                                  inputs ? inputs : "FILE");
}

void explain_print_first(const ExplainReport *report, FILE *out) {
    if (!report->explanation.count)
        return;
    const Finding *first = &report->explanation.findings[0];
    Arena arena = {0};
    const char *line = arena_printf(&arena, "Finding: %s [%s]", first->message, first->code);
    put_wrapped(out, "", line ? line : first->message, LOG_LINE_CELLS);
    arena_free(&arena);
}

bool explain_write(const Profile *profile, const ReportOptions *options, const char *inputs,
                   FILE *out, Error *error) {
    ReportOptions resolved = *options;
    ExplainReport report = {.options = &resolved};
    bool ok = explain_resolve(&resolved, error) && explain_add(&report, profile, error) &&
              explain_finish(&report, error);
    if (ok)
        explain_print(&report, inputs, out);
    explain_free(&report);
    return ok;
}
