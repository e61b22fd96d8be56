/* Reading one file of any format, known by its content. */
#ifndef IMPORT_FILE_H
#define IMPORT_FILE_H

#include "import/io/importer.h"

/* The message does not name the file. */
Profile *file_import(FILE *stream, const ReadOptions *options, Progress *progress, Content *content,
                     Error *error);

#endif
