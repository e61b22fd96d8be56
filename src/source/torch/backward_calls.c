/* A wrap around the engine's run_backward, which blocks its thread while autograd's threads work.
 */
#include "source/torch/backward_calls.h"

#include "source/torch/fast_ranges.h"

#define BACKWARD_FUNCTION "autograd::engine::evaluate_function"

typedef PyObject *KeywordMethod(PyObject *self, PyObject *arguments, PyObject *keywords);

uint64_t backward_calls_open;
static uint64_t causes[64]; /* by bit */
static PyMethod *original;

/* Gives the call's bit, or 0 if none is free. */
static uint64_t call_open(uint64_t cause) {
    uint64_t open = LOAD(backward_calls_open), bit;
    do
        bit = ~open & (open + 1);
    while (bit && !SWAP_IF(backward_calls_open, &open, open | bit));
    if (bit)
        PUBLISH(causes[__builtin_ctzll(bit)], cause);
    return bit;
}

static PyObject *run_backward(PyObject *self, PyObject *arguments, PyObject *keywords) {
    uint64_t cause = sctab_cause_here().opaque, bit = cause ? call_open(cause) : 0;
    PyObject *result = ((KeywordMethod *)(void (*)(void))original)(self, arguments, keywords);
    if (bit) {
        PUBLISH(causes[__builtin_ctzll(bit)], 0);
        FETCH_ADD(backward_calls_open, -bit);
    }
    return result;
}

void backward_calls_watch(void) {
    static bool tried;
    if (tried)
        return;
    tried = true;
    if (!torch_method_wrap(python_global("torch._C", "_ImperativeEngine"), "run_backward", true,
                           (PyMethod *)(void (*)(void))run_backward, &original))
        record_warn("torch_backward_calls", 1,
                    "process whose PyTorch has an unknown autograd engine, so --across-threads "
                    "cannot find what called backward");
}

/* Autograd's threads serve all callers, and do not say which. Of several calls in progress, the
 * earliest is taken: a later one is most often a checkpoint's, made from inside it. */
uint64_t backward_cause(const char *name) {
    uint64_t open = LOAD(backward_calls_open);
    if (!open || strncmp(name, BACKWARD_FUNCTION, strlen(BACKWARD_FUNCTION)) != 0)
        return 0;
    /* A thread that is inside a scope is itself the caller, as on a CPU. */
    return sctab_cause_here().opaque ? 0 : ACQUIRE(causes[__builtin_ctzll(open)]);
}
