/* Platform layer: the standard streams of a command that stands in for another program. */
#ifndef CLI_OS_STREAMS_H
#define CLI_OS_STREAMS_H

/* Opens /dev/null on each standard stream that is closed, so that no file of ours gets its number
 * and then our messages. A program that we start still finds the stream closed. */
void streams_plug(void);

/* Replaces descriptors 0 to `last` with /dev/null. While we hold a pipe open, its other end cannot
 * see the program close it. */
void streams_let_go(int last);

#endif
