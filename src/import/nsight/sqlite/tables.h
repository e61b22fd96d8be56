/* The tables of an Nsight Systems export, as events. */
#ifndef IMPORT_NSIGHT_SQLITE_TABLES_H
#define IMPORT_NSIGHT_SQLITE_TABLES_H

#include <sqlite3.h>

#include "import/fold/trace.h"
#include "import/io/importer.h"

/* For a database that is not Nsight's, it fails and sets `*content` to CONTENT_UNKNOWN. */
bool nsight_tables_read(sqlite3 *database, Trace *trace, Content *content, Error *error);

#endif
