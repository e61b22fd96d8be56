/* The views that follow work across threads, and the footer's advice to ask for that. */
#ifndef VIEW_ACROSS_THREADS_H
#define VIEW_ACROSS_THREADS_H

#include "view/view.h"

/* Calls view->build, on the profile as --across-threads rearranges it if that applies. */
bool view_build_across(const View *view, const Profile *profile, const ReportOptions *options,
                       Table *table, Error *error);

#endif
