/* What a view makes and a writer prints: typed columns, rows of cells, totals and notes.
 *
 * Building never needs a check: once memory runs out, calls do nothing and `failed` is set. */
#ifndef VIEW_TABLE_H
#define VIEW_TABLE_H

#include "base/arena.h"
#include "base/vec.h"

typedef enum ColumnType {
    COLUMN_TEXT,    /* text */
    COLUMN_FLAG,    /* integer: 0 or 1 */
    COLUMN_COUNT,   /* integer */
    COLUMN_TIME,    /* integer: nanoseconds; divided by `whole` unless that is 0 */
    COLUMN_BYTES,   /* integer */
    COLUMN_PERCENT, /* integer, as a share of `whole`; 0% if that is 0 */
    COLUMN_REAL,    /* real */
} ColumnType;

enum {
    COLUMN_DATA_ONLY = 1, /* left out of the formats for people: table and Markdown */
    COLUMN_SIGNED = 2,    /* a change: those formats show its plus sign */
    COLUMN_MINOR = 4,     /* among the first to go when a terminal is too narrow */
    COLUMN_SI = 8,    /* a count or a real that those formats show with a prefix, as in 461.572G */
    COLUMN_PATH = 16, /* a file's path, of which they show the last part */
};

typedef struct Column {
    const char *key;     /* the JSON, CSV and XML field; scripts rely on it */
    const char *heading; /* for people */
    ColumnType type;
    unsigned flags;
} Column;

typedef struct Cell {
    union {
        int64_t integer;
        double real;
        const char *text; /* UTF-8; it must last as long as the table */
    };
    int64_t whole;
    bool present; /* false where the figure does not apply */
} Cell;

typedef struct Row {
    uint32_t depth;  /* indents the first column */
    const char *tag; /* shown to people after the first column, such as " (open)"; or NULL */
    const struct Timing *timing; /* of single calls, if ReportOptions.keep_timings; or NULL */
    Cell cells[];                /* one for each column */
} Row;

typedef struct Total {
    Column column;
    Cell cell;
} Total;

typedef struct TableWarning {
    const char *code, *message;
    uint64_t count;
} TableWarning;

typedef struct Table {
    const char *view;
    VEC(Column) columns;
    VEC(Row *) rows;
    VEC(Total) totals;          /* the footer's figures */
    VEC(const char *) notes;    /* the footer's sentences */
    VEC(TableWarning) warnings; /* what was dropped, repaired or capped */
    uint64_t hidden_rows;       /* by --limit */
    Arena arena;                /* rows, and any text that the view makes */
    /* PyTorch's layout depends on all rows, hidden ones too. Lengths are in characters. */
    struct {
        size_t longest_name, longest_shapes;
        bool has_device_memory;
    } pytorch;
    bool flat;    /* JSON has the totals at its top level, and rows only if there are columns */
    bool misused; /* building failed because an option does not suit these columns */
    bool failed;
} Table;

/* All columns are added before the first row. */
void table_add_column(Table *table, Column column);
/* A row of absent cells, or NULL. */
Row *table_add_row(Table *table);
void table_add_total(Table *table, Column column, Cell cell);
void table_add_note(Table *table, const char *format, ...) PRINTF_LIKE(2);
/* Text that lasts as long as the table; empty when memory runs out. */
const char *table_text(Table *table, const char *format, ...) PRINTF_LIKE(2);
/* The position of the column with this key, or SIZE_MAX. */
size_t table_find_column(const Table *table, const char *key);
/* Copies the text of cells and warnings, so that the table outlives the profile. */
void table_own_text(Table *table);
void table_free(Table *table);

static inline Cell cell_integer(int64_t integer) {
    return (Cell){.integer = integer, .present = true};
}

static inline Cell cell_percent(int64_t part, int64_t whole) {
    return (Cell){.integer = part, .whole = whole, .present = true};
}

/* For a time column: a total over a number of calls, rounded only when it is printed. */
static inline Cell cell_average(int64_t total_ns, uint64_t calls) {
    return cell_percent(calls ? total_ns : 0, (int64_t)min_u64(calls, INT64_MAX));
}

static inline Cell cell_real(double real) {
    return (Cell){.real = real, .present = true};
}

static inline Cell cell_text(const char *text) {
    return (Cell){.text = text, .present = true};
}

/* A cell that is not text, as a number: percentages from 0 to 100, times in whole nanoseconds. */
int64_t cell_as_integer(ColumnType type, Cell cell);
double cell_as_real(ColumnType type, Cell cell);

#endif
