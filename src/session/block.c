/* Blocks: the figures of a stretch of a program, whatever records around it.
 *
 * With no session running, a block starts one. Otherwise it shares that session, and its figures
 * are the difference of two snapshots, so the session loses nothing and its open scopes go on. */
#include <string.h>
#include <time.h>

#include "base/last_error.h"
#include "model/difference/difference.h"
#include "record/recorder.h"
#include "session/options.h"
#include "session/state.h"

/* What a block can turn on in a session that is running already. */
#define ADDABLE_FLAGS                                                                              \
    (SCTAB_CUDA | SCTAB_TORCH | SCTAB_SHAPES | SCTAB_MODULES | SCTAB_PYTHON_CALLS | SCTAB_TENSORS)

struct sctab_block {
    struct sctab_block *next;
    uint32_t flags;
    uint64_t generation; /* of the recording that it began in */
    Profile *earlier;    /* NULL if it began with that recording */
    SnapshotSeries series;
};

/* Guarded by the session's lock. Threads may end their blocks in any order. */
static sctab_block *open_blocks;
static bool blocks_started_session; /* so the last of them to end stops it */

#define FLAG_SETTER(name, flag)                                                                    \
    static bool name(void *target, const char *value, Error *error) {                              \
        (void)value, (void)error;                                                                  \
        ((sctab_options *)target)->flags |= (flag);                                                \
        return true;                                                                               \
    }
FLAG_SETTER(set_cuda, SCTAB_CUDA)
FLAG_SETTER(set_torch, SCTAB_TORCH)
FLAG_SETTER(set_tensors, SCTAB_TENSORS)

/* `run` needs no flag for these, but a block does. */
static const Option block_options[] = {
    {"cuda", NULL, "Time CUDA work", .set = set_cuda},
    {"torch", NULL, "Record PyTorch's operators", .set = set_torch},
    {"tensors", NULL, "Track the memory of PyTorch's tensors", .set = set_tensors},
    {0},
};

static uint32_t open_blocks_flags(void) {
    uint32_t flags = 0;
    for (const sctab_block *block = open_blocks; block; block = block->next)
        flags |= block->flags;
    return flags & ADDABLE_FLAGS;
}

/* Caps and counters are fixed when a session starts. A timeline is too, but a block that asks for
 * one still has its table without, so that is no reason to stop the program. */
static bool sharing_check(sctab_options options, Error *error) {
    const sctab_options defaults = SCTAB_OPTIONS_INIT;
    options.flags &= ~(uint32_t)(ADDABLE_FLAGS | SCTAB_TIMELINE);
    return memcmp(&options, &defaults, sizeof options) == 0 ||
           error_set(error,
                     "a session is running already, and a block inside it can add only cuda, "
                     "torch, shapes, modules, python-calls and tensors; give other options "
                     "to that session, or to `scopetab run`");
}

/* Without the wait, a block would lack its last kernels and have some from before it. */
static Profile *block_snapshot(sctab_block *block, Error *error) {
    sources_wait();
    sources_flush();
    SessionHold hold = session_lock();
    Profile *profile = session_snapshot(&block->series, error);
    session_unlock(hold);
    return profile;
}

/* Both snapshots must turn ticks into time at one rate, and that is measured over the session so
 * far. After a millisecond it is right to about one part in 20,000. */
static void tick_rate_prepare(SnapshotSeries *series) {
    const int64_t needed_ns = 1000000;
    SessionHold hold = session_lock();
    series->began = session.recording->start;
    session_unlock(hold);
    int64_t age_ns = (int64_t)(clock_raw_ns() - series->began.raw_ns);
    if (age_ns >= 0 && age_ns < needed_ns)
        nanosleep(&(struct timespec){.tv_nsec = needed_ns - age_ns}, NULL);
}

static bool block_open(sctab_block *block, const sctab_options *options, Error *error) {
    bool shares = LOAD(session.running);
    if (shares && !sharing_check(*options, error))
        return false;
    if (shares) {
        tick_rate_prepare(&block->series);
        block->earlier = block_snapshot(block, error);
        if (!block->earlier)
            return false;
    } else if (sctab_start(options) != 0) {
        return error_set(error, "%s", sctab_error());
    }
    SessionHold hold = session_lock();
    block->generation = session.recording ? session.recording->generation : 0;
    block->flags = options->flags;
    blocks_started_session |= !shares;
    block->next = open_blocks;
    open_blocks = block;
    uint32_t flags = open_blocks_flags();
    session_unlock(hold);
    sources_add_flags(flags);
    return true;
}

sctab_block *sctab_block_begin(const char *text) {
    session_start_from_environment();
    Error error;
    Arena words = {0};
    sctab_options options = SCTAB_OPTIONS_INIT;
    const Option *const tables[] = {block_options, record_options, NULL};
    SessionHold hold = session_lock();
    sctab_block *block = calloc(1, sizeof *block);
    bool ok =
        block ? options_from_text(tables, &options, text, &words, &error) : error_memory(&error);
    session_unlock(hold);
    ok = ok && block_open(block, &options, &error);
    hold = session_lock();
    arena_free(&words);
    if (!ok) {
        free(block);
        last_error_set(&error);
    }
    session_unlock(hold);
    return ok ? block : NULL;
}

/* Takes the block off the list, and stops the session or the sources that only blocks wanted. Gives
 * whether the recording is still the one that the block began in. */
static bool block_close(sctab_block *block) {
    SessionHold hold = session_lock();
    for (sctab_block **link = &open_blocks; *link; link = &(*link)->next) {
        if (*link == block) {
            *link = block->next;
            break;
        }
    }
    /* After sctab_reset, and in the child of a fork, the recording is a new one. */
    bool same = session.recording && session.recording->generation == block->generation;
    bool running = session.running;
    bool stops = running && !open_blocks && blocks_started_session;
    uint32_t flags = open_blocks_flags();
    if (!open_blocks)
        blocks_started_session = false;
    session_unlock(hold);
    if (stops)
        sctab_stop();
    else if (running)
        sources_add_flags(flags);
    return same;
}

sctab_profile *sctab_block_end(sctab_block *block) {
    Error error = {"the block is NULL"};
    if (!block) {
        last_error_set(&error);
        return NULL;
    }
    bool same_recording = block_close(block);
    Profile *profile = block_snapshot(block, &error);
    bool outermost = thread_own_work_begin();
    if (profile && block->earlier && same_recording) {
        Profile *later = profile;
        profile = profile_difference(later, block->earlier, false, &error);
        profile_free(later);
    }
    if (!profile)
        last_error_set(&error);
    profile_free(block->earlier);
    free(block);
    thread_own_work_end(outermost);
    return (sctab_profile *)profile;
}
