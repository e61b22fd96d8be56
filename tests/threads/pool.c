/* Two scopes hand tasks to other threads, and one task hands on a further one. */
#include <pthread.h>
#include <scopetab/scopetab.h>
#include <unistd.h>

typedef struct Task {
    sctab_cause cause;
    const char *name;
    unsigned sleep_ms;
    struct Task *further;
} Task;

static void task_hand_over(Task *task);

static void *task_run(void *context) {
    Task *task = context;
    SCTAB_SCOPE("worker loop");
    sctab_token token = sctab_scope_begin_for(task->cause, task->name);
    usleep(task->sleep_ms * 1000);
    if (task->further)
        task_hand_over(task->further);
    sctab_scope_end(token);
    return NULL;
}

static void task_run_elsewhere(Task *task) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, task_run, task) == 0)
        pthread_join(thread, NULL);
}

static void task_hand_over(Task *task) {
    task->cause = sctab_cause_here();
    task_run_elsewhere(task);
}

int main(void) {
    Task stale = {.name = "stale"}, late = {.name = "task", .sleep_ms = 2};
    {
        SCTAB_SCOPE("forgotten");
        stale.cause = sctab_cause_here();
    }
    sctab_reset();
    {
        SCTAB_SCOPE("load");
        task_hand_over(&(Task){.name = "task", .sleep_ms = 9});
        task_hand_over(&(Task){.name = "task", .further = &(Task){.name = "further"}});
    }
    {
        SCTAB_SCOPE("save");
        late.cause = sctab_cause_here();
        sctab_scope_end(sctab_scope_begin_for(late.cause, "at once"));
    }
    task_run_elsewhere(&late);
    task_run_elsewhere(&stale);
    task_hand_over(&(Task){.name = "no cause"});
    return 0;
}
