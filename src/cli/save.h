/* Saving a recording to the file that `run`, `snapshot` or `recover` was given. */
#ifndef CLI_SAVE_H
#define CLI_SAVE_H

#include "model/profile.h"
#include "view/options.h"

/* A name that ends in .html gets the HTML report, with the resolved options `page` or, for NULL,
 * the default ones. Any other name gets the profile. The file is replaced whole or not at all. */
bool recording_save(const Profile *profile, const char *path, const ReportOptions *page,
                    Error *error);

#endif
