/* Decides at the end of each step whether the next one is traced. */
#include "source/device/traced_steps.h"

#include <pthread.h>

#include "base/vocabulary.h"
#include "record/device_hooks.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TracingSwitch *tracing_switch;
static uint64_t period;
static bool traced; /* the current step */
static bool due;    /* a traced step is owed, as the switch was refused */

static void step_ends(uint64_t next_step) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&lock);
    if (tracing_switch) {
        /* Set at each step, since a reset forgets it. */
        record_device_figure(FIGURE_DEVICE_EVERY, period);
        if (!traced)
            sctab_mark(UNTRACED_MARK);
        due |= next_step % period == 0;
        if ((due && traced) || tracing_switch(due)) {
            traced = due;
            due = false;
        }
    }
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
}

void traced_steps_start(uint64_t every, TracingSwitch *change) {
    if (every < 2)
        return;
    pthread_mutex_lock(&lock);
    tracing_switch = change;
    period = every;
    traced = true;
    due = false;
    pthread_mutex_unlock(&lock);
    record_watch_steps(step_ends);
}

void traced_steps_stop(void) {
    record_watch_steps(NULL);
    pthread_mutex_lock(&lock);
    tracing_switch = NULL;
    pthread_mutex_unlock(&lock);
}

void traced_steps_forked(void) {
    record_watch_steps(NULL);
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    tracing_switch = NULL;
}
