/* Folders on POSIX systems. */
#include "base/os/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int path_compare(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool folder_list_more(const char *folder, const char *pattern, Listing *listing) {
    DIR *entries = opendir(folder);
    bool ok = entries != NULL;
    for (const struct dirent *entry; ok && (entry = readdir(entries));) {
        if (fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0) {
            const char *path = arena_printf(&listing->arena, "%s/%s", folder, entry->d_name);
            ok = path && vec_push(&listing->paths, path);
        }
    }
    if (entries)
        closedir(entries);
    return ok;
}

bool folder_list(const char *folder, const char *pattern, Listing *listing) {
    *listing = (Listing){0};
    bool ok = folder_list_more(folder, pattern, listing);
    vec_sort(&listing->paths, path_compare);
    return ok;
}

void listing_free(Listing *listing) {
    vec_free(&listing->paths);
    arena_free(&listing->arena);
}

/* A holder that has been stopped must not hang the program, so after a minute the wait ends. */
static void lock_await(int fd) {
    for (int waited_ms = 0; waited_ms < 60000; waited_ms++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return;
        usleep(1000);
    }
}

int folder_lock(const char *path, bool create) {
    /* The holder before us may remove or rename the folder. */
    for (int attempt = 0; attempt < 100; attempt++) {
        if (create && mkdir(path, 0700) != 0 && errno != EEXIST)
            return -1;
        struct stat held, named;
        int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (fd < 0 && errno == ENOENT && create)
            continue;
        if (fd < 0)
            return -1;
        if (fstat(fd, &held) != 0 || held.st_uid != geteuid() || held.st_mode & 066) {
            close(fd);
            errno = EPERM;
            return -1;
        }
        lock_await(fd);
        if (lstat(path, &named) == 0 && named.st_ino == held.st_ino)
            return fd;
        close(fd);
    }
    errno = EBUSY;
    return -1;
}

void folder_unlock(int lock) {
    if (lock < 0)
        return;
    flock(lock, LOCK_UN);
    close(lock);
}

/* With the hidden files, such as that of a save which was killed half way. */
static void entries_list(const char *path, Listing *listing) {
    folder_list(path, "*", listing);
    folder_list_more(path, ".[!.]*", listing);
}

/* It enters no folder inside, which another user might have swapped for a link. */
static void subfolder_remove(const char *path) {
    Listing listing;
    entries_list(path, &listing);
    VEC_EACH (file, &listing.paths)
        unlink(*file);
    listing_free(&listing);
    rmdir(path);
}

void folder_remove(const char *path) {
    /* A process that is still running may add a file meanwhile. */
    for (int attempt = 0; attempt < 10; attempt++) {
        Listing listing;
        entries_list(path, &listing);
        VEC_EACH (file, &listing.paths)
            if (unlink(*file) != 0 && errno == EISDIR)
                subfolder_remove(*file);
        listing_free(&listing);
        if (rmdir(path) == 0 || errno != ENOTEMPTY)
            return;
    }
}

bool folder_make(const char *path) {
    char *copy = strdup(path);
    for (char *at = copy; at && *at && (at = strchr(at + 1, '/'));) {
        *at = 0;
        mkdir(copy, 0777);
        *at = '/';
    }
    free(copy);
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}
