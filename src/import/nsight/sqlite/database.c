/* SQLite reads a plain file in place, a page at a time. A pipe or a compressed file is read into
 * memory first. */
#include "import/nsight/sqlite/database.h"

#include "base/os/input.h"
#include "import/nsight/sqlite/tables.h"

static bool is_plain_file(const char *path) {
    char magic[sizeof SQLITE_MAGIC];
    FILE *file = path && path_facts(path).is_file ? fopen(path, "rbe") : NULL;
    bool plain = file && fread(magic, sizeof magic, 1, file) == 1 &&
                 memcmp(magic, SQLITE_MAGIC, sizeof magic) == 0;
    if (file)
        fclose(file);
    return plain;
}

typedef VEC(uint8_t) Bytes;

static int memory_open(ByteSource *source, Bytes *bytes, sqlite3 **database) {
    for (size_t got = 1; got; bytes->count += got) {
        if (!vec_reserve(bytes, bytes->count + BLOCK_BYTES_DEFAULT))
            return SQLITE_NOMEM;
        got = source_read_binary(source, bytes->items + bytes->count, BLOCK_BYTES_DEFAULT);
    }
    int status = sqlite3_open(":memory:", database);
    sqlite3_int64 size_bytes = (sqlite3_int64)bytes->count;
    return status ? status
                  : sqlite3_deserialize(*database, "main", bytes->items, size_bytes, size_bytes,
                                        SQLITE_DESERIALIZE_READONLY);
}

static bool database_open(ByteSource *source, const char *path, Bytes *bytes, sqlite3 **database,
                          Error *error) {
    int status;
    if (is_plain_file(path)) {
        /* A name that starts with "file:" would be taken for a URI. */
        char *whole = realpath(path, NULL);
        status = whole ? sqlite3_open_v2(whole, database,
                                         SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL)
                       : SQLITE_CANTOPEN;
        free(whole);
    } else {
        status = memory_open(source, bytes, database);
    }
    if (status != SQLITE_OK)
        return error_set(error, "cannot open the SQLite database: %s", sqlite3_errstr(status));
    /* A view in place of a table could run any query, for ever. */
    sqlite3_db_config(*database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(*database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    return !source->failed;
}

Profile *nsight_read(ByteSource *source, const ReadOptions *options, Content *content,
                     Error *error) {
    Bytes bytes = {0};
    sqlite3 *database = NULL;
    Trace *trace = trace_new(options->pytorch_rules, options->events);
    bool ok = (trace || error_memory(error)) &&
              database_open(source, options->path, &bytes, &database, error) &&
              nsight_tables_read(database, trace, content, error);
    sqlite3_close(database);
    vec_free(&bytes);
    Profile *profile = ok ? trace_fold(trace) : NULL;
    if (ok && !profile)
        error_format(error, "out of memory");
    trace_free(trace);
    return profile;
}
