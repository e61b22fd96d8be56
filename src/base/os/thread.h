/* Platform layer: the library's own threads. They block every signal, which stay the program's. */
#ifndef BASE_OS_THREAD_H
#define BASE_OS_THREAD_H

#include <pthread.h>
#include <semaphore.h>

#include "base/error.h"
#include "base/util.h"

/* A thread that calls `tick` again and again, with a rest between calls. */
typedef struct Ticker {
    pthread_t thread;
    sem_t stop;
    void (*tick)(void);
    int period_ms;
} Ticker;

bool ticker_start(Ticker *ticker, void (*tick)(void), int period_ms, Error *error);
/* Returns once the thread has ended. */
void ticker_stop(Ticker *ticker);

/* Runs a job that may never end on a thread of its own, and waits. False if time ran out: the job
 * then goes on alone. Where no thread can be made, the caller runs it. */
bool os_run_within(void (*job)(void), int limit_ms);

#endif
