/* The text table. */
#include <string.h>

#include "base/os/terminal.h"
#include "write/cell.h"
#include "write/escape.h"
#include "write/layout.h"
#include "write/prose.h"
#include "write/pytorch.h"
#include "write/shorten.h"

/* Spaces are owed until something follows them, so that no line ends in one. */
static void put_aligned(FILE *out, const Slot *slot, const char *text, size_t *owed) {
    size_t padding = slot->width - min_u64(text_cells(text), slot->width);
    *owed += slot->texts ? 0 : padding;
    if (*text) {
        fprintf(out, "%*s%s", (int)*owed, "", text);
        *owed = 0;
    }
    *owed += (slot->texts ? padding : 0) + GAP_CELLS;
}

static void put_headings(FILE *out, const Layout *layout) {
    for (int line = !layout->stacked; line < 2; line++) {
        for (size_t at = 0, owed = 0; at < layout->count; at++)
            put_aligned(out, &layout->slots[at], layout->slots[at].heading[line], &owed);
        fputc('\n', out);
    }
    for (size_t at = 0; at < layout->count; at++) {
        fputs(at ? "  " : "", out);
        for (size_t cell = 0; cell < layout->slots[at].width; cell++)
            fputc('-', out);
    }
    fputc('\n', out);
}

static void put_row(FILE *out, const Layout *layout, const Table *table, size_t row) {
    for (size_t at = 0, owed = 0; at < layout->count; at++) {
        const Slot *slot = &layout->slots[at];
        Cell cell = table->rows.items[row]->cells[slot->position];
        if (slot->texts)
            put_aligned(out, slot, slot->texts[row], &owed);
        else
            put_aligned(out, slot, cell_for_people(slot->column, cell, layout->unit).text, &owed);
    }
    fputc('\n', out);
}

static void put_rows(FILE *out, const Layout *layout, const Table *table) {
    put_headings(out, layout);
    for (size_t row = 0; row < table->rows.count && !ferror(out); row++)
        put_row(out, layout, table, row);
}

/* A log cannot be asked for again with other options, so it loses no column. */
static LayoutRequest request_make(const ReportOptions *options, FILE *out) {
    LayoutRequest request = {options->time_unit,
                             .width = options->width_given ? options->width : terminal_width(out)};
    request.continues = !request.width && !options->width_given && options->fits_log;
    if (request.continues)
        request.width = LOG_LINE_CELLS;
    return request;
}

bool write_table(const Report *report, FILE *out, Error *error) {
    const ReportOptions *options = report->options;
    const Table *table = &report->table;
    if (options_rules(options)->pytorch_layout && strcmp(table->view, "ops") == 0)
        return write_pytorch_table(report, out, error);
    LayoutRequest request = request_make(options, out);
    Layout layout;
    bool ok = layout_build(&layout, table, request);
    while (ok && request.continues && layout.dropped_count) {
        put_rows(out, &layout, table);
        fputc('\n', out);
        request.first_position = layout.next_position;
        arena_free(&layout.arena);
        ok = layout_build(&layout, table, request);
    }
    if (ok) {
        put_rows(out, &layout, table);
        put_footer(out, table,
                   &(ProseStyle){"", put_visible, layout.unit, options->warnings_in_footer,
                                 request.width ? max_u64(request.width, LOG_LINE_CELLS) : 0});
        if (layout.dropped_count)
            fprintf(out, "%zu more column%s did not fit; --width 0 shows all.\n",
                    layout.dropped_count, layout.dropped_count > 1 ? "s" : "");
    }
    arena_free(&layout.arena);
    return ok || error_memory(error);
}
