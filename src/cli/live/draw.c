/* Drawing the display: three lines about the job, the table, and a line of keys. */
#include <inttypes.h>
#include <string.h>

#include "cli/live/display.h"
#include "model/difference/difference.h"
#include "view/arrange.h"
#include "write/cell.h"
#include "write/escape.h"

/* The lines above the table, and those of the table's own that are no rows, at most. */
enum { HEADER_LINES = 3, HEADING_LINES = 3 };

static const char *const help_lines[] = {
    "Up, Down, j, k    Select a row; also Page Up, Page Down and Home",
    "Enter             Show the selected row's callers",
    "c                 Show what it calls",
    "Escape            Clear the filter, or go back",
    "Left, Right, s    Sort by another column",
    "/                 Filter by name: * is any text, and | separates alternatives",
    "v                 Next view: ops, tree, threads, processes, kernels, ranks, lines, open",
    "m                 Scopes, samples of running threads, or samples of waiting threads",
    "Space             Pause, or go on",
    "q                 Quit",
    "",
    "Press any key.",
};

static void line_put(const Screen *screen, unsigned row, const char *text, LineStyle style,
                     Arena *arena) {
    const char *visible = text ? text_visible(arena, text) : NULL;
    screen_line(screen, row, visible ? visible : "", style);
}

static const char *job_line(const Display *display, Arena *arena) {
    const Recent *recent = display->recent;
    const Job *job = recent->job;
    const Profile *samples = recent->profile->stacks[STACKS_CPU];
    size_t processes =
        max_u64(recent->profile->processes.count, samples ? samples->processes.count : 0);
    const char *more =
        job->groups.count > 1 ? arena_printf(arena, " and %zu more", job->groups.count - 1) : "";
    return arena_printf(
        arena, "%s%s %.1fs of %zu process%s, pid %" PRId64 "%s: %s",
        display->paused ? "PAUSED  " : "", recent->snapshots.count > 1 ? "Last" : "First",
        (double)recent->length_ns / 1e9, processes, processes == 1 ? "" : "es",
        job->groups.items[0].leader.pid, more ? more : "", job->groups.items[0].command);
}

/* A figure that does not fit is left out whole. */
static const char *totals_line(const Table *table, size_t width, Arena *arena) {
    static const char *const keys[] = {"step_ns",         "steps",          "gpu_busy_percent",
                                       "self_cpu_ns",     "self_device_ns", "cpu_mem_bytes",
                                       "device_mem_bytes"};
    const char *line = "";
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        VEC_EACH (total, &table->totals) {
            if (strcmp(total->column.key, keys[i]) != 0 || total->column.flags & COLUMN_DATA_ONLY)
                continue;
            const char *longer =
                arena_printf(arena, "%s%s%s: %s", line, *line ? "  " : "", total->column.heading,
                             cell_for_people(&total->column, total->cell, UNIT_AUTO).text);
            line = longer && strlen(longer) <= width ? longer : line;
        }
    }
    return line;
}

static const char *sort_heading(const Table *table, const char *sort) {
    VEC_EACH (column, &table->columns)
        if (sort_means(sort, column))
            return column->heading;
    return sort;
}

static const char *choices_line(const Display *display, const Page *page, Arena *arena) {
    static const char *const sources[] = {"scopes", "CPU samples", "wait samples"};
    const char *line =
        arena_printf(arena, "View: %s%s%s   Rows: %s", page->view, page->name ? " of " : "",
                     page->name ? page->name : "", sources[display_source(display)]);
    if (line && page->sort)
        line = arena_printf(arena, "%s   Sort: %s", line,
                            sort_heading(&display->rates.report.table, page->sort));
    if (line && *page->filter)
        line = arena_printf(arena, "%s   Filter: %s", line, page->filter);
    return line;
}

static const char *keys_line(const Display *display, const Page *page, Arena *arena) {
    if (display->typing)
        return arena_printf(arena, "Filter: %s_   (Enter keeps it, Escape clears it)",
                            page->filter);
    return arena_printf(arena, "q quit  ? help  s sort  / filter  v view  m %s  Enter callers%s",
                        display_source(display) == ROWS_OF_WAITS ? "scopes" : "samples",
                        display->depth ? "  Esc back" : "");
}

/* The selection keeps to its name, and the rows on show to the selection. */
static void selection_settle(const Display *display, Page *page) {
    size_t count = display->rates.report.table.rows.count, visible = display->rows_on_screen;
    const char *there = display_row_name(display, page->selected_row);
    bool moved = page->selected_name && (!there || strcmp(there, page->selected_name) != 0);
    for (size_t row = 0; moved && row < count; row++) {
        const char *name = display_row_name(display, row);
        if (name && strcmp(name, page->selected_name) == 0) {
            page->selected_row = row;
            break;
        }
    }
    page->selected_row = min_u64(page->selected_row, count ? count - 1 : 0);
    page->first_row =
        min_u64(min_u64(page->first_row, page->selected_row), count - min_u64(count, visible));
    if (page->selected_row >= page->first_row + visible)
        page->first_row = page->selected_row + 1 - visible;
}

static bool table_build(Display *display, const Page *page, Error *error) {
    ReportOptions options = display->options;
    options.view = page->view;
    options.name = page->name;
    options.sort = page->sort;
    options.filter = *page->filter ? page->filter : NULL;
    options.width = display->screen.columns;
    options.width_given = true;
    /* Two screens more, for Page Down and for a selected row that has sunk. */
    options.limit = page->selected_row + 3 * (uint64_t)display->screen.rows;
    report_free(&display->rates.report);
    return rates_build(&display->rates, display->recent, &options, display_source(display), error);
}

/* The headings and the rows on show, as the text format writes them. The caller frees it. */
static char *table_text_make(const Display *display, const Page *page, size_t count) {
    const Table *table = &display->rates.report.table;
    Report part = {.options = &display->rates.options,
                   .table = {.view = table->view, .columns = table->columns}};
    part.table.rows.items = count ? table->rows.items + page->first_row : NULL;
    part.table.rows.count = count;
    char *text = NULL;
    size_t size_bytes;
    Error unused;
    FILE *out = open_memstream(&text, &size_bytes);
    if (out) {
        write_table(&part, out, &unused);
        fclose(out);
    }
    return text;
}

/* Gives the first line that it has not drawn. */
static unsigned table_draw(const Display *display, const Page *page, unsigned row) {
    const Screen *screen = &display->screen;
    size_t count =
        min_u64(display->rates.report.table.rows.count - page->first_row, display->rows_on_screen);
    char *text = table_text_make(display, page, count), *rest = text, *line;
    while ((line = strsep(&rest, "\n")) && *line != '-')
        screen_line(screen, row++, line, LINE_BOLD);
    screen_line(screen, row++, line ? line : "", LINE_PLAIN);
    for (size_t at = 0; at < count && (line = strsep(&rest, "\n")); at++)
        screen_line(screen, row++, line,
                    page->first_row + at == page->selected_row ? LINE_REVERSE : LINE_PLAIN);
    if (!count)
        screen_line(screen, row++,
                    *page->filter ? "No row fits the filter." : "Nothing in this time.",
                    LINE_PLAIN);
    free(text);
    return row;
}

/* Those of the whole run, since one that came an hour ago may still distort the rows. */
static const char *warnings_line(const Profile *whole, Arena *arena) {
    const char *line = "";
    VEC_EACH (warning, &whole->warnings) {
        const char *code = profile_text(whole, warning->code);
        if (line && !warning_is_momentary(code))
            line = arena_printf(arena, "%s%s%" PRIu64 " x %s", line,
                                *line ? ", " : "Warnings: ", warning->count, code);
    }
    return line;
}

void display_draw(Display *display) {
    const Screen *screen = &display->screen;
    Page *page = &display->pages[display->depth];
    Arena arena = {0};
    Error error;
    const char *warnings = warnings_line(recent_whole(display->recent), &arena);
    unsigned footer_lines = warnings && *warnings ? 2 : 1, row = HEADER_LINES;
    display->rows_on_screen =
        (size_t)max_i64((int64_t)screen->rows - HEADER_LINES - HEADING_LINES - footer_lines, 1);
    bool built = table_build(display, page, &error);
    if (!built)
        report_free(&display->rates.report);
    selection_settle(display, page);
    line_put(screen, 0, job_line(display, &arena), LINE_BOLD, &arena);
    line_put(screen, 1, totals_line(&display->rates.report.table, screen->columns, &arena),
             LINE_PLAIN, &arena);
    line_put(screen, 2, choices_line(display, page, &arena), LINE_PLAIN, &arena);
    for (size_t i = 0; display->helping && i < COUNT_OF(help_lines); i++)
        screen_line(screen, row++, help_lines[i], LINE_PLAIN);
    if (!display->helping && built)
        row = table_draw(display, page, row);
    else if (!display->helping)
        line_put(screen, row++, error.message, LINE_PLAIN, &arena);
    for (; row < screen->rows; row++)
        screen_line(screen, row, "", LINE_PLAIN);
    if (footer_lines == 2)
        line_put(screen, screen->rows - 2, warnings, LINE_PLAIN, &arena);
    line_put(screen, screen->rows - 1, keys_line(display, page, &arena), LINE_REVERSE, &arena);
    arena_free(&arena);
}

/* The last entry stands for all of the jobs. */
static void picker_draw(const Screen *screen, const Job *job, size_t selected) {
    Arena arena = {0};
    size_t count = job->groups.count, visible = screen->rows > 2 ? screen->rows - 2 : 1;
    size_t first = selected < visible ? 0 : selected + 1 - visible;
    screen_line(screen, 0, "Several jobs are running. Which one?", LINE_BOLD);
    for (size_t at = first; at < first + visible; at++) {
        const char *line = at == count ? "         All of them together" : "";
        if (at < count)
            line = arena_printf(&arena, "%7" PRId64 "  %s", job->groups.items[at].leader.pid,
                                job->groups.items[at].command);
        line_put(screen, (unsigned)(at - first + 1), line,
                 at == selected ? LINE_REVERSE : LINE_PLAIN, &arena);
    }
    screen_line(screen, screen->rows - 1, "q quit  Up, Down select  Enter watch", LINE_REVERSE);
    arena_free(&arena);
}

bool job_pick(Screen *screen, Job *job) {
    size_t selected = 0;
    for (int key = KEY_NONE; key != KEY_ENTER;) {
        picker_draw(screen, job, selected);
        key = screen_key(screen, UINT64_MAX);
        if (key == 'q' || key == KEY_ESCAPE || key == KEY_HANG_UP)
            return false;
        selected -= (key == KEY_UP || key == 'k') && selected > 0;
        selected += (key == KEY_DOWN || key == 'j') && selected < job->groups.count;
    }
    if (selected < job->groups.count) {
        job->groups.items[0] = job->groups.items[selected];
        job->groups.count = 1;
    }
    return true;
}
