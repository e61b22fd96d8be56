/* The public functions that print a profile or query its rows. */
#include <string.h>

#include "base/last_error.h"
#include "base/os/quiet.h"
#include "record/recorder.h"
#include "session/session.h"
#include "write/report.h"

struct sctab_table {
    Table table;
};

/* One call's report, and what that borrows. */
typedef struct Request {
    Arena words;
    ReportOptions options;
    sctab_profile *snapshot;
    Report report;
    Error error;
    bool outermost; /* of thread_own_work_begin */
} Request;

static bool request_build(Request *request, const sctab_profile *profile, const char *text,
                          const char *forced_format) {
    ReportOptions *options = &request->options;
    request->outermost = thread_own_work_begin();
    if (!options_parse(options, text, &request->words, &request->error))
        return false;
    options->format = forced_format ? forced_format : options->format;
    options->warnings_in_footer = true;
    if (!report_resolve(options, &request->error))
        return false;
    if (!profile) {
        /* A snapshot flushes device work, which the recorder must be free to take. */
        thread_own_work_end(request->outermost);
        profile = request->snapshot = sctab_snapshot();
        request->outermost = thread_own_work_begin();
    }
    if (!profile)
        return error_set(&request->error, "%s", sctab_error());
    return report_build(&request->report, profile_of(profile), options, &request->error);
}

static int request_end(Request *request, bool ok) {
    report_free(&request->report);
    sctab_profile_free(request->snapshot);
    arena_free(&request->words);
    int result = ok ? 0 : last_error_set(&request->error);
    thread_own_work_end(request->outermost);
    return result;
}

int sctab_print(const sctab_profile *profile, FILE *out, const char *options) {
    Request request = {0};
    bool ok = (out || error_set(&request.error, "sctab_print: the stream is NULL")) &&
              request_build(&request, profile, options, NULL);
    if (ok) {
        QuietWrites quiet = quiet_writes_begin();
        ok = report_write(&request.report, out, &request.error) &&
             ((fflush(out) == 0 && !ferror(out)) ||
              error_errno(&request.error, "cannot write the report"));
        quiet_writes_end(&quiet);
    }
    return request_end(&request, ok);
}

sctab_table *sctab_query(const sctab_profile *profile, const char *options) {
    Request request = {0};
    sctab_table *result = NULL;
    if (request_build(&request, profile, options, "json")) {
        table_own_text(&request.report.table);
        result = request.report.table.failed ? NULL : malloc(sizeof *result);
        if (result) {
            result->table = request.report.table;
            request.report.table = (Table){0};
        } else {
            error_format(&request.error, "out of memory");
        }
    }
    request_end(&request, result != NULL);
    return result;
}

size_t sctab_table_rows(const sctab_table *table) {
    return table ? table->table.rows.count : 0;
}

static bool find_field(const Table *table, size_t row, const char *field, Total *found,
                       Error *error) {
    if (row == SCTAB_TOTALS) {
        VEC_EACH (total, &table->totals)
            if (strcmp(total->column.key, field) == 0)
                *found = *total;
        return found->cell.present || error_set(error, "the totals have no field '%s'", field);
    }
    if (row >= table->rows.count)
        return error_set(error, "there is no row %zu: the table has %zu", row, table->rows.count);
    size_t at = table_find_column(table, field);
    if (at != SIZE_MAX)
        *found = (Total){table->columns.items[at], table->rows.items[row]->cells[at]};
    return found->cell.present || error_set(error, "row %zu has no field '%s'", row, field);
}

/* A zeroed result, with the reason in sctab_error, if there is no such field of that sort. */
static Total read_field(const sctab_table *table, size_t row, const char *field, bool text) {
    Total found = {0};
    Error error;
    if (!table || !field) {
        error_format(&error, "the table or the field is NULL");
    } else if (find_field(&table->table, row, field, &found, &error)) {
        if ((found.column.type == COLUMN_TEXT) == text)
            return found;
        error_format(&error, "the field '%s' is %s", field, text ? "a number" : "text");
    }
    last_error_set(&error);
    return (Total){0};
}

const char *sctab_table_text(const sctab_table *table, size_t row, const char *field) {
    return read_field(table, row, field, true).cell.text;
}

int64_t sctab_table_integer(const sctab_table *table, size_t row, const char *field) {
    Total found = read_field(table, row, field, false);
    return cell_as_integer(found.column.type, found.cell);
}

double sctab_table_real(const sctab_table *table, size_t row, const char *field) {
    Total found = read_field(table, row, field, false);
    return cell_as_real(found.column.type, found.cell);
}

void sctab_table_free(sctab_table *table) {
    bool outermost = thread_own_work_begin();
    if (table)
        table_free(&table->table);
    free(table);
    thread_own_work_end(outermost);
}
