/* Platform layer: the last resort for a message that no profile and no return value can carry.
 *
 * A program may close descriptor 2, and then get that number back for a data file. So the message
 * is written only while the descriptor is the file that the process inherited. */
#ifndef BASE_OS_USERS_STDERR_H
#define BASE_OS_USERS_STDERR_H

/* Writes "scopetab: ", the text and a newline, or nothing. It raises no signal, and keeps errno. */
void users_stderr_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
