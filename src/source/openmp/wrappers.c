/* Running a region's body, on each worker, inside a scope for the scope that began the region.
 *
 * analyse/openmp_stacks.c knows these functions in sampled stacks by their prefix, openmp_wrap_. */
#include "source/openmp/wrappers.h"

#include <stdarg.h>

#include "record/causes/causes.h"

#define WORKER_NAME "[OpenMP worker]"

typedef struct Team {
    uint64_t cause;
    const ThreadState *master;
} Team;

/* False if the region is to run as it is. PyTorch's operators are left alone, so that their table
 * has the rows and the shares of PyTorch's own. */
static bool team_begin(Team *team) {
    *team = (Team){sctab_cause_here().opaque, &thread_state};
    return team->cause && thread_owner()->style != STYLE_OPERATOR;
}

/* The master gets no scope, since that would take the self time of the one that it is in. */
static uint64_t member_begin(const Team *team) {
    if (team->master == &thread_state)
        return cause_ticks();
    ScopeName name = {label_hash(WORKER_NAME, strlen(WORKER_NAME)), WORKER_NAME};
    return caused_begin(team->cause, name, STYLE_ANNOTATION, (ScopeName){0});
}

static void member_end(const Team *team, uint64_t begun) {
    if (team->master == &thread_state)
        cause_add_own_share(team->cause, begun);
    else
        sctab_scope_end(begun);
}

/* ---- gcc's entries, which libomp has too ---- */

typedef void Body(void *data);

typedef struct GompRegion {
    void *reductions; /* GOMP_parallel_reductions reads the first word of a body's data */
    Body *body;
    void *data;
    Team team;
} GompRegion;

static void openmp_wrap_body(void *context) {
    const GompRegion *region = context;
    uint64_t begun = member_begin(&region->team);
    region->body(region->data);
    member_end(&region->team, begun);
}

static void region_wrap(GompRegion *region, Body **body, void **data) {
    *region = (GompRegion){.body = *body, .data = *data};
    if (!team_begin(&region->team))
        return;
    *body = openmp_wrap_body;
    *data = region;
}

#define TAKES_NOTHING
#define GIVES_NOTHING
#define TAKES_SECTIONS unsigned count,
#define GIVES_SECTIONS count,
#define TAKES_RANGE long start, long end, long step,
#define GIVES_RANGE start, end, step,
#define TAKES_CHUNKS TAKES_RANGE long chunk,
#define GIVES_CHUNKS GIVES_RANGE chunk,

/* Each entry's name after GOMP_, and its parameters between the number of threads and the flags. */
#define GOMP_ENTRIES(ENTRY)                                                                        \
    ENTRY(parallel, NOTHING)                                                                       \
    ENTRY(parallel_sections, SECTIONS)                                                             \
    ENTRY(parallel_loop_static, CHUNKS)                                                            \
    ENTRY(parallel_loop_dynamic, CHUNKS)                                                           \
    ENTRY(parallel_loop_guided, CHUNKS)                                                            \
    ENTRY(parallel_loop_nonmonotonic_dynamic, CHUNKS)                                              \
    ENTRY(parallel_loop_nonmonotonic_guided, CHUNKS)                                               \
    ENTRY(parallel_loop_runtime, RANGE)                                                            \
    ENTRY(parallel_loop_nonmonotonic_runtime, RANGE)                                               \
    ENTRY(parallel_loop_maybe_nonmonotonic_runtime, RANGE)

#define GOMP_WRAPPER(name, more)                                                                   \
    static AnyFunction *runtime_##name;                                                            \
    static void openmp_wrap_##name(Body *body, void *data, unsigned threads,                       \
                                   TAKES_##more unsigned flags) {                                  \
        GompRegion region;                                                                         \
        region_wrap(&region, &body, &data);                                                        \
        ((__typeof__(&openmp_wrap_##name))ACQUIRE(runtime_##name))(body, data, threads,            \
                                                                   GIVES_##more flags);            \
    }

GOMP_ENTRIES(GOMP_WRAPPER)

static AnyFunction *runtime_reductions;

static unsigned openmp_wrap_reductions(Body *body, void *data, unsigned threads, unsigned flags) {
    GompRegion region;
    region_wrap(&region, &body, &data);
    memcpy(&region.reductions, region.data, sizeof region.reductions);
    return ((__typeof__(&openmp_wrap_reductions))ACQUIRE(runtime_reductions))(body, data, threads,
                                                                              flags);
}

/* ---- clang's and Intel's entry ----
 *
 * __kmpc_fork_call takes a word for each variable that the region shares, and passes them on to the
 * body. C cannot forward a varying number of arguments, so these always pass SHARED_MAX; a function
 * ignores those that it does not expect. A region with more goes straight to the runtime. */

#define SHARED_MAX 64
#define WORDS_4(words, at) (words)[(at)], (words)[(at) + 1], (words)[(at) + 2], (words)[(at) + 3]
#define WORDS_16(words, at)                                                                        \
    WORDS_4(words, at), WORDS_4(words, (at) + 4), WORDS_4(words, (at) + 8),                        \
        WORDS_4(words, (at) + 12)
#define ALL_WORDS(words)                                                                           \
    WORDS_16(words, 0), WORDS_16(words, 16), WORDS_16(words, 32), WORDS_16(words, 48)

typedef void Microtask(int32_t *thread, int32_t *place, ...);
typedef void ForkCall(void *location, int32_t count, AnyFunction *body, ...);

typedef struct KmpRegion {
    Microtask *body;
    Team team;
    void *shared[SHARED_MAX];
} KmpRegion;

#define FOR_ASSEMBLY __attribute__((used, visibility("hidden")))
FOR_ASSEMBLY AnyFunction *openmp_runtime_fork;
FOR_ASSEMBLY ForkCall openmp_wrap_fork;
__attribute__((visibility("hidden"))) AnyFunction openmp_wrap_fork_entry;

static void openmp_wrap_microtask(int32_t *thread, int32_t *place, const KmpRegion *region) {
    uint64_t begun = member_begin(&region->team);
    region->body(thread, place, ALL_WORDS(region->shared));
    member_end(&region->team, begun);
}

void openmp_wrap_fork(void *location, int32_t count, AnyFunction *body, ...) {
    KmpRegion region = {.body = (Microtask *)body};
    va_list shared;
    va_start(shared, body);
    for (int32_t at = 0; at < count; at++)
        region.shared[at] = va_arg(shared, void *);
    va_end(shared);
    ForkCall *fork_call = (ForkCall *)ACQUIRE(openmp_runtime_fork);
    if (team_begin(&region.team))
        fork_call(location, 1, (AnyFunction *)openmp_wrap_microtask, &region);
    else
        fork_call(location, count, body, ALL_WORDS(region.shared));
}

_Static_assert(SHARED_MAX == 64, "the assembly below and ALL_WORDS have this number");

__asm__(".pushsection .text\n.balign 16\n.globl openmp_wrap_fork_entry\n"
        ".hidden openmp_wrap_fork_entry\n.type openmp_wrap_fork_entry, %function\n"
        "openmp_wrap_fork_entry:\n.cfi_startproc\n"
#if defined(__aarch64__)
        "hint 34\ncmp w1, 64\nb.gt 1f\nb openmp_wrap_fork\n"
        "1: adrp x16, openmp_runtime_fork\nldr x16, [x16, :lo12:openmp_runtime_fork]\nbr x16\n"
#else
        "endbr64\ncmp $64, %esi\njle openmp_wrap_fork\njmp *openmp_runtime_fork(%rip)\n"
#endif
        ".cfi_endproc\n.size openmp_wrap_fork_entry, . - openmp_wrap_fork_entry\n.popsection");

#define GOMP_ROW(name, more) {"GOMP_" #name, (AnyFunction *)openmp_wrap_##name, &runtime_##name},

const RegionEntry region_entries[] = {
    {"GOMP_parallel_reductions", (AnyFunction *)openmp_wrap_reductions, &runtime_reductions},
    {"__kmpc_fork_call", openmp_wrap_fork_entry, &openmp_runtime_fork},
    GOMP_ENTRIES(GOMP_ROW){NULL, NULL, NULL},
};
