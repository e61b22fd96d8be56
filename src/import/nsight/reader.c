/* The importer of Nsight Systems' SQLite exports. Only sqlite/ needs the library. */
#include "import/nsight/sqlite/database.h"

static bool nsight_recognises(const ByteSource *source) {
    return source->head_bytes >= sizeof SQLITE_MAGIC &&
           memcmp(source->head, SQLITE_MAGIC, sizeof SQLITE_MAGIC) == 0;
}

#if !SCOPETAB_HAVE_SQLITE
Profile *nsight_read(ByteSource *source, const ReadOptions *options, Content *content,
                     Error *error) {
    (void)source, (void)options;
    *content = CONTENT_UNKNOWN;
    error_format(error, "this is an SQLite database, as Nsight Systems exports, and this scopetab "
                        "was built without SQLite; install libsqlite3-dev and build it again");
    return NULL;
}
#endif

const Importer nsight_importer = {nsight_recognises, nsight_read};
