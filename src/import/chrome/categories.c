/* Kineto's activity types, under their names of today and of 2021, and scopetab's own. Letter case
 * does not matter. */
#include "import/chrome/categories.h"

typedef struct Category {
    const char *text;
    uint8_t length, kind;
} Category;

#define CATEGORY(text, kind)                                                                       \
    { text, sizeof(text) - 1, kind }

static const Category categories[] = {
    CATEGORY("cpu_op", NODE_OPERATOR),
    CATEGORY("python_function", NODE_PYTHON),
    CATEGORY("kernel", NODE_KERNEL),
    CATEGORY("user_annotation", NODE_ANNOTATION),
    CATEGORY("gpu_memcpy", NODE_COPY),
    CATEGORY("gpu_memset", NODE_MEMSET),
    CATEGORY("gpu_user_annotation", NODE_DEVICE_ANNOTATION),
    CATEGORY("operator", NODE_OPERATOR),
    CATEGORY("runtime", NODE_API),
    CATEGORY("memcpy", NODE_COPY),
    CATEGORY("memset", NODE_MEMSET),
    CATEGORY("hpu_op", NODE_API),
    CATEGORY("mtia_ccp_events", NODE_KERNEL),
    /* The profiler's own span, and its own costs, which lie inside the calls that they slowed. */
    CATEGORY("trace", KIND_SKIPPED),
    CATEGORY("overhead", KIND_OVERHEAD),
    /* Measurements and analyses of work that has records of its own. */
    CATEGORY("external_correlation", KIND_SKIPPED),
    CATEGORY("mtia_insight", KIND_SKIPPED),
    CATEGORY("mtia_counters", KIND_SKIPPED),
    CATEGORY("xpu_scope_profiler", KIND_SKIPPED),
    CATEGORY("scopetab_overflow", NODE_OVERFLOW),
    CATEGORY("scopetab_step", KIND_STEP),
    CATEGORY("scopetab_session", KIND_SESSION),
};

/* Each backend has CUDA's categories under its own prefix, as in xpu_sync and musa_runtime. */
static const char *const backends[] = {"cuda", "xpu",  "mtia", "privateuse1", "glow",
                                       "hip",  "rocm", "musa", "mlu",         "npu"};
static const Category backend_categories[] = {
    CATEGORY("runtime", NODE_API),
    CATEGORY("driver", NODE_API),
    CATEGORY("sync", KIND_SYNC),
    CATEGORY("event", KIND_SKIPPED),
    CATEGORY("notifier", KIND_SKIPPED),
    CATEGORY("memcpy", NODE_COPY),
    CATEGORY("memset", NODE_MEMSET),
    CATEGORY("user_annotation", NODE_DEVICE_ANNOTATION),
    CATEGORY("profiler_range", KIND_COUNTER_RANGE),
};

static uint8_t kind_in(const Category *list, size_t count, Text text) {
    for (size_t i = 0; i < count; i++)
        if (text.length == list[i].length && text_is_like(text, list[i].text))
            return list[i].kind;
    return NODE_SCOPE;
}

uint8_t category_search(Text category) {
    uint8_t kind = kind_in(categories, COUNT_OF(categories), category);
    const char *bar = kind == NODE_SCOPE ? memchr(category.bytes, '_', category.length) : NULL;
    Text backend = {category.bytes, bar ? (size_t)(bar - category.bytes) : 0};
    for (size_t i = 0; bar && i < COUNT_OF(backends); i++)
        if (text_is_like(backend, backends[i]))
            return kind_in(backend_categories, COUNT_OF(backend_categories),
                           text_after(category, backend.length + 1));
    return kind;
}
