/* Platform layer: folders that only this user can enter, and what is in a folder. */
#ifndef BASE_OS_FOLDER_H
#define BASE_OS_FOLDER_H

#include "base/arena.h"
#include "base/vec.h"

typedef struct Listing {
    VEC(const char *) paths; /* sorted */
    Arena arena;
} Listing;

/* The entries of `folder` whose names match a shell pattern. False, with errno set, on failure;
 * the listing is to be freed either way. */
bool folder_list(const char *folder, const char *pattern, Listing *listing);
/* Adds those of another folder at the end. */
bool folder_list_more(const char *folder, const char *pattern, Listing *listing);
void listing_free(Listing *listing);

/* Locks a folder, which must be this user's and neither readable nor writable for others, against
 * other processes that do the same, and with `create` makes it if need be. Gives the lock, or -1
 * with errno set. */
int folder_lock(const char *path, bool create);
void folder_unlock(int lock);

/* Removes a folder with its files, and its subfolders with theirs. */
void folder_remove(const char *path);
/* Makes a folder and its parents, as `mkdir -p` does. */
bool folder_make(const char *path);

#endif
