/* The threads of a pipeline. Each takes an item through all the stages if it can, which keeps the
 * item in that processor's cache; an item that is early is committed by whoever holds it up. */
#include "import/io/pipeline.h"

#include <pthread.h>

typedef struct Crew {
    const Pipeline *pipeline;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t fetched, committed;
    bool fetching, committing, exhausted, stopped;
    bool ready[PIPELINE_SLOTS(PIPELINE_THREADS_MAX)];
} Crew;

/* These two are entered and left with the lock held. */
static bool crew_fetch(Crew *crew, unsigned *slot) {
    unsigned slots = PIPELINE_SLOTS(crew->pipeline->threads);
    for (;;) {
        if (crew->exhausted || crew->stopped)
            return false;
        if (!crew->fetching && crew->fetched - crew->committed < slots)
            break;
        pthread_cond_wait(&crew->changed, &crew->lock);
    }
    *slot = (unsigned)(crew->fetched % slots);
    crew->fetching = true;
    pthread_mutex_unlock(&crew->lock);
    bool more = crew->pipeline->fetch(crew->pipeline->context, *slot);
    pthread_mutex_lock(&crew->lock);
    crew->fetching = false;
    crew->exhausted = !more;
    crew->fetched += more;
    pthread_cond_broadcast(&crew->changed);
    return more;
}

static void crew_commit(Crew *crew) {
    while (!crew->committing && !crew->stopped) {
        unsigned slot = (unsigned)(crew->committed % PIPELINE_SLOTS(crew->pipeline->threads));
        if (!crew->ready[slot])
            return;
        crew->committing = true;
        pthread_mutex_unlock(&crew->lock);
        bool ok = crew->pipeline->commit(crew->pipeline->context, slot);
        pthread_mutex_lock(&crew->lock);
        crew->committing = crew->ready[slot] = false;
        crew->stopped = !ok;
        crew->committed++;
        pthread_cond_broadcast(&crew->changed);
    }
}

static void *crew_work(void *context) {
    Crew *crew = context;
    unsigned slot;
    pthread_mutex_lock(&crew->lock);
    while (crew_fetch(crew, &slot)) {
        pthread_mutex_unlock(&crew->lock);
        crew->pipeline->work(crew->pipeline->context, slot);
        pthread_mutex_lock(&crew->lock);
        crew->ready[slot] = true;
        crew_commit(crew);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

bool pipeline_run(const Pipeline *pipeline) {
    Crew crew = {.pipeline = pipeline,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER};
    pthread_t helpers[PIPELINE_THREADS_MAX];
    unsigned started = 0;
    while (started + 1 < pipeline->threads &&
           pthread_create(&helpers[started], NULL, crew_work, &crew) == 0)
        started++;
    crew_work(&crew);
    while (started)
        pthread_join(helpers[--started], NULL);
    pthread_cond_destroy(&crew.changed);
    pthread_mutex_destroy(&crew.lock);
    return !crew.stopped;
}
