/* What each key does to the display. */
#include <string.h>

#include "cli/live/display.h"
#include "view/arrange.h"

void display_start(Display *display, const Recent *recent, const ReportOptions *options) {
    display->recent = recent;
    display->options = *options;
    display->source = ROW_SOURCES;
    Page *page = &display->pages[0];
    *page = (Page){.view = options->view, .name = options->name, .sort = options->sort};
    snprintf(page->filter, sizeof page->filter, "%s", options->filter ? options->filter : "");
}

void display_free(Display *display) {
    report_free(&display->rates.report);
    names_free(&display->texts);
}

RowSource display_source(const Display *display) {
    return display->source != ROW_SOURCES ? display->source
                                          : source_choose(display->recent, &display->options);
}

const char *display_keep(Display *display, const char *text) {
    NameId id = text ? names_intern_text(&display->texts, text) : NAME_NONE;
    return id == NAME_NONE ? NULL : names_text(&display->texts, id);
}

const char *display_row_name(const Display *display, size_t row) {
    const Table *table = &display->rates.report.table;
    size_t column = table_find_column(table, "name");
    if (column == SIZE_MAX || row >= table->rows.count)
        return NULL;
    Cell cell = table->rows.items[row]->cells[column];
    return cell.present ? cell.text : NULL;
}

static void selection_reset(Page *page) {
    page->first_row = page->selected_row = 0;
    page->selected_name = NULL;
}

static void selection_move(Display *display, Page *page, int64_t rows) {
    page->selected_row = (size_t)max_i64((int64_t)page->selected_row + rows, 0);
    page->selected_name = display_keep(display, display_row_name(display, page->selected_row));
}

/* To the next column on show, to the right or the left. */
static void sort_move(Display *display, Page *page, bool right) {
    const Table *table = &display->rates.report.table;
    size_t count = table->columns.count, at = 0;
    const char *current = page->sort ? page->sort : "cpu_total_ns";
    while (at < count && !sort_means(current, &table->columns.items[at]))
        at++;
    for (size_t tried = 0; tried < count; tried++) {
        at = (at + (right ? 1 : count - 1)) % count;
        if (!(table->columns.items[at].flags & COLUMN_DATA_ONLY)) {
            page->sort = display_keep(display, table->columns.items[at].key);
            selection_reset(page);
            return;
        }
    }
}

static bool view_suits(const char *name, RowSource source) {
    Error unused;
    unsigned flags = view_find(name, &unused)->flags;
    return source == ROWS_OF_SCOPES ? !(flags & VIEW_NEEDS_SAMPLES) : flags & VIEW_SHOWS_SAMPLES;
}

/* Starts again from one page of this view, and keeps the filter. */
static void view_show(Display *display, const char *view) {
    Page *page = &display->pages[0];
    display->depth = 0;
    page->view = view;
    page->name = page->sort = NULL;
    selection_reset(page);
}

static void view_next(Display *display) {
    static const char *const cycle[] = {"ops",     "tree",  "threads", "processes",
                                        "kernels", "ranks", "lines",   "open"};
    size_t at = 0;
    while (at < COUNT_OF(cycle) && strcmp(cycle[at], display->pages[0].view) != 0)
        at++;
    do
        at = at + 1 < COUNT_OF(cycle) ? at + 1 : 0;
    while (!view_suits(cycle[at], display_source(display)));
    view_show(display, cycle[at]);
}

static void source_next(Display *display) {
    RowSource source = display_source(display);
    for (int tried = 0; tried < ROW_SOURCES; tried++) {
        source = (source + 1) % ROW_SOURCES;
        if (source_has_rows(display->recent, source))
            break;
    }
    display->source = source;
    const Page *page = &display->pages[0];
    view_show(display, !page->name && view_suits(page->view, source) ? page->view : "ops");
}

static void relatives_open(Display *display, const char *view) {
    size_t row = display->pages[display->depth].selected_row;
    const char *name = display_keep(display, display_row_name(display, row));
    if (!name || display->depth + 1 == PAGES_MAX)
        return;
    display->source = display_source(display);
    display->pages[++display->depth] = (Page){.view = view, .name = name};
}

static void filter_type(Display *display, Page *page, int key) {
    size_t length = strlen(page->filter);
    if (key == KEY_BACKSPACE) {
        while (length && (page->filter[--length] & 0xC0) == 0x80) { /* all of a UTF-8 character */
        }
    } else if (key == KEY_ESCAPE) {
        length = 0;
    } else if (key >= ' ' && key < KEY_NONE && length + 1 < sizeof page->filter) {
        page->filter[length++] = (char)key;
    }
    page->filter[length] = 0;
    display->typing = key != KEY_ENTER && key != KEY_ESCAPE;
    selection_reset(page);
}

static void page_back(Display *display, Page *page) {
    if (*page->filter)
        *page->filter = 0;
    else if (display->depth)
        display->depth--;
}

static void key_obey(Display *display, Page *page, int key) {
    int64_t screenful = (int64_t)max_u64(display->rows_on_screen, 1);
    switch (key) {
    case KEY_UP:
    case 'k':
        selection_move(display, page, -1);
        break;
    case KEY_DOWN:
    case 'j':
        selection_move(display, page, 1);
        break;
    case KEY_PAGE_UP:
    case KEY_PAGE_DOWN:
        selection_move(display, page, key == KEY_PAGE_UP ? -screenful : screenful);
        break;
    case KEY_HOME:
        selection_reset(page);
        break;
    case KEY_LEFT:
    case KEY_RIGHT:
    case 's':
        sort_move(display, page, key != KEY_LEFT);
        break;
    case KEY_ENTER:
    case 'c':
        relatives_open(display, key == 'c' ? "callees" : "callers");
        break;
    case KEY_ESCAPE:
    case KEY_BACKSPACE:
        page_back(display, page);
        break;
    case '/':
        display->typing = true;
        break;
    case 'v':
        view_next(display);
        break;
    case 'm':
        source_next(display);
        break;
    case ' ':
        display->paused = !display->paused;
        break;
    default:
        display->helping = key == '?' || key == 'h';
    }
}

bool display_press(Display *display, int key) {
    Page *page = &display->pages[display->depth];
    if (key == KEY_HANG_UP || (key == 'q' && !display->typing))
        return false;
    if (key == KEY_NONE)
        return true;
    if (display->helping)
        display->helping = false;
    else if (display->typing)
        filter_type(display, page, key);
    else
        key_obey(display, page, key);
    return true;
}
