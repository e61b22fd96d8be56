/* From the bytes of a Chrome trace to a profile. */
#ifndef IMPORT_CHROME_READER_H
#define IMPORT_CHROME_READER_H

#include "import/file.h"

Profile *reader_import(Source *source, const ReadOptions *options, Content *content, Error *error);

#endif
