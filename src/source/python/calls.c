/* The hot path of --python-calls. */
#include "source/python/calls.h"

#include <sys/queue.h>

#include "record/framework.h"
#include "source/python/code_names.h"
#include "source/python/open_calls.h"

typedef struct PythonThread {
    OpenCalls calls;
    LIST_ENTRY(PythonThread) link;
} PythonThread;

static __thread PythonThread *this_thread __attribute__((tls_model("initial-exec")));

/* A thread leaves the list as it exits, when it no longer holds the GIL. */
static pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, PythonThread) threads;

static bool before_program;

void python_calls_prepare(bool starting_up) {
    STORE(before_program, starting_up);
}

void python_calls_end_all(void) {
    pthread_mutex_lock(&threads_lock);
    for (PythonThread *thread = LIST_FIRST(&threads); thread; thread = LIST_NEXT(thread, link))
        while (thread->calls.count)
            scope_end_slow(thread->calls.items[--thread->calls.count].token);
    pthread_mutex_unlock(&threads_lock);
}

void python_calls_forked(void) {
    threads_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    LIST_INIT(&threads);
    if (this_thread)
        LIST_INSERT_HEAD(&threads, this_thread, link);
}

static void thread_free(void *data) {
    PythonThread *thread = data;
    this_thread = NULL;
    pthread_mutex_lock(&threads_lock);
    LIST_REMOVE(thread, link);
    pthread_mutex_unlock(&threads_lock);
    vec_free(&thread->calls);
    free(thread);
}

static NOINLINE PythonThread *thread_make(void) {
    static ThreadDataKind kind = {.size_bytes = sizeof(PythonThread), .release = thread_free};
    this_thread = framework_thread_data(&kind);
    if (this_thread) {
        pthread_mutex_lock(&threads_lock);
        LIST_INSERT_HEAD(&threads, this_thread, link);
        pthread_mutex_unlock(&threads_lock);
    }
    return this_thread;
}

/* Python calls leave the last of the session's room to operators and the program's own scopes. */
static NOINLINE uint64_t call_record_slow(const CodeName *name) {
    if (!SCTAB_RECORDING())
        return 0;
    if (framework_look(name->hash, STYLE_PYTHON) != PATH_NO_ROOM)
        return framework_begin(name->hash, name->text, STYLE_PYTHON);
    record_warn("python_call_cap", 1,
                "Python call near --max-paths or --max-names, not recorded; its time and its "
                "operators went to its caller");
    return 0;
}

/* Whether a call that is not plain, or is inside a fold, is recorded. */
static NOINLINE bool fold_follow(OpenCall *call, const CodeName *name, bool outermost) {
    bool folded = outermost ? LOAD(before_program) : call[-1].folds;
    if (name->role == CODE_OWN_MODULE || (name->role == CODE_ENTRY && outermost)) {
        STORE(before_program, false);
        return true;
    }
    call->folds = folded || name->role == CODE_FOLDS;
    return !folded;
}

PyObject *python_call_begins(PyObject *callable, PyObject *const *arguments, size_t flagged_count,
                             PyObject *keywords) {
    (void)callable, (void)flagged_count, (void)keywords;
    PythonThread *thread = this_thread;
    if (UNLIKELY(!thread) && !(thread = thread_make()))
        return py.none;
    const CodeName *name = code_name(arguments[0]);
    OpenCall *call = open_calls_push(&thread->calls);
    if (UNLIKELY(!call))
        return py.none;
    *call = (OpenCall){.identity = arguments[0]};
    bool outermost = thread->calls.count == 1;
    if (UNLIKELY(!name) || (UNLIKELY(outermost || name->role != CODE_PLAIN || call[-1].folds) &&
                            !fold_follow(call, name, outermost)))
        return py.none;
    const SpoolNode *node = scope_try_begin(node_key(name->hash, STYLE_PYTHON));
    call->token = LIKELY(node) ? node->guard : call_record_slow(name);
    return py.none;
}

PyObject *python_call_ends(PyObject *callable, PyObject *const *arguments, size_t flagged_count,
                           PyObject *keywords) {
    (void)callable, (void)flagged_count, (void)keywords;
    PythonThread *thread = this_thread;
    uint64_t token = LIKELY(thread) ? open_calls_remove(&thread->calls, arguments[0]) : 0;
    if (LIKELY(token))
        scope_end(token);
    return py.none;
}
