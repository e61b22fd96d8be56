/* The registry of views. A view turns a profile into a table. */
#ifndef VIEW_VIEW_H
#define VIEW_VIEW_H

#include "model/profile.h"
#include "view/options.h"
#include "view/table.h"

/* Fills an empty table, whose text may point into the profile. It need not check table->failed. */
typedef bool ViewBuilder(const Profile *profile, const ReportOptions *options, Table *table,
                         Error *error);

enum {
    VIEW_NEEDS_EVENTS = 1, /* it is called only for a profile with a timeline */
    VIEW_ARRANGES = 2,     /* it filters, sorts and limits; else table_arrange follows it */
    VIEW_NEEDS_NAME = 4,
    VIEW_FOLLOWS_CAUSES = 1024, /* --across-threads rearranges the trees that it is given */
    VIEW_SHOWS_SAMPLES = 64,    /* it also works on a profile of stacks */
    VIEW_NEEDS_SAMPLES = 128,   /* it works on nothing else */
    VIEW_SHOWS_HEAP = 256,      /* view_allocations builds it in bytes held, for --samples heap */
};

typedef struct View {
    const char *name, *summary;
    unsigned flags;
    ViewBuilder *build;
} View;

#define VIEW(name, flags, summary) ViewBuilder view_##name;
#include "view/views.def" // NOLINT(readability-duplicate-include)
#undef VIEW

/* Ends with an entry whose name is NULL. */
extern const View views[];

/* NULL is the default view. For an unknown name the error lists the views. */
const View *view_find(const char *name, Error *error);

/* Builds options->view, arranged and with the profile's warnings. The caller frees the table, also
 * after a failure. */
bool view_build(const Profile *profile, const ReportOptions *options, Table *table, Error *error);

/* For --name: the name that is the text, or else the only one that contains it. NAME_NONE, with the
 * reason, if there is none. */
NameId view_find_subject(const Profile *profile, const char *text, Error *error);

/* Adds the profile's warnings to the table's, as view_build does. */
void table_add_warnings(Table *table, const Profile *profile);

#endif
