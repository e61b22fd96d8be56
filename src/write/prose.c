/* The footer of the text and Markdown tables, and wrapping its lines. */
#include "write/prose.h"

#include <string.h>

#include "write/cell.h"
#include "write/escape.h"
#include "write/shorten.h"

typedef struct Footer {
    FILE *out;
    const ProseStyle *style;
    Arena arena;
    bool started;
} Footer;

void put_wrapped(FILE *out, const char *start, const char *text, size_t cells) {
    Arena arena = {0};
    const char *rest = text_visible(&arena, text), *indent = "";
    rest = rest ? rest : "out of memory";
    do {
        size_t bytes =
            cells ? text_line_bytes(rest, cells - strlen(start) - strlen(indent)) : strlen(rest);
        fprintf(out, "%s%s%.*s\n", start, indent, (int)bytes, rest);
        rest += bytes + (rest[bytes] == ' ');
        indent = "  ";
    } while (*rest);
    arena_free(&arena);
}

/* The text is NULL if there was no memory to make it. */
static void put_line(Footer *footer, const char *text) {
    const ProseStyle *style = footer->style;
    text = text ? text : "out of memory";
    if (!footer->started)
        fputc('\n', footer->out);
    footer->started = true;
    if (style->line_cells) {
        put_wrapped(footer->out, style->line_start, text, style->line_cells);
        return;
    }
    fputs(style->line_start, footer->out);
    style->put_text(footer->out, text);
    fputc('\n', footer->out);
}

static void put_total(Footer *footer, const Total *total) {
    NumberText number = {""};
    if (total->column.type != COLUMN_TEXT)
        number = cell_for_people(&total->column, total->cell, footer->style->unit);
    put_line(footer,
             arena_printf(&footer->arena, "%s: %s", total->column.heading,
                          total->column.type == COLUMN_TEXT ? total->cell.text : number.text));
}

void put_footer(FILE *out, const Table *table, const ProseStyle *style) {
    Footer footer = {.out = out, .style = style};
    VEC_EACH (total, &table->totals)
        if (!(total->column.flags & COLUMN_DATA_ONLY) && total->cell.present)
            put_total(&footer, total);
    if (table->hidden_rows)
        put_line(&footer, arena_printf(&footer.arena, "%s more row%s hidden; --limit 0 shows all.",
                                       decimal_fixed(table->hidden_rows, 0, "").text,
                                       table->hidden_rows > 1 ? "s" : ""));
    VEC_EACH (note, &table->notes)
        put_line(&footer, *note);
    for (size_t at = 0; style->warnings && at < table->warnings.count; at++) {
        const TableWarning *warning = &table->warnings.items[at];
        put_line(&footer,
                 arena_printf(&footer.arena, "Warning: %s x %s",
                              decimal_fixed(warning->count, 0, "").text, warning->message));
    }
    arena_free(&footer.arena);
}
