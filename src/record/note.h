/* Notes: warnings from a process that has no spool to put them in. collect/guests.c reads them.
 *
 * A note is a symbolic link, PID-BORN.CODE.note, whose target is the text. Making one takes no
 * descriptor, and for a short text no room on the device, so it works where making a spool has just
 * failed. Each process leaves at most one note for each code. */
#ifndef RECORD_NOTE_H
#define RECORD_NOTE_H

#include <sys/socket.h>
#include <sys/un.h>

#include "base/util.h"

/* A process that had something to record, and could not. The text is "PROGRAM: CAUSE". */
#define NOTE_PROCESS_LOST "process_lost"

/* When root starts `run`, a process may become a user who cannot write in the group's folder. It
 * then uses this subfolder, whose name is a secret that only the run's processes know. One that
 * cannot reach that either, as after chroot, sends "GUESTS NAME TEXT" to a socket of `run`'s. */
#define GUESTS_PREFIX "guests-"
#define GUESTS_BYTES (sizeof GUESTS_PREFIX + 32)
#define NOTE_TEXT_BYTES 512

/* `guests` may be NULL or empty. Safe in a signal handler, and keeps errno. False if the note could
 * not be left. */
bool note_leave(const char *folder, const char *guests, const char *code, const char *text);
/* note_leave for NOTE_PROCESS_LOST. */
bool note_process_lost(const char *folder, const char *guests, const char *cause);

/* The address, in the abstract namespace, of the socket for a group's folder. Gives its size. */
socklen_t note_socket_address(const char *folder, struct sockaddr_un *address);

#endif
