/* What an event's category stands for. */
#ifndef IMPORT_CHROME_CATEGORIES_H
#define IMPORT_CHROME_CATEGORIES_H

#include "import/fold/event.h"

/* The profiler's own costs, which the rules make either KIND_SKIPPED or NODE_SCOPE. */
enum { KIND_OVERHEAD = KIND_SKIPPED + 1 };

/* For category_kind. */
uint8_t category_search(Text category);

/* A NodeKind or a KIND_ value; NODE_SCOPE for an unknown category. */
ALWAYS_INLINE uint8_t category_kind(Text category) {
    /* Nearly every event of a PyTorch trace has one of these, spelled so. */
    if (text_is(category, "cpu_op"))
        return NODE_OPERATOR;
    if (text_is(category, "cuda_runtime"))
        return NODE_API;
    if (text_is(category, "python_function"))
        return NODE_PYTHON;
    if (text_is(category, "kernel"))
        return NODE_KERNEL;
    return category.length ? category_search(category) : NODE_SCOPE;
}

typedef enum FlowKind { FLOW_OTHER, FLOW_FROM_OPERATOR, FLOW_FROM_RUNTIME } FlowKind;

/* Whether flows of the category lead to device work, and from where. */
ALWAYS_INLINE FlowKind category_flow(Text category) {
    if (text_is(category, "ac2g") || text_is(category, "async_npu") ||
        text_is(category, "cpu_to_cuda") || text_is(category, "async_gpu") ||
        text_is(category, "async_cpu_to_gpu"))
        return FLOW_FROM_OPERATOR;
    return text_is(category, "HostToDevice") ? FLOW_FROM_RUNTIME : FLOW_OTHER;
}

#endif
