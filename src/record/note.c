/* Leaving a note. The preloaded libraries hold a copy of this file. */
#include "record/note.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/process.h"

/* Every common file system keeps a link this short inside its inode. */
#define SHORT_TEXT_BYTES 60

socklen_t note_socket_address(const char *folder, struct sockaddr_un *address) {
    const char *slash = strrchr(folder, '/');
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "%s", slash ? slash + 1 : folder);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1));
}

static bool link_make(const char *folder, const char *inner, const char *name, const char *text) {
    char path[1200], short_text[SHORT_TEXT_BYTES];
    snprintf(path, sizeof path, "%s/%s/%s", folder, inner, name);
    snprintf(short_text, sizeof short_text, "%s", text);
    return symlink(text, path) == 0 || errno == EEXIST || symlink(short_text, path) == 0;
}

/* By raw system calls, which are no cancellation points. */
static bool datagram_send(const char *folder, const char *guests, const char *name,
                          const char *text) {
    char datagram[NOTE_TEXT_BYTES];
    struct sockaddr_un address;
    socklen_t address_bytes = note_socket_address(folder, &address);
    snprintf(datagram, sizeof datagram, "%s %s %s", guests, name, text);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return false;
    long sent =
        syscall(SYS_sendto, fd, datagram, strlen(datagram), MSG_NOSIGNAL, &address, address_bytes);
    syscall(SYS_close, fd);
    return sent > 0;
}

bool note_leave(const char *folder, const char *guests, const char *code, const char *text) {
    if (!folder || !*folder)
        return false;
    int programs_errno = errno;
    char name[96];
    ProcessIdentity self = os_identity();
    snprintf(name, sizeof name, "%" PRId64 "-%" PRIu64 ".%.40s.note", self.pid, self.born, code);
    bool left = link_make(folder, ".", name, text);
    if (!left && guests && *guests)
        left = link_make(folder, guests, name, text) || datagram_send(folder, guests, name, text);
    errno = programs_errno;
    return left;
}

bool note_process_lost(const char *folder, const char *guests, const char *cause) {
    char text[NOTE_TEXT_BYTES / 2];
    snprintf(text, sizeof text, "%.24s: %s", program_invocation_short_name, cause);
    return note_leave(folder, guests, NOTE_PROCESS_LOST, text);
}
