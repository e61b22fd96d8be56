/* Giving calls of modules, and backward functions, the path of their nn.Module.
 *
 * With with_stack=True, PyTorch records each module's call as a Python frame "nn.Module: Linear_0".
 * Its path is the names of the module frames around it, joined with dots. A backward function has
 * the sequence number of the forward operator that created it, and takes that operator's path. */
#include "import/fold/modules.h"

#include <stdio.h>

#include "import/fold/types.h"

/* A module deeper than this has the path of the one around it. */
enum { PATH_BYTES_MAX = 2048 };

/* A module's frame, or a forward operator. */
typedef struct Visit {
    Span *span;
    const AutogradCall *call; /* NULL for a module */
} Visit;

typedef struct OpenModule {
    int64_t end_ns;
    NameId path;
} OpenModule;

typedef struct Forward {
    uint64_t key; /* the process and the sequence number */
    int64_t start_ns;
    uint32_t track;
    NameId path;
} Forward;

/* How many backward functions of one forward thread have their sequence number on one track. */
typedef struct Vote {
    uint32_t forward_thread, track;
    uint64_t count;
} Vote;

typedef struct Modules {
    Trace *trace;
    VEC(Visit) visits;
    VEC(OpenModule) open;
    VEC(Forward) forwards;
    VEC(Vote) votes;
    Index vote_index;
} Modules;

static int visit_compare(const void *left, const void *right) {
    const Visit *a = left, *b = right;
    if (a->span->start_ns != b->span->start_ns)
        return COMPARE(a->span->start_ns, b->span->start_ns);
    if (a->span->duration_ns != b->span->duration_ns)
        return COMPARE(b->span->duration_ns, a->span->duration_ns);
    return !a->call != !b->call ? COMPARE(!b->call, !a->call) : COMPARE(a->span, b->span);
}

static int forward_compare(const void *left, const void *right) {
    const Forward *a = left, *b = right;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    return a->track != b->track ? COMPARE(a->track, b->track) : COMPARE(a->start_ns, b->start_ns);
}

static uint64_t forward_key(const Track *track, const AutogradCall *call) {
    return (uint64_t)track->process << 32 | call->sequence;
}

static bool span_set_origin(Trace *trace, Span *span, NameId path) {
    uint32_t type = type_variant(trace, span->type, trace->types.items[span->type].kind, path);
    span->type = type == INDEX_NONE ? span->type : type;
    return type != INDEX_NONE;
}

static bool module_enter(Modules *modules, Span *span, NameId outer) {
    Trace *trace = modules->trace;
    const char *name = profile_text(trace->profile, trace->types.items[span->type].name);
    char text[PATH_BYTES_MAX];
    int length = snprintf(text, sizeof text, "%s%s%s", profile_text(trace->profile, outer),
                          outer ? "." : "", name + strlen(MODULE_FRAME_PREFIX));
    NameId path = length < PATH_BYTES_MAX ? names_intern_text(&trace->profile->names, text) : outer;
    return path != NAME_NONE && span_set_origin(trace, span, path) &&
           vec_push(&modules->open, (OpenModule){span->start_ns + span->duration_ns, path});
}

static bool visits_list(Modules *modules, Track *track) {
    modules->visits.count = 0;
    VEC_EACH (span, &track->spans)
        if (modules->trace->types.items[span->type].is_module &&
            !vec_push(&modules->visits, (Visit){span, NULL}))
            return false;
    VEC_EACH (call, &track->autograd_calls)
        if (!call->forward_thread &&
            !vec_push(&modules->visits, (Visit){&track->spans.items[call->span], call}))
            return false;
    vec_sort(&modules->visits, visit_compare);
    return true;
}

static bool track_visit(Modules *modules, uint32_t position) {
    Track *track = &modules->trace->tracks.items[position];
    if (!visits_list(modules, track))
        return false;
    modules->open.count = 0;
    VEC_EACH (visit, &modules->visits) {
        int64_t start_ns = visit->span->start_ns;
        while (modules->open.count &&
               modules->open.items[modules->open.count - 1].end_ns <= start_ns)
            modules->open.count--;
        NameId path =
            modules->open.count ? modules->open.items[modules->open.count - 1].path : NAME_EMPTY;
        if (!visit->call && !module_enter(modules, visit->span, path))
            return false;
        if (visit->call && !vec_push(&modules->forwards, (Forward){forward_key(track, visit->call),
                                                                   start_ns, position, path}))
            return false;
    }
    return true;
}

/* An operator shows the number that the next backward function will get, so those that create none
 * share it with the one that does. That one is the last. */
static void forwards_keep_last(Modules *modules) {
    vec_sort(&modules->forwards, forward_compare);
    size_t kept = 0;
    VEC_EACH (forward, &modules->forwards) {
        const Forward *last = kept ? &modules->forwards.items[kept - 1] : NULL;
        kept -= last && last->key == forward->key && last->track == forward->track;
        modules->forwards.items[kept++] = *forward;
    }
    modules->forwards.count = kept;
}

static size_t forwards_find(const Modules *modules, uint64_t key) {
    size_t low = 0, high = modules->forwards.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (modules->forwards.items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Vote *vote_find(Modules *modules, uint32_t forward_thread, uint32_t track) {
    uint64_t hash = hash_numbers(forward_thread, track);
    INDEX_EACH (at, &modules->vote_index, hash)
        if (at < modules->votes.count && modules->votes.items[at].track == track &&
            modules->votes.items[at].forward_thread == forward_thread)
            return &modules->votes.items[at];
    if (!index_add(&modules->vote_index, hash, (uint32_t)modules->votes.count) ||
        !vec_push(&modules->votes, (Vote){forward_thread, track, 0}))
        return NULL;
    return &modules->votes.items[modules->votes.count - 1];
}

/* Each thread counts sequence numbers for itself, and a backward function names its forward thread
 * by a number of PyTorch's own that is no tid. So a first round, with `voting`, counts where each
 * forward thread's sequence numbers are found, and the second takes the track that has the most. */
static bool backward_match(Modules *modules, uint32_t position, const AutogradCall *call,
                           bool voting) {
    Track *track = &modules->trace->tracks.items[position];
    Span *span = &track->spans.items[call->span];
    uint64_t key = forward_key(track, call), best = 0;
    NameId path = NAME_EMPTY;
    for (size_t i = forwards_find(modules, key);
         i < modules->forwards.count && modules->forwards.items[i].key == key; i++) {
        const Forward *forward = &modules->forwards.items[i];
        if (forward->start_ns > span->start_ns)
            continue;
        Vote *vote = vote_find(modules, call->forward_thread, forward->track);
        if (!vote)
            return false;
        vote->count += voting;
        /* On a CPU, backward runs on the forward thread. That settles a tie. */
        uint64_t score = 2 * vote->count + (forward->track == position);
        path = score > best ? forward->path : path;
        best = max_u64(best, score);
    }
    return voting || !path || span_set_origin(modules->trace, span, path);
}

static bool origins_assign(Modules *modules) {
    Trace *trace = modules->trace;
    for (uint32_t i = 0; i < trace->tracks.count; i++)
        if (!track_visit(modules, i))
            return false;
    forwards_keep_last(modules);
    for (int round = 0; round < 2; round++)
        for (uint32_t i = 0; i < trace->tracks.count; i++)
            VEC_EACH (call, &trace->tracks.items[i].autograd_calls)
                if (call->forward_thread && !backward_match(modules, i, call, round == 0))
                    return false;
    return true;
}

bool modules_assign(Trace *trace) {
    Modules modules = {.trace = trace};
    bool ok = !trace->has_modules || origins_assign(&modules);
    trace->has_modules = false;
    VEC_EACH (track, &trace->tracks)
        vec_free(&track->autograd_calls);
    vec_free(&modules.visits);
    vec_free(&modules.open);
    vec_free(&modules.forwards);
    vec_free(&modules.votes);
    index_free(&modules.vote_index);
    return ok;
}
