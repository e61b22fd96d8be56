/* The guests' subfolder and socket, and turning notes into warnings. */
#include "collect/guests.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/recording.h"

static int socket_open(const char *folder) {
    struct sockaddr_un address;
    socklen_t address_bytes = note_socket_address(folder, &address);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (const struct sockaddr *)&address, address_bytes) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

void guests_admit(Guests *guests, const char *folder) {
    uint64_t secret[2];
    char path[SPOOL_PATH_BYTES];
    *guests = (Guests){.socket = -1};
    if (geteuid() != 0 || getrandom(secret, sizeof secret, GRND_NONBLOCK) != sizeof secret)
        return;
    guests->socket = socket_open(folder);
    /* Whoever has taken the socket's name would be sent the secret. */
    if (guests->socket < 0 && errno == EADDRINUSE)
        return;
    snprintf(guests->name, sizeof guests->name, GUESTS_PREFIX "%016" PRIx64 "%016" PRIx64,
             secret[0], secret[1]);
    snprintf(path, sizeof path, "%s/%s", folder, guests->name);
    /* Others may pass through both folders but list neither, so they need the secret. */
    if (mkdir(path, 0700) == 0 && chmod(path, 01733) == 0)
        chmod(folder, 0711);
}

void guests_hear(const Guests *guests, const char *folder) {
    char datagram[NOTE_TEXT_BYTES], path[SPOOL_PATH_BYTES + NOTE_TEXT_BYTES];
    /* Any local user can send, so the loop has an end, and the secret is checked. */
    for (int heard = 0; *guests->name && guests->socket >= 0 && heard < 65536; heard++) {
        ssize_t length = recv(guests->socket, datagram, sizeof datagram - 1, 0);
        if (length < 0)
            return;
        datagram[length] = 0;
        char *text = datagram;
        const char *secret = strsep(&text, " "), *name = strsep(&text, " ");
        if (!text || strcmp(secret, guests->name) != 0 || fnmatch("*.note", name, FNM_PATHNAME))
            continue;
        snprintf(path, sizeof path, "%s/%s", folder, name);
        if (symlink(text, path) != 0)
            continue; /* the process has left this note before */
    }
}

static int name_compare(const void *a, const void *b) {
    return strcmp(strrchr(*(const char *const *)a, '/'), strrchr(*(const char *const *)b, '/'));
}

bool group_list(const char *folder, const char *pattern, Listing *listing) {
    Listing subfolders = {0};
    bool ok = folder_list(folder, pattern, listing) &&
              folder_list(folder, GUESTS_PREFIX "*", &subfolders);
    VEC_EACH (subfolder, &subfolders.paths)
        ok = ok && folder_list_more(*subfolder, pattern, listing);
    listing_free(&subfolders);
    vec_sort(&listing->paths, name_compare);
    return ok;
}

static bool note_add(const char *path, Profile *profile) {
    char text[NOTE_TEXT_BYTES], code[48];
    ssize_t length = readlink(path, text, sizeof text - 1);
    if (length < 0 || sscanf(strrchr(path, '/'), "%*[^.].%40[a-z_]", code) != 1)
        return true;
    text[length] = 0;
    if (strcmp(code, NOTE_PROCESS_LOST) != 0)
        return profile_warn(profile, code, 1, "%s", text);
    return profile_warn(profile, code, 1,
                        "process that could not record at all, left out (SCOPETAB_SPOOL_DIR "
                        "chooses another place for recordings); first: %s",
                        text);
}

bool notes_collect(const char *folder, Profile *profile) {
    Listing listing;
    bool ok = true;
    group_list(folder, "*.note", &listing);
    VEC_EACH (path, &listing.paths)
        ok = ok && note_add(*path, profile);
    listing_free(&listing);
    return ok;
}
