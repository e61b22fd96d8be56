/* Opening what `nsys export --type sqlite` writes, and folding its tables into a profile. */
#ifndef IMPORT_NSIGHT_SQLITE_DATABASE_H
#define IMPORT_NSIGHT_SQLITE_DATABASE_H

#include <string.h>

#include "import/io/importer.h"

#define SQLITE_MAGIC "SQLite format 3"

/* As Importer.read. */
Profile *nsight_read(ByteSource *source, const ReadOptions *options, Content *content,
                     Error *error);

#endif
