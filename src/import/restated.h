/* Files in a folder that say again, in another format, what one of their neighbours says. They are
 * known by their names, so that they need not be read. */
#ifndef IMPORT_RESTATED_H
#define IMPORT_RESTATED_H

#include "base/os/folder.h"

typedef struct FolderSurvey {
    bool has_traces; /* Chrome traces or .sctab files */
    bool has_xspace;
} FolderSurvey;

FolderSurvey folder_survey(const Listing *listing);
bool file_restates_another(const char *path, FolderSurvey survey);

#endif
