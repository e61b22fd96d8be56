/* Reading profiles and Chrome traces, in any mix, into the one model. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include "model/profile.h"

typedef struct ImportOptions {
    bool events;        /* fill the timeline */
    bool pytorch_rules; /* fold as --compat pytorch; a .sctab file keeps its stored figures */
    /* Reading is a little faster without what only FLOPs and modules need: NodeKey.arguments of
     * operators, and NodeKey.origin of backward functions. */
    bool plain;
    bool progress; /* show long reads on standard error, if that is a terminal */
    /* What the caller will replace, or NULL. It fails the import by being an input, unless all that
     * it holds goes back into it and it could be read. */
    const char *output;
    bool output_keeps_input;
    /* If set, an unreadable file is passed to this and left out. Otherwise it fails the import. */
    void (*skipped)(void *context, const Error *error);
    /* If set, it may shrink each file's profile before the merge. It is called on any thread, and
     * gives false when memory runs out. */
    bool (*reduce)(void *context, Profile *profile);
    void *context;
} ImportOptions;

/* One trace or .sctab file, known by its content. "-" is standard input. Messages name the file. */
Profile *import_file(const char *path, const ImportOptions *options, Error *error);

/* Files, and the profiles and traces in folders, read in parallel and merged in the order given. */
Profile *import_paths(char *const *paths, size_t count, const ImportOptions *options, Error *error);

/* Gives false, with the reason, to stop. The profile lasts only for the call. */
typedef bool ProfileVisitor(void *context, const Profile *profile, Error *error);

/* Reads a file or a folder as import_paths does, but passes each file's profile to `visit`, in
 * order and one at a time, with options->context. */
bool import_each(const char *path, const ImportOptions *options, ProfileVisitor *visit,
                 Error *error);

#endif
