/* Python's entry in the table of sources: whether Python functions are recorded. */
#include "base/os/cpu_basics.h"
#include "record/hooks.h"
#include "source/python/calls.h"
#include "source/python/code_names.h"
#include "source/python/events.h"
#include "source/python/interpreter.h"
#include "source/source.h"

static bool wanted;

static void calls_follow_wish(void) {
    if (!LOAD(wanted)) {
        python_events_stop();
        python_calls_end_all();
        return;
    }
    if (!python_gil_require())
        return;
    python_calls_prepare(!py.Py_IsInitialized());
    if (!code_names_prepare() || !python_events_start())
        record_warn("python_calls_taken", 1,
                    "process whose Python calls are not recorded, since other profilers or "
                    "debuggers hold Python's hooks");
}

static void wish_set(bool calls) {
    if (EXCHANGE(wanted, calls) || calls)
        python_run(calls_follow_wish);
}

static void session_began(const SourceStart *start) {
    wish_set(start->options->flags & SCTAB_PYTHON_CALLS);
}

static void session_ends(void) {
    wish_set(false);
}

static void process_forked(bool recording) {
    (void)recording;
    python_calls_forked();
}

const Source python_source = {
    .start = session_began,
    .stop = session_ends,
    .forked = process_forked,
};
