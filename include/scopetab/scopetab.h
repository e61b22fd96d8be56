/* scopetab: mark scopes, and control the session that records them. See docs/recording.md.
 *
 * Every function may be called from any thread. Those that record are also safe in a signal
 * handler, keep errno, and do nothing when no session records. Names are copied.
 *
 * With SCTAB_DISABLE defined, the headers compile to nothing and the library need not be linked. */
#ifndef SCOPETAB_SCOPETAB_H
#define SCOPETAB_SCOPETAB_H

/* clang-format off */

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define SCTAB_VERSION_MAJOR 1
#define SCTAB_VERSION_MINOR 1
#define SCTAB_VERSION_PATCH 0

/* Names that end in an underscore serve these headers only. */
#define SCTAB_INLINE_ static inline __attribute__((unused, no_instrument_function))
#ifdef SCTAB_DISABLE
#define SCTAB_API_ SCTAB_INLINE_
#define SCTAB_OFF_(...)                                                                            \
    { __VA_ARGS__; }
#else
#if defined(__has_attribute) && !defined(__CUDACC__)
#if __has_attribute(noplt)
#define SCTAB_API_ __attribute__((visibility("default"), noplt))
#endif
#endif
#ifndef SCTAB_API_
#define SCTAB_API_ __attribute__((visibility("default")))
#endif
#define SCTAB_OFF_(...) ;
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, such as "1.0.0". */
SCTAB_API_ const char *sctab_version(void) SCTAB_OFF_(return "")

/* Functions that can fail give -1 or NULL. This says why, until the thread's next failure. */
SCTAB_API_ const char *sctab_error(void) SCTAB_OFF_(return "scopetab is compiled out")

/* ---- Scopes ---- */

/* Begins a scope that the same thread's next unpaired sctab_end ends. */
SCTAB_API_ void sctab_begin(const char *name) SCTAB_OFF_((void)name)
SCTAB_API_ void sctab_end(void) SCTAB_OFF_()

/* What the macros are made of. A site remembers one name, which saves reading it again: it starts
 * zeroed and is always passed with the same text. It may be NULL. A token of 0 ends nothing. */
typedef struct sctab_site {
    uint64_t opaque;
} sctab_site;
typedef uint64_t sctab_token;

SCTAB_API_ sctab_token sctab_scope_begin(sctab_site *site, const char *name)
    SCTAB_OFF_((void)site; (void)name; return 0)
SCTAB_API_ void sctab_scope_end(sctab_token token) SCTAB_OFF_((void)token)

/* SCTAB_SCOPE(name) lasts to the end of its block, however that is left: by return, goto or an
 * exception. The name is any string, and is evaluated only while recording; a literal is fastest.
 * A jump past it, into the rest of its block, does not compile.
 * SCTAB_FUNCTION() is a scope named after the function; a lambda's name also has its line. */
#ifdef SCTAB_DISABLE
#define SCTAB_SCOPE(...) (void)sizeof(__VA_ARGS__)
#define SCTAB_FUNCTION() (void)0
#define SCTAB_RECORDING() 0
#else
#define SCTAB_SCOPE(...) SCTAB_SCOPE_NAMED_(__VA_ARGS__)
#define SCTAB_FUNCTION() SCTAB_FUNCTION_SCOPE_(__COUNTER__)
/* True while a session records. It costs one load. */
#define SCTAB_RECORDING() sctab_is_recording_()

extern __attribute__((visibility("default"))) int sctab_recording_;

SCTAB_INLINE_ __attribute__((always_inline)) int sctab_is_recording_(void) {
    return __atomic_load_n(&sctab_recording_, __ATOMIC_RELAXED) != 0;
}

SCTAB_INLINE_ void sctab_scope_leave_(const sctab_token *token) {
    if (*token)
        sctab_scope_end(*token);
}

/* For SCTAB_FUNCTION() in what may be a lambda, since a compiler gives two of those one name. */
SCTAB_API_ sctab_token sctab_operator_begin_(sctab_site *site, const char *name, int line);

/* For the Python package: finds the OpenMP regions of libraries loaded since the session began. */
SCTAB_API_ void sctab_libraries_look_(void);

#ifdef __cplusplus
#define SCTAB_FUNCTION_SCOPE_(number)                                                              \
    SCTAB_TOKEN_(number, sizeof __func__ == sizeof "operator()"                                    \
                             ? sctab_operator_begin_(SCTAB_SITE_(), __PRETTY_FUNCTION__, __LINE__) \
                             : sctab_scope_begin(SCTAB_SITE_(), __PRETTY_FUNCTION__))
#else
#define SCTAB_FUNCTION_SCOPE_(number) SCTAB_SCOPE_AT_(number, __func__, 1)
#endif
/* In C, gcc would let a jump skip the token and still end it. It lets none skip a type like this. */
#if defined(__cplusplus) || defined(__clang__)
#define SCTAB_NO_JUMP_(number)
#else
#define SCTAB_NO_JUMP_(number)                                                                     \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wvla\"")                     \
    typedef char (*sctab_scope_cannot_be_jumped_##number##_)[((void)0, 1)] __attribute__((unused)); \
    _Pragma("GCC diagnostic pop")
#endif
/* After inlining, a parameter can be constant too, yet differ between callers: hence the quote. */
#define SCTAB_SCOPE_NAMED_(...)                                                                    \
    SCTAB_SCOPE_(__COUNTER__, (__VA_ARGS__),                                                       \
                 (#__VA_ARGS__)[0] == '"' && __builtin_constant_p((__VA_ARGS__)))
#define SCTAB_SCOPE_(number, name, fixed) SCTAB_SCOPE_AT_(number, name, fixed)
/* The linker joins an inline function's statics by name, and the number differs between files. So
 * the site's name has none. */
#define SCTAB_SITE_() __extension__({ static sctab_site sctab_site_; &sctab_site_; })
#define SCTAB_SCOPE_AT_(number, name, fixed)                                                       \
    SCTAB_TOKEN_(number, sctab_scope_begin((fixed) ? SCTAB_SITE_() : NULL, name))
#define SCTAB_TOKEN_(number, begin)                                                                \
    SCTAB_NO_JUMP_(number)                                                                         \
    const sctab_token sctab_token_##number##_                                                      \
        __attribute__((cleanup(sctab_scope_leave_), unused)) = SCTAB_RECORDING() ? (begin) : 0
#endif

/* ---- Spans, marks, threads and memory ---- */

/* A span that may end on any thread. It has a row of its own and takes no time from scopes. */
typedef struct sctab_async {
    uint64_t opaque[2];
} sctab_async;

SCTAB_API_ sctab_async sctab_async_begin(const char *name)
    SCTAB_OFF_(sctab_async none = {{0, 0}}; (void)name; return none)
SCTAB_API_ void sctab_async_end(sctab_async span) SCTAB_OFF_((void)span)

/* A cause is a thread's innermost scope, as a value to hand to another thread along with a task.
 * It needs no freeing, and may be used many times, also after that scope has ended. */
typedef struct sctab_cause {
    uint64_t opaque;
} sctab_cause;

SCTAB_API_ sctab_cause sctab_cause_here(void) SCTAB_OFF_(sctab_cause none = {0}; return none)
/* Begins a scope that works for `cause`, and that sctab_scope_end ends. A report with
 * --across-threads shows it inside the cause. With a zeroed cause it is an ordinary scope. */
SCTAB_API_ sctab_token sctab_scope_begin_for(sctab_cause cause, const char *name)
    SCTAB_OFF_((void)cause; (void)name; return 0)

/* An instant: a row with calls and no time. */
SCTAB_API_ void sctab_mark(const char *name) SCTAB_OFF_((void)name)
/* Ends a step and begins the next. Step 0 begins with the session. */
SCTAB_API_ void sctab_step(void) SCTAB_OFF_()
/* Names the calling thread, for this session and later ones. The first 63 bytes are kept.
 * It is not for signal handlers. */
SCTAB_API_ void sctab_thread_name(const char *name) SCTAB_OFF_((void)name)

typedef enum sctab_space { SCTAB_HOST = 0, SCTAB_DEVICE = 1 } sctab_space;

/* Report an allocation or a free. It belongs to the calling thread's innermost scope. */
SCTAB_API_ void sctab_allocated(sctab_space space, size_t size_bytes)
    SCTAB_OFF_((void)space; (void)size_bytes)
SCTAB_API_ void sctab_freed(sctab_space space, size_t size_bytes)
    SCTAB_OFF_((void)space; (void)size_bytes)

/* ---- Sessions ---- */

enum {
    SCTAB_TIMELINE = 1,      /* also keep each event */
    SCTAB_CUDA = 2,          /* time CUDA work, through CUPTI */
    SCTAB_NO_STATISTICS = 4, /* keep no min, max, deviation or percentiles */
    SCTAB_NO_MEMORY = 8,     /* ignore allocations and frees */
    /* For a process that runs CPython; see docs/operators.md. Elsewhere they do nothing. */
    SCTAB_TORCH = 16,         /* PyTorch's operators, from now or from `import torch` */
    SCTAB_SHAPES = 32,        /* their input shapes and types; implies SCTAB_TORCH */
    SCTAB_MODULES = 64,       /* each nn.Module call; implies SCTAB_TORCH */
    SCTAB_PYTHON_CALLS = 128, /* each Python function as a scope */
    SCTAB_TENSORS = 256,      /* memory from PyTorch's allocators; implies SCTAB_TORCH */
    /* For a session that times CUDA work; see docs/cuda.md. At most one of the two. */
    SCTAB_WHOLE_GRAPHS = 512,        /* time a graph's launch as one row, and not its nodes */
    SCTAB_GRAPH_OWNER_CAPTURE = 1024 /* give a graph's work to the scopes that were captured */
};

/* Start from SCTAB_OPTIONS_INIT. Zero and NULL mean the default. Strings are copied. */
typedef struct sctab_options {
    uint32_t size;      /* sizeof(sctab_options) */
    uint32_t flags;     /* any of the above */
    const char *output; /* a .sctab file, written at stop or exit and recoverable after a crash */
    uint32_t max_paths; /* call paths, over all threads */
    uint32_t max_names;
    uint32_t max_depth;
    uint32_t max_threads; /* threads that keep a tree of their own after they exit */
    uint64_t max_timeline_bytes;
    const char *counters;        /* GPU counters and presets, with commas; implies SCTAB_CUDA */
    const char *counter_kernels; /* measure only kernels whose names match */
    uint64_t counter_launches;   /* measure at most this many launches */
    uint64_t device_every;       /* trace CUDA work in only one step of this many */
    uint64_t keep_last_ns;       /* keep the events of only this long; implies SCTAB_TIMELINE */
} sctab_options;

#define SCTAB_OPTIONS_INIT                                                                         \
    { sizeof(sctab_options), 0, NULL, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, 0 }

/* A process has one session at a time. Each of these gives 0, or -1. `options` may be NULL. */
SCTAB_API_ int sctab_start(const sctab_options *options) SCTAB_OFF_((void)options; return 0)
/* Ends the session and writes its output. Its figures stay until the next start. */
SCTAB_API_ int sctab_stop(void) SCTAB_OFF_(return 0)
/* While paused, no scope begins; those already open still end. */
SCTAB_API_ int sctab_pause(void) SCTAB_OFF_(return 0)
SCTAB_API_ int sctab_resume(void) SCTAB_OFF_(return 0)
/* Forgets everything so far, open scopes included, and goes on. */
SCTAB_API_ int sctab_reset(void) SCTAB_OFF_(return 0)

/* ---- Profiles ---- */

/* Figures that no longer change. One thread at a time may use a profile or a table. */
typedef struct sctab_profile sctab_profile;

/* The running session so far, or the last one that stopped. Other threads go on recording. */
SCTAB_API_ sctab_profile *sctab_snapshot(void) SCTAB_OFF_(return NULL)
SCTAB_API_ sctab_profile *sctab_load(const char *path) SCTAB_OFF_((void)path; return NULL)
SCTAB_API_ void sctab_profile_free(sctab_profile *profile) SCTAB_OFF_((void)profile)

/* Below, a NULL profile means a snapshot taken now. `options` is NULL or the options of
 * `scopetab report`, as in "--view tree --limit 10"; quotes keep spaces. */
SCTAB_API_ int sctab_save(const sctab_profile *profile, const char *path)
    SCTAB_OFF_((void)profile; (void)path; return 0)
SCTAB_API_ int sctab_print(const sctab_profile *profile, FILE *out, const char *options)
    SCTAB_OFF_((void)profile; (void)out; (void)options; return 0)

/* A block gives the figures of one stretch of the program, on all threads. It starts a session if
 * none is running. Otherwise, as under `scopetab run`, it leaves that session whole and running.
 * `options` is NULL, or recording flags of `scopetab run` and any of --cuda, --torch and --tensors,
 * as in "--timeline --cuda". sctab_block_end frees the block; the caller frees the profile. */
typedef struct sctab_block sctab_block;

SCTAB_API_ sctab_block *sctab_block_begin(const char *options) SCTAB_OFF_((void)options; return NULL)
SCTAB_API_ sctab_profile *sctab_block_end(sctab_block *block) SCTAB_OFF_((void)block; return NULL)

/* The rows that `--format json` gives, with the same field names. A table needs no profile. */
typedef struct sctab_table sctab_table;

/* As a row number: the fields of "totals". */
#define SCTAB_TOTALS SIZE_MAX

SCTAB_API_ sctab_table *sctab_query(const sctab_profile *profile, const char *options)
    SCTAB_OFF_((void)profile; (void)options; return NULL)
SCTAB_API_ size_t sctab_table_rows(const sctab_table *table) SCTAB_OFF_((void)table; return 0)
/* For a row or field that is absent these give NULL or 0, and sctab_error says so. */
SCTAB_API_ const char *sctab_table_text(const sctab_table *table, size_t row, const char *field)
    SCTAB_OFF_((void)table; (void)row; (void)field; return NULL)
SCTAB_API_ int64_t sctab_table_integer(const sctab_table *table, size_t row, const char *field)
    SCTAB_OFF_((void)table; (void)row; (void)field; return 0)
SCTAB_API_ double sctab_table_real(const sctab_table *table, size_t row, const char *field)
    SCTAB_OFF_((void)table; (void)row; (void)field; return 0)
SCTAB_API_ void sctab_table_free(sctab_table *table) SCTAB_OFF_((void)table)

#ifdef __cplusplus
}
#endif

#endif
