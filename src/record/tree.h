/* A thread's tree: finding and making its nodes, and adding calls to them. Only the thread that has
 * taken a tree calls these on it. */
#ifndef RECORD_TREE_H
#define RECORD_TREE_H

#include "base/hash.h"
#include "record/recording.h"

/* A name as the caller gave it. Names are told apart by their hash alone. */
typedef struct ScopeName {
    uint64_t hash; /* from label_hash */
    const char *text;
} ScopeName;

ALWAYS_INLINE uint64_t label_hash(const char *text, size_t length) {
    return hash_bytes(text, length) | UINT64_C(1) << 63;
}

/* What a node is found by among its siblings. STYLE_BLOCK is 0, so a block's key is the plain hash,
 * which its call site remembers. */
ALWAYS_INLINE uint64_t node_key(uint64_t hash, Style style) {
    return hash ^ (uint64_t)style << 56;
}

/* A *closer* is the value that an end must present to end a scope: a block's token, a function's
 * key, or for the rest, such as sctab_end, this constant of their style. */
ALWAYS_INLINE uint64_t style_closer(Style style) {
    return (uint64_t)style;
}

/* Each NVTX domain has a stack of its own. A range's hash holds the domain's number. */
#define RANGE_DOMAINS 256
#define RANGE_DOMAIN_SHIFT 48

ALWAYS_INLINE uint64_t range_hash(uint64_t hash, uint64_t domain) {
    return (hash & ~((uint64_t)(RANGE_DOMAINS - 1) << RANGE_DOMAIN_SHIFT)) |
           domain << RANGE_DOMAIN_SHIFT;
}

ALWAYS_INLINE uint64_t range_closer(uint64_t domain) {
    return style_closer(STYLE_RANGE) | domain % RANGE_DOMAINS << 8;
}

/* The style of the scopes that `closer` ends; STYLE_BLOCK for any token. */
static inline Style closer_style(uint64_t closer) {
    return closer >> 63 ? STYLE_FUNCTION : closer >> 32 ? STYLE_BLOCK : (Style)(closer & 0xFF);
}

/* A scope that begins during a pause is *skipped*: only counted, so that its end closes no other.
 * The count has functions in its upper 32 bits and other scopes in the lower, since the two need
 * not nest. */
static inline uint64_t skip_unit(Style style) {
    return style == STYLE_FUNCTION ? UINT64_C(1) << 32 : 1;
}

static inline uint32_t skips_of(uint64_t skipped, Style style) {
    return (uint32_t)(skipped / skip_unit(style));
}

/* No end matches this, and no stray word is likely to. */
#define GUARD_NONE UINT64_C(0xD1B54A01)

/* Stands in for NULL, to save the fast path a test: it has no children, and nothing matches its key
 * or its guard. */
extern SpoolNode node_none __attribute__((visibility("hidden")));

/* The child with this key, or NULL. */
ALWAYS_INLINE SpoolNode *node_find(const SpoolNode *parent, uint64_t key) {
    uint32_t at = (uint32_t)key & parent->mask;
    SpoolNode *child = parent->children[at];
    while (UNLIKELY(child->key != key)) {
        if (child == &node_none)
            return NULL;
        at = (at + 1) & parent->mask;
        child = parent->children[at];
    }
    return child;
}

/* A tree for the calling thread, or NULL when the spool is full. */
SpoolTree *tree_take(Recording *recording);
void tree_give_back(SpoolTree *tree);
void tree_set_name(SpoolTree *tree, const char *name);

/* Zeroed room in the spool, or NULL. */
void *tree_alloc(SpoolTree *tree, size_t size_bytes);
void tree_incident(SpoolTree *tree, Incident incident, const SpoolName *name, uint64_t count);

/* A string with its hash. NULL is counted, and becomes the empty name. `site`, unless it is NULL,
 * remembers the hash for next time. */
ScopeName tree_label(SpoolTree *tree, const char *text, uint64_t *site);

/* The spool's copy of a name. Past the cap it is counted and the overflow name is given, unless
 * the name is the recorder's `own`: then it is NULL, and only when the spool is full. */
const SpoolName *tree_name(SpoolTree *tree, ScopeName label, bool own);

/* What tells nodes of device work apart, beside their name. */
typedef struct WorkPlace {
    const SpoolNode *owner;
    uint32_t device;
} WorkPlace;

/* Finds or makes the child. Past a cap it gives an overflow node, and when the spool is full NULL;
 * both are counted. `place` is NULL but for device work. */
SpoolNode *tree_child(SpoolNode *parent, Style style, ScopeName label, const WorkPlace *place);

/* The tree's flat node for a function, which no cap on paths applies to. NULL as above. */
SpoolNode *tree_flat_child(SpoolTree *tree, ScopeName label);

/* The node's corrections, made if need be. NULL when the spool is full. */
SpoolShift *node_shift(SpoolNode *node);

/* True if `latest` is between min and max, so that the histogram has its bucket. */
ALWAYS_INLINE bool node_can_sample(const SpoolNode *node) {
    return node->latest - node->min <= node->range;
}

/* Adds the previous call's duration, `latest`, to the histogram and the sum of squares. */
ALWAYS_INLINE void node_sample(SpoolNode *node) {
    uint64_t sample = node->latest;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the origin itself lies outside the array
    cpu_add((uint64_t *)(node->counts_origin + spool_bucket(sample) * sizeof(uint64_t)), 1);
    cpu_add_wide(node->squares, (Uint128)sample * sample);
}

/* Ends the open call. `start` is cleared first, so a reader or a crash between two of these steps
 * may miss the call, but never counts it both as open and in the total. */
ALWAYS_INLINE void node_count(SpoolNode *node, uint64_t duration) {
    STORE(node->start, 0);
    STORE(node->latest, duration);
    cpu_add(&node->total, duration);
    cpu_add(&node->calls, 1);
}

/* node_sample and node_count, for any node and any duration. */
void node_add(SpoolNode *node, uint64_t duration);

#endif
