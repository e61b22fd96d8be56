/* The callbacks that PyTorch makes at the start and end of each RecordFunction: the hot path. */
#include "source/torch/operators.h"

#include "record/device_hooks.h"
#include "source/torch/backward.h"
#include "source/torch/backward_calls.h"
#include "source/torch/inputs.h"

static bool with_shapes, with_origins;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* ---- Scopes ---- */

typedef struct Details {
    TorchValues inputs;
    const ModuleName *origin;
} Details;

/* Shapes can vary without end. When room runs short the operator is still counted, without them. */
static NOINLINE uint64_t detailed_begin_slow(ScopeName name, uint64_t hash, Style style,
                                             Details details) {
    PathState state = framework_look(hash, style);
    if (state == PATH_KNOWN)
        return framework_begin(hash, name.text, style);
    InputsText inputs;
    char text[sizeof inputs + 1024];
    const char *const parts[DETAILS] = {[DETAIL_SHAPES] = inputs.shapes,
                                        [DETAIL_ARGUMENTS] = inputs.arguments,
                                        [DETAIL_ORIGIN] =
                                            details.origin ? details.origin->path : ""};
    if (state == PATH_NEW && torch_inputs_spell(&inputs, details.inputs, name.text) &&
        framework_spell(text, sizeof text, parts, name.text))
        return framework_begin(hash, text, style);
    record_warn("shapes_cap", 1,
                "operator call counted without its shapes and module: they were too long, or "
                "--max-paths or --max-names was near");
    return framework_begin(name.hash, name.text, style);
}

/* PyTorch's own work pushes the tree out of the nearest cache, so this fetches what is needed soon:
 * the bucket that the end will add to, and the node that followed this one in the first step. */
ALWAYS_INLINE void node_prefetch_next(const SpoolNode *node) {
    /* Prefetching an address that is not mapped would walk the page tables each time. */
    if (node_can_sample(node)) // NOLINTNEXTLINE(performance-no-int-to-ptr): as in node_sample
        __builtin_prefetch((void *)(node->counts_origin + spool_bucket(node->latest) * 8), 1);
    __builtin_prefetch(node->children);
    __builtin_prefetch(node->next ? node->next : node, 1);
}

ALWAYS_INLINE uint64_t record_function_begin(const RecordFunction *function, ScopeName name,
                                             Style style, const ModuleName *origin) {
    Details details = {.origin = origin};
    if (LOAD(with_shapes))
        details.inputs = MEMBER(TorchValues, function, torch.layout.inputs_at);
    bool detailed = details.inputs.count || origin;
    uint64_t hash = name.hash;
    if (detailed)
        hash = (torch_inputs_hash(details.inputs, name) + (origin ? origin->hash : 0)) | UINT64_C(1)
                                                                                             << 63;
    const SpoolNode *node = scope_try_begin(node_key(hash, style));
    if (UNLIKELY(!node))
        return detailed ? detailed_begin_slow(name, hash, style, details)
                        : framework_begin(hash, name.text, style);
    node_prefetch_next(node);
    return node->guard;
}

ALWAYS_INLINE ScopeName name_of(const char *text) {
    return (ScopeName){label_hash(text, strlen(text)), text};
}

/* Before any scope begins, and with its token before any ends. */
ALWAYS_INLINE void thread_move_on(TorchThread *thread, uint64_t ending) {
    thread->newest_hash = 0;
    if (UNLIKELY(thread->held.token))
        held_call_count(&thread->held, ending);
}

ALWAYS_INLINE TorchCall *call_begin(TorchThread *thread) {
    thread_move_on(thread, 0);
    thread->begun++;
    return torch_call_make(thread);
}

/* ---- Operators ---- */

ALWAYS_INLINE TorchContext *operator_begin_of(const RecordFunction *function,
                                              const ModuleName *origin) {
    TorchThread *thread = SCTAB_RECORDING() ? torch_thread() : NULL;
    if (UNLIKELY(!thread))
        return NULL;
    ScopeName name = name_of(torch.name(function));
    bool same = name.hash == thread->newest_hash;
    TorchCall *call = call_begin(thread);
    if (UNLIKELY(!call))
        return NULL;
    call->role = same ? CALL_SAME_AS_PARENT : CALL_PLAIN;
    thread->newest_hash = name.hash;
    uint64_t cause = UNLIKELY(LOAD(backward_calls_open)) ? backward_cause(name.text) : 0;
    if (UNLIKELY(cause))
        call->token =
            caused_begin(cause, name, STYLE_OPERATOR,
                         origin ? (ScopeName){origin->hash, origin->path} : (ScopeName){0});
    else
        call->token = record_function_begin(function, name, STYLE_OPERATOR, origin);
    return &call->context;
}

static TorchContext *operator_begin(const RecordFunction *function) {
    return operator_begin_of(function, NULL);
}

static TorchContext *backward_begin(const RecordFunction *function) {
    return operator_begin_of(function, LOAD(with_origins) ? backward_origin(function) : NULL);
}

static void operator_end(const RecordFunction *function, TorchContext *context) {
    (void)function;
    const TorchCall *call = (const TorchCall *)context;
    TorchThread *thread = torch_this_thread;
    if (UNLIKELY(!call))
        return;
    if (LIKELY(thread))
        thread_move_on(thread, call->token);
    if (UNLIKELY(call->role == CALL_SAME_AS_PARENT) && thread && call->token)
        held_call_take(&thread->held, call->token);
    else
        scope_end(call->token);
}

uint64_t operator_begin_named(TorchThread *thread, const char *name) {
    thread_move_on(thread, 0);
    return framework_begin(name_of(name).hash, name, STYLE_OPERATOR);
}

void operator_end_named(TorchThread *thread, uint64_t token) {
    thread_move_on(thread, 0);
    scope_end(token);
}

/* ---- Ranges ---- */

#define PROFILER_STEP "ProfilerStep#"

static CallRole range_role(const RecordFunction *function, const char *name) {
    /* NCCL's ranges are marked async, but they cover the launch, and so own their kernels. */
    if (torch.is_async(function) && !starts_with(name, "nccl:"))
        return CALL_ASYNC;
    if (starts_with(name, PROFILER_STEP))
        return CALL_PROFILER_STEP;
    return starts_with(name, "Optimizer.step#") ? CALL_OPTIMIZER_STEP : CALL_PLAIN;
}

static TorchContext *range_begin(const RecordFunction *function) {
    TorchThread *thread = SCTAB_RECORDING() ? torch_thread() : NULL;
    TorchCall *call = thread ? call_begin(thread) : NULL;
    if (!call)
        return NULL;
    const char *name = torch.name(function);
    call->role = range_role(function, name);
    if (call->role == CALL_ASYNC) {
        call->span = sctab_async_begin(name);
        return &call->context;
    }
    if (call->role == CALL_PROFILER_STEP) {
        char *end;
        const char *number = name + strlen(PROFILER_STEP);
        call->step = strtoull(number, &end, 10);
        call->role = *number >= '0' && *number <= '9' && !*end ? CALL_PROFILER_STEP : CALL_PLAIN;
        name = NUMBERED_STEP_NAME;
    }
    thread->optimizer_steps += call->role == CALL_OPTIMIZER_STEP;
    call->token = record_function_begin(function, name_of(name), STYLE_ANNOTATION, NULL);
    return &call->context;
}

static void range_end(const RecordFunction *function, TorchContext *context) {
    (void)function;
    const TorchCall *call = (const TorchCall *)context;
    TorchThread *thread = torch_this_thread;
    if (!call)
        return;
    if (thread)
        thread_move_on(thread, 0);
    if (call->role == CALL_ASYNC) {
        sctab_async_end(call->span);
        return;
    }
    if (call->role == CALL_PROFILER_STEP && call->token)
        record_step_ends(); /* first, so that the mark of an untraced step falls inside it */
    scope_end(call->token);
    if (call->role == CALL_PROFILER_STEP && call->token)
        framework_step_numbered(call->step);
    if (call->role == CALL_OPTIMIZER_STEP && thread && thread->optimizer_steps &&
        !--thread->optimizer_steps)
        record_implied_step();
}

/* ---- Registration ---- */

TORCH_START_CALLBACK(operator_start, operator_begin);
TORCH_START_CALLBACK(backward_start, backward_begin);
TORCH_START_CALLBACK(range_start, range_begin);

/* Each kind of scope has a callback of its own, so that none has to read the kind. */
enum { FOR_OPERATORS, FOR_BACKWARD, FOR_RANGES, CALLBACKS };

static void callbacks_add(uint64_t handles[CALLBACKS], bool needs_inputs) {
    TorchCallback callbacks[CALLBACKS] = {
        [FOR_OPERATORS] = {.start = operator_start, .end = operator_end},
        [FOR_BACKWARD] = {.start = backward_start, .end = operator_end},
        [FOR_RANGES] = {.start = range_start, .end = range_end}};
    for (int scope = 0; scope < SCOPES; scope++) {
        int kind = scope == SCOPE_USER       ? FOR_RANGES
                   : scope == SCOPE_BACKWARD ? FOR_BACKWARD
                                             : FOR_OPERATORS;
        callbacks[kind].scopes[scope] = true;
    }
    for (int kind = 0; kind < CALLBACKS; kind++) {
        callbacks[kind].sampling_probability = 1;
        callbacks[kind].needs_inputs = needs_inputs;
        handles[kind] = torch.add_callback(callbacks[kind]);
    }
}

/* PyTorch's header says to change callbacks only while no operator runs. From 2.0 it takes a lock,
 * though, and each thread and each open call has a copy of the list. */
void operators_configure(OperatorOptions options) {
    static uint64_t handles[CALLBACKS];
    static bool added;
    STORE(with_origins, options.origins);
    if (added == options.on && with_shapes == options.shapes)
        return;
    for (int kind = 0; added && kind < CALLBACKS; kind++)
        torch.remove_callback(handles[kind]);
    STORE(with_shapes, options.shapes);
    if (options.on) {
        callbacks_add(handles, options.shapes);
        backward_calls_watch();
    }
    added = options.on;
}
