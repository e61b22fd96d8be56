/* One query for each table. Nsight leaves out the tables that would be empty.
 *
 * Every query gives the columns of the first enum, in that order. A "global" id holds a thread id
 * in its low 24 bits, and a process id in the 24 above them. */
#include "import/nsight/sqlite/tables.h"

#include <stdio.h>

#include "base/cuda_names.h"
#include "base/nvtx_name.h"
#include "model/device_name.h"

enum { START, END, GLOBAL_ID, CORRELATION, NAME, DEVICE, STREAM, EXTRA };

/* Nsight's own numbers. */
enum { NVTX_MARK = 34, NVTX_PUSH_POP = 59, NVTX_START_END = 60 };
enum { SYNC_EVENT = 1, SYNC_STREAM_WAIT = 2, SYNC_STREAM = 3, SYNC_CONTEXT = 4 };

typedef struct TableReader {
    Trace *trace;
    sqlite3_stmt *row;
    int64_t async_spans;
    uint64_t untimed;
    VEC(char) text;
} TableReader;

/* Finishes the event, whose times and ids are set, and adds it. False when memory runs out. */
typedef bool RowReader(TableReader *reader, TraceEvent *event);

static int64_t number(const TableReader *reader, int column) {
    return sqlite3_column_int64(reader->row, column);
}

static bool is_null(const TableReader *reader, int column) {
    return sqlite3_column_type(reader->row, column) == SQLITE_NULL;
}

static const char *text(const TableReader *reader, int column) {
    const char *found = (const char *)sqlite3_column_text(reader->row, column);
    return found ? found : "";
}

/* Each process counts its own correlation ids. */
static int64_t correlation(const TableReader *reader, int column, int64_t pid) {
    return is_null(reader, column) ? ID_ABSENT : pid << 32 | (uint32_t)number(reader, column);
}

static bool event_add(TableReader *reader, TraceEvent *event, uint8_t kind) {
    event->kind = kind;
    event_hash(event);
    return trace_add(reader->trace, event, 1);
}

static bool device_event_add(TableReader *reader, TraceEvent *event, uint8_t kind) {
    event->device = device_checked(number(reader, DEVICE));
    event->stream = (uint32_t)number(reader, STREAM);
    event->tid = (TrackId){"device", 6};
    return event_add(reader, event, kind);
}

static bool kernel_read(TableReader *reader, TraceEvent *event) {
    return device_event_add(reader, event, NODE_KERNEL);
}

/* Nsight numbers the kinds of memory from "pageable", where CUPTI starts with "unknown". */
static unsigned memory_kind(const TableReader *reader, int column) {
    return is_null(reader, column) ? 0 : (unsigned)number(reader, column) + 1;
}

static bool copy_read(TableReader *reader, TraceEvent *event) {
    /* Nsight has further directions, for the migrations of unified memory. */
    static const unsigned unified[] = {1, 2, 8};
    char name[CUDA_WORK_NAME_BYTES];
    unsigned direction = (unsigned)number(reader, EXTRA + 1);
    direction = direction - 11 < COUNT_OF(unified) ? unified[direction - 11] : direction;
    cuda_copy_name(name, direction, memory_kind(reader, EXTRA + 2), memory_kind(reader, EXTRA + 3));
    event->name = text_of(name);
    event->amount = max_i64(number(reader, EXTRA), 0);
    return device_event_add(reader, event, NODE_COPY);
}

static bool memset_read(TableReader *reader, TraceEvent *event) {
    char name[CUDA_WORK_NAME_BYTES];
    cuda_memset_name(name, memory_kind(reader, EXTRA + 1));
    event->name = text_of(name);
    event->amount = max_i64(number(reader, EXTRA), 0);
    return device_event_add(reader, event, NODE_MEMSET);
}

static bool wait_read(TableReader *reader, TraceEvent *event) {
    static const struct {
        const char *name;
        WaitKind kind;
    } kinds[] = {{"", WAIT_KINDS},
                 [SYNC_EVENT] = {"Event Sync", WAIT_HOST_FOR_EVENT},
                 [SYNC_STREAM_WAIT] = {"Stream Wait Event", WAIT_STREAM_FOR_EVENT},
                 [SYNC_STREAM] = {"Stream Sync", WAIT_HOST_FOR_STREAM},
                 [SYNC_CONTEXT] = {"Context Sync", WAIT_HOST_FOR_DEVICE}};
    int64_t type = number(reader, EXTRA);
    if (type < SYNC_EVENT || type > SYNC_CONTEXT)
        return true;
    event->name = text_of(kinds[type].name);
    event->has_wait = true;
    event->wait.kind = (uint16_t)kinds[type].kind;
    event->wait.recorded_correlation = correlation(reader, EXTRA + 1, event->pid.number);
    event->wait.event_stream =
        is_null(reader, EXTRA + 2) ? UINT32_MAX : (uint32_t)number(reader, EXTRA + 2);
    return device_event_add(reader, event, KIND_SYNC);
}

static bool call_read(TableReader *reader, TraceEvent *event) {
    const char *name = cuda_call_name(event->name.bytes, &event->name.length);
    event->name.bytes = name;
    return event_add(reader, event, NODE_API);
}

/* emit_nvtx's ", sizes = [[2, 3], []]" is spelled as shapes are already. */
static Text sizes_find(const char *annotations) {
    const char *start = strstr(annotations, ", sizes = [");
    if (!start)
        return TEXT_EMPTY;
    start = strchr(start, '[');
    const char *end = strstr(start, ", input_op_ids");
    return (Text){start, end ? (size_t)(end - start) : strlen(start)};
}

static bool domain_prefix_add(TableReader *reader, Text *name, const char *domain) {
    size_t length = strlen(domain) + 1 + name->length;
    if (!vec_reserve(&reader->text, length + 1))
        return false;
    snprintf(reader->text.items, length + 1, "%s:%.*s", domain, (int)name->length, name->bytes);
    *name = (Text){reader->text.items, length};
    return true;
}

static bool range_read(TableReader *reader, TraceEvent *event) {
    const char *message = event->name.bytes, *domain = text(reader, EXTRA + 1);
    event->name.length = nvtx_name_length(message, strchrnul(message, ','));
    bool is_operator = message[event->name.length] && strstr(message, "::");
    event->detail = sizes_find(message + event->name.length);
    if (*domain && !domain_prefix_add(reader, &event->name, domain))
        return false;
    int64_t type = number(reader, EXTRA);
    if (type == NVTX_MARK)
        return event_add(reader, event, NODE_MARK);
    if (type == NVTX_PUSH_POP) {
        event->phase = is_null(reader, END) ? PHASE_BEGIN : PHASE_COMPLETE;
        return event_add(reader, event, is_operator ? NODE_OPERATOR : NODE_SCOPE);
    }
    TraceEvent end = *event;
    event->phase = PHASE_ASYNC_BEGIN;
    end.phase = PHASE_ASYNC_END;
    event->amount = end.amount = ++reader->async_spans;
    end.start_ns += end.duration_ns;
    event->duration_ns = end.duration_ns = 0;
    return event_add(reader, event, NODE_ASYNC) &&
           (is_null(reader, END) || event_add(reader, &end, NODE_ASYNC));
}

static bool process_name_read(TableReader *reader, TraceEvent *event) {
    event->phase = PHASE_PROCESS_NAME;
    return event_add(reader, event, 0);
}

static bool thread_name_read(TableReader *reader, TraceEvent *event) {
    event->phase = PHASE_THREAD_NAME;
    return event_add(reader, event, 0);
}

static bool device_name_read(TableReader *reader, TraceEvent *event) {
    return profile_add_device_name(reader->trace->profile, event->name.bytes);
}

#define STRING(id) "(SELECT value FROM StringIds WHERE StringIds.id = " id ")"
#define WORK(name) "SELECT start, end, globalPid, correlationId, " name ", deviceId, streamId"
#define MESSAGE(row) "coalesce(" row ".text, " STRING(row ".textId") ")"
#define CUPTI(kind) "CUPTI_ACTIVITY_KIND_" kind

/* Of a table's queries, the first that the export's version allows is used. */
static const struct ExportTable {
    const char *name;
    RowReader *read;
    const char *queries[2];
} tables[] = {
    {"NVTX_EVENTS",
     range_read,
     {"SELECT r.start, r.end, r.globalTid, NULL, " MESSAGE(
          "r") ", 0, 0, r.eventType, d.name"
               " FROM NVTX_EVENTS r LEFT JOIN"
               " (SELECT n.globalTid >> 24 AS process, n.domainId, " MESSAGE(
                   "n") " AS name"
                        "  FROM NVTX_EVENTS n WHERE n.eventType = 75 GROUP BY 1, 2) d"
                        " ON d.process = r.globalTid >> 24 AND d.domainId = r.domainId"
                        " WHERE r.eventType IN (34, 59, 60)",
      "SELECT start, end, globalTid, NULL, text, 0, 0, eventType, NULL FROM NVTX_EVENTS"
      " WHERE eventType IN (34, 59, 60)"}},
    {CUPTI("RUNTIME"),
     call_read,
     {"SELECT start, end, globalTid, correlationId, " STRING("nameId") " FROM " CUPTI("RUNTIME")}},
    {CUPTI("KERNEL"), kernel_read, {WORK(STRING("demangledName")) " FROM " CUPTI("KERNEL")}},
    {CUPTI("GRAPH_TRACE"),
     kernel_read,
     {WORK("'" CUDA_WHOLE_GRAPH_NAME "'") " FROM " CUPTI("GRAPH_TRACE")}},
    {CUPTI("MEMCPY"),
     copy_read,
     {WORK("NULL") ", bytes, copyKind, srcKind, dstKind FROM " CUPTI("MEMCPY")}},
    {CUPTI("MEMSET"),
     memset_read,
     {WORK("NULL") ", bytes, memKind FROM " CUPTI("MEMSET"),
      WORK("NULL") ", bytes, NULL FROM " CUPTI("MEMSET")}},
    {CUPTI("SYNCHRONIZATION"),
     wait_read,
     {"SELECT s.start, s.end, s.globalPid, s.correlationId, NULL, s.deviceId, s.streamId, "
      "s.syncType,"
      " e.correlationId, e.streamId FROM " CUPTI(
          "SYNCHRONIZATION") " s LEFT JOIN"
                             " (SELECT globalPid, eventSyncId, correlationId, streamId FROM " CUPTI(
                                 "CUDA_EVENT") "  GROUP BY 1, 2) e"
                                               " ON e.globalPid = s.globalPid AND e.eventSyncId = "
                                               "s.eventSyncId AND s.syncType IN (1, 2)",
      WORK("NULL") ", syncType, NULL, NULL FROM " CUPTI("SYNCHRONIZATION")}},
    {"TARGET_INFO_GPU", device_name_read, {"SELECT 0, 0, 0, NULL, name FROM TARGET_INFO_GPU"}},
    {"PROCESSES", process_name_read, {"SELECT 0, 0, globalPid, NULL, name FROM PROCESSES"}},
    {"ThreadNames",
     thread_name_read,
     {"SELECT 0, 0, globalTid, NULL, " STRING("nameId") " FROM ThreadNames"}},
};

static bool row_read(TableReader *reader, RowReader *read) {
    TraceEvent event = event_blank;
    event.start_ns = number(reader, START);
    event.pid.number = number(reader, GLOBAL_ID) >> 24 & 0xFFFFFF;
    event.tid.number = number(reader, GLOBAL_ID) & 0xFFFFFF;
    event.correlation = correlation(reader, CORRELATION, event.pid.number);
    event.name = text_of(text(reader, NAME));
    bool has_end = !is_null(reader, END);
    if (is_null(reader, START) || (!has_end && read != range_read) ||
        (has_end &&
         (__builtin_sub_overflow(number(reader, END), event.start_ns, &event.duration_ns) ||
          event.duration_ns < 0)))
        return ++reader->untimed;
    return read(reader, &event);
}

static bool database_fails(sqlite3 *database, const char *table, Error *error) {
    return error_set(error, "Nsight Systems export: cannot read %s: %s", table,
                     sqlite3_errmsg(database));
}

static bool table_read(sqlite3 *database, TableReader *reader, const struct ExportTable *table,
                       Error *error) {
    int status = SQLITE_ERROR;
    for (size_t i = 0; status == SQLITE_ERROR && i < COUNT_OF(table->queries) && table->queries[i];
         i++)
        status = sqlite3_prepare_v2(database, table->queries[i], -1, &reader->row, NULL);
    if (status != SQLITE_OK)
        return database_fails(database, table->name, error);
    bool ok = true;
    while (ok && (status = sqlite3_step(reader->row)) == SQLITE_ROW)
        ok = row_read(reader, table->read) || error_memory(error);
    ok = ok && (status == SQLITE_DONE || database_fails(database, table->name, error));
    sqlite3_finalize(reader->row);
    return ok;
}

static bool has_table(sqlite3 *database, const char *name) {
    return sqlite3_table_column_metadata(database, NULL, name, NULL, NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK;
}

bool nsight_tables_read(sqlite3 *database, Trace *trace, Content *content, Error *error) {
    if (sqlite3_exec(database, "SELECT count(*) FROM sqlite_master", NULL, NULL, NULL) != SQLITE_OK)
        return error_set(error, "the SQLite database is damaged or cut off: %s",
                         sqlite3_errmsg(database));
    if (!has_table(database, "StringIds")) {
        *content = CONTENT_UNKNOWN;
        return error_set(error,
                         "this is an SQLite database, but not an export of Nsight Systems: it "
                         "has no table StringIds");
    }
    TableReader reader = {.trace = trace};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(tables); i++)
        ok = !has_table(database, tables[i].name) ||
             table_read(database, &reader, &tables[i], error);
    vec_free(&reader.text);
    return ok && (profile_warn(trace->profile, "untimed_event", reader.untimed,
                               "event left out, since its time is absent or not valid") ||
                  error_memory(error));
}
