/* From registers and a copy of the stack to a node of the tree.
 *
 * A stack is the open scopes, then native and Python frames in the order of their calls. The
 * recorder does not note where on the stack a scope began, so scopes come first. */
#include <string.h>

#include "collect/sampling/state.h"

/* After reading the mappings has not explained an address, which a bad guess at a caller causes. */
#define REFRESH_PAUSE_NS 200000000

bool stack_unwind(Sampling *sampling, WatchedProcess *process, const TakenStack *stack) {
    Unwinding *result = &sampling->unwinding;
    bool ok = unwind(&process->space, stack->registers, &stack->copy, result);
    /* The search for a caller cannot tell a library that is new to us from a stray number. */
    if (ok && !result->whole &&
        (!result->frames.count || monotonic_ns() >= process->refresh_after_ns)) {
        libraries_refresh(sampling, process);
        ok = unwind(&process->space, stack->registers, &stack->copy, result);
        if (!result->whole)
            process->refresh_after_ns = monotonic_ns() + REFRESH_PAUSE_NS;
    }
    sampling->out_of_memory |= !ok;
    return result->whole;
}

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* A program that has Python linked into it keeps its own functions. */
static bool is_interpreter(const CodeFunction *function) {
    const char *file = code_file_name(function->file);
    return begins_with(file, "python") || begins_with(file, "libpython") ||
           begins_with(function->name, "_Py") || begins_with(function->name, "PyEval_");
}

/* `exact` has the line of the call or of the sample, and `whole` stands for the function. */
static void path_add(Sampling *sampling, uint32_t exact, uint32_t whole) {
    if (exact == TREE_NONE || whole == TREE_NONE ||
        !vec_reserve(&sampling->whole_functions, sampling->path.count + 1) ||
        !vec_push(&sampling->path, exact)) {
        sampling->out_of_memory = true;
        return;
    }
    sampling->whole_functions.items[sampling->path.count - 1] = whole;
    TreeFrame *frame = &sampling->tree.frames.items[whole];
    frame->uses_in_stack =
        frame->last_stack == sampling->stack_number ? frame->uses_in_stack + 1 : 1;
    frame->last_stack = sampling->stack_number;
}

static void note_add(Sampling *sampling, const char *text) {
    uint32_t frame = tree_note_frame(&sampling->tree, text);
    if (!sampling->path.count || sampling->path.items[sampling->path.count - 1] != frame)
        path_add(sampling, frame, frame);
}

static void named_add(Sampling *sampling, const WatchedProcess *process, NamedFrame frame) {
    const KnownName *known = name_find(process, frame.key);
    if (!known) {
        note_add(sampling, "[unknown]");
        return;
    }
    SampleTree *tree = &sampling->tree;
    uint32_t line = known->python_minor ? python_line(known, frame.instruction) : 0;
    path_add(sampling, tree_named_frame(tree, known->name, known->file, line, known->kind),
             tree_named_frame(tree, known->name, known->file, known->first_line, known->kind));
}

static void native_add(Sampling *sampling, const NativeFrame *frame, bool has_python) {
    const CodeFunction *function = frame->function;
    if (!function)
        note_add(sampling, "[generated code]");
    else if (!(has_python && is_interpreter(function)) &&
             strcmp(code_file_name(function->file), "libscopetab-hooks.so") != 0)
        path_add(sampling, tree_native_frame(&sampling->tree, function, frame->address),
                 tree_native_frame(&sampling->tree, function, 0));
}

/* A Python frame goes just before the first native frame that lies wholly below its anchor. */
static void calls_add(Sampling *sampling, const WatchedProcess *process, const TakenStack *stack) {
    size_t python_left = stack->python_count;
    for (size_t i = sampling->unwinding.frames.count; i-- > 0;) {
        const NativeFrame *native = &sampling->unwinding.frames.items[i];
        while (python_left && native->stack_end != UINT64_MAX) {
            NamedFrame python = stack->frames[python_left - 1];
            if (python.anchor >= stack->copy.address && python.anchor < native->stack_end)
                break;
            named_add(sampling, process, python);
            python_left--;
        }
        /* Our wrapper of Python's import would look like the cost of all that is imported. */
        bool wraps_python = python_left && native->function &&
                            begins_with(code_file_name(native->function->file), "libscopetab");
        if (!wraps_python)
            native_add(sampling, native, stack->python_count != 0);
    }
    while (python_left)
        named_add(sampling, process, stack->frames[--python_left]);
}

/* A function that calls itself from two lines has 2^depth stacks that differ only in their lines.
 * So a caller that is on the stack more than once goes without the line of its call. */
static void recursion_simplify(Sampling *sampling) {
    for (size_t i = 0; i + 1 < sampling->path.count; i++) {
        uint32_t whole = sampling->whole_functions.items[i];
        if (sampling->tree.frames.items[whole].uses_in_stack > 1)
            sampling->path.items[i] = whole;
    }
}

uint32_t stack_place(Sampling *sampling, WatchedProcess *process, uint32_t root,
                     const TakenStack *stack, StacksKind kind) {
    sampling->path.count = 0;
    sampling->stack_number++;
    for (uint32_t i = stack->scope_count; i-- > 0;)
        named_add(sampling, process, stack->frames[stack->python_count + i]);
    size_t scopes = sampling->path.count;
    if (!sampling->unwinding.whole || stack->python_count == PYTHON_FRAMES_MAX)
        note_add(sampling, "[incomplete stack]");
    calls_add(sampling, process, stack);
    if (sampling->path.count == scopes)
        note_add(sampling, "[unknown]");
    recursion_simplify(sampling);
    return sampling->path.count
               ? tree_stack(&sampling->tree, root, sampling->path.items, sampling->path.count, kind)
               : TREE_NONE;
}
