/* Units and rounding. Everything but COLUMN_REAL is rounded once, half up, from integers. */
#include "write/cell.h"

#include <string.h>

NumberText bytes_text(int64_t size_bytes) {
    static const char *const suffixes[] = {" B", " KiB", " MiB", " GiB", " TiB"};
    size_t step = 0;
    int64_t unit_bytes = 1;
    for (; step + 1 < COUNT_OF(suffixes) && size_bytes / (unit_bytes * 1024) != 0; step++)
        unit_bytes *= 1024;
    if (!step)
        return decimal_fixed(size_bytes, 0, suffixes[0]);
    return decimal_fixed(divide_rounded((Int128)size_bytes * 100, unit_bytes), 2, suffixes[step]);
}

TimeUnit table_time_unit(const Table *table, TimeUnit asked) {
    if (asked != UNIT_TABLE)
        return asked;
    int64_t largest_ns = 0;
    for (size_t at = 0; at < table->columns.count; at++) {
        const Column *column = &table->columns.items[at];
        if (column->type != COLUMN_TIME || (column->flags & COLUMN_DATA_ONLY))
            continue;
        VEC_EACH (row, &table->rows)
            largest_ns = max_i64(largest_ns, cell_as_integer(COLUMN_TIME, (*row)->cells[at]));
    }
    return largest_ns >= 1000000000 ? UNIT_MS : largest_ns >= 1000000 ? UNIT_US : UNIT_NS;
}

static NumberText percent_text(Cell cell, const char *suffix) {
    return decimal_fixed(cell.whole ? divide_rounded((Int128)cell.integer * 10000, cell.whole) : 0,
                         2, suffix);
}

static bool is_whole(double real) {
    return real > -1e18 && real < 1e18 && real == (double)(int64_t)real;
}

static NumberText real_for_people(double real) {
    if (is_whole(real))
        return decimal_fixed((int64_t)real, 0, "");
    return real > -0.01 && real < 0.01 ? decimal_real(real, 'g', 3) : decimal_real(real, 'f', 3);
}

/* The unit that a field's name ends in, or "". */
static const char *key_unit(const char *key) {
    static const struct {
        const char *ending, *unit;
    } units[] = {{"flops", "FLOP"}, {"flops_per_second", "FLOP/s"}, {"bytes_per_second", "B/s"}};
    size_t length = strlen(key);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        size_t ending = strlen(units[i].ending);
        if (length >= ending && strcmp(key + length - ending, units[i].ending) == 0)
            return units[i].unit;
    }
    return "";
}

/* Such as "461.57 GFLOP/s", or with no unit "461.57k". The number is at least 1000 in size. */
static NumberText prefixed_text(double real, const char *unit) {
    const char *prefix = "kMGTPE";
    for (real /= 1000; prefix[1] && __builtin_fabs(real) >= 999.995; prefix++)
        real /= 1000;
    NumberText number = decimal_real(real, 'f', 2);
    size_t length = strlen(number.text);
    snprintf(number.text + length, sizeof number.text - length, "%s%c%s", *unit ? " " : "", *prefix,
             unit);
    return number;
}

static NumberText unsigned_text(ColumnType type, Cell cell, TimeUnit unit) {
    switch (type) {
    case COLUMN_FLAG:
        return cell.integer ? (NumberText){"yes"} : (NumberText){"no"};
    case COLUMN_TIME:
        return average_text(cell.integer, max_i64(cell.whole, 1), unit);
    case COLUMN_BYTES:
        return bytes_text(cell.integer);
    case COLUMN_PERCENT:
        return percent_text(cell, "%");
    case COLUMN_REAL:
        return real_for_people(cell.real);
    default:
        return decimal_fixed(cell.integer, 0, "");
    }
}

NumberText cell_for_people(const Column *column, Cell cell, TimeUnit unit) {
    if (!cell.present)
        return (NumberText){"-"};
    double real = cell_as_real(column->type, cell);
    bool prefixed =
        (column->flags & COLUMN_SI) && __builtin_fabs(real) >= 1000 && __builtin_isfinite(real);
    NumberText number = prefixed ? prefixed_text(real, key_unit(column->key))
                                 : unsigned_text(column->type, cell, unit);
    if ((column->flags & COLUMN_SIGNED) && real > 0) {
        memmove(number.text + 1, number.text, sizeof number.text - 1);
        number.text[0] = '+';
    }
    return number;
}

const char *cell_text_for_people(const Column *column, Cell cell) {
    if (!cell.present)
        return "";
    const char *slash = column->flags & COLUMN_PATH ? strrchr(cell.text, '/') : NULL;
    return slash && slash[1] ? slash + 1 : cell.text;
}

NumberText cell_for_programs(ColumnType type, Cell cell) {
    if (!cell.present || (type == COLUMN_REAL && !__builtin_isfinite(cell.real)))
        return (NumberText){""};
    if (type == COLUMN_FLAG)
        return cell.integer ? (NumberText){"true"} : (NumberText){"false"};
    if (type == COLUMN_PERCENT)
        return percent_text(cell, "");
    if (type == COLUMN_REAL && !is_whole(cell.real))
        return decimal_real(cell.real, 'g', 15);
    return decimal_fixed(cell_as_integer(type, cell), 0, "");
}
