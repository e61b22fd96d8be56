/* Building and reporting the one profile that a test works on. */
#include "report/fixture.h"

#include <string.h>

#include "write/cell.h"
#include "write/report.h"

static Profile *profile;
static char *output;

int fixture_free(void **state) {
    (void)state;
    profile_free(profile);
    free(output);
    profile = NULL;
    output = NULL;
    return 0;
}

Profile *fresh_profile(int64_t wall_ns) {
    profile_free(profile);
    profile = profile_new();
    require(profile && vec_push(&profile->sessions, (Interval){0, wall_ns}));
    return profile;
}

uint32_t add_process(int64_t pid, int32_t rank) {
    return profile_add_process(profile, (Process){.pid = pid, .rank = rank});
}

NodeId add_thread(uint32_t process, int64_t tid, const char *name) {
    uint32_t thread =
        profile_add_thread(profile, process, tid, names_intern_text(&profile->names, name));
    require(thread != UINT32_MAX);
    return profile->threads.items[thread].root;
}

Node *node_at(NodeId id) {
    require(id < profile->nodes.count);
    return &profile->nodes.items[id];
}

NodeId add_call(NodeId parent, NodeKind kind, const char *name, int64_t total_ns) {
    NodeId id = profile_node(
        profile, (NodeKey){parent, names_intern_text(&profile->names, name), .kind = kind});
    require(node_add_call(node_at(id), total_ns, kind_is_cpu_span(kind) ? total_ns : 0));
    if (kind_is_cpu_span(kind) && node_at(parent)->key.kind != NODE_ROOT)
        node_at(parent)->self_ns -= total_ns;
    return id;
}

NodeId add_scope(NodeId parent, const char *name, int64_t total_ns) {
    return add_call(parent, NODE_SCOPE, name, total_ns);
}

static void put_fields(FILE *out, const Table *table, const Row *row, const char *keys) {
    for (char key[64]; sscanf(keys, "%63s", key) == 1; keys += strlen(key) + !!keys[strlen(key)]) {
        size_t at = table_find_column(table, key);
        if (at == SIZE_MAX || !row->cells[at].present)
            fputs("-", out);
        else if (table->columns.items[at].type == COLUMN_TEXT)
            fputs(row->cells[at].text, out);
        else
            fputs(cell_for_programs(table->columns.items[at].type, row->cells[at]).text, out);
        fputs(keys[strlen(key)] ? " " : "", out);
    }
}

const char *report_fields(const char *options_text, const char *keys) {
    Arena words = {0};
    ReportOptions options = {0};
    Report report = {0};
    Error error;
    size_t size_bytes;
    free(output);
    FILE *out = open_memstream(&output, &size_bytes);
    require(out);
    if (!options_parse(&options, options_text, &words, &error) ||
        !report_resolve(&options, &error) || !report_build(&report, profile, &options, &error) ||
        (!keys && !report_write(&report, out, &error)))
        fprintf(out, "error: %s", error.message);
    for (size_t at = 0; keys && at < report.table.rows.count; at++) {
        fputs(at ? "; " : "", out);
        put_fields(out, &report.table, report.table.rows.items[at], keys);
    }
    fclose(out);
    report_free(&report);
    arena_free(&words);
    return output;
}

const char *report_text(const char *options) {
    return report_fields(options, NULL);
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("'%s' is not in:\n%s", part, text);
}
