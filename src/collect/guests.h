/* Guests: processes of root's `run` that have become another user, and so cannot write in the
 * group's folder. record/note.h has their side. */
#ifndef COLLECT_GUESTS_H
#define COLLECT_GUESTS_H

#include "base/os/folder.h"
#include "model/profile.h"
#include "record/note.h"

typedef struct Guests {
    char name[GUESTS_BYTES]; /* of their subfolder; empty if there is none */
    int socket;              /* with a name: for the notes of those who cannot reach it, or -1 */
} Guests;

/* Makes the subfolder and the socket, if this process is root's. They last until it exits. */
void guests_admit(Guests *guests, const char *folder);
/* Moves the notes that have come by socket into the folder. */
void guests_hear(const Guests *guests, const char *folder);

/* folder_list over a group's folder and its guests' subfolder, sorted by file name. */
bool group_list(const char *folder, const char *pattern, Listing *listing);

/* Adds a warning for each note in the folder. False when memory runs out. */
bool notes_collect(const char *folder, Profile *profile);

#endif
