/* Finding and making holders, and keeping their accounts. */
#include "record/holders.h"

/* What is kept of a new stack once stacks have taken a third of the spool. At half, nothing is. */
#define SHORT_STACK_FRAMES 6
#define FIRST_INDEX_SLOTS 64

/* ---- A tree's hash table of its holders and frames. Both begin with their key. ---- */

ALWAYS_INLINE uint32_t *index_slot(const Spool *spool, const SpoolHolderIndex *index,
                                   uint64_t key) {
    uint32_t at = (uint32_t)key & index->mask;
    while (index->slots[at] && ((const uint64_t *)spool)[index->slots[at]] != key)
        at = (at + 1) & index->mask;
    return (uint32_t *)&index->slots[at];
}

ALWAYS_INLINE void *index_find(const SpoolTree *tree, uint64_t key) {
    Spool *spool = tree->recording->spool;
    uint32_t word = tree->holder_index ? *index_slot(spool, tree->holder_index, key) : 0;
    return word ? (uint64_t *)spool + word : NULL;
}

static void *counted_alloc(SpoolTree *tree, size_t size_bytes) {
    FETCH_ADD(tree->recording->spool->holder_bytes, size_bytes);
    return tree_alloc(tree, size_bytes);
}

static bool index_make_room(SpoolTree *tree) {
    const Spool *spool = tree->recording->spool;
    const SpoolHolderIndex *before = tree->holder_index;
    if (before && before->count < before->mask / 2)
        return true;
    uint32_t slots = before ? 2 * (before->mask + 1) : FIRST_INDEX_SLOTS;
    SpoolHolderIndex *index = counted_alloc(tree, sizeof *index + slots * sizeof *index->slots);
    if (!index)
        return false;
    index->mask = slots - 1;
    index->count = before ? before->count : 0;
    for (uint32_t at = 0; before && at <= before->mask; at++)
        if (before->slots[at])
            *index_slot(spool, index, ((const uint64_t *)spool)[before->slots[at]]) =
                before->slots[at];
    PUBLISH(tree->holder_index, index);
    return true;
}

static void index_put(SpoolTree *tree, const uint64_t *key) {
    const Spool *spool = tree->recording->spool;
    tree->holder_index->count++;
    IN_ORDER();
    *index_slot(spool, tree->holder_index, *key) = (uint32_t)(key - (const uint64_t *)spool);
}

/* ---- Making them ---- */

/* Finds or makes the innermost frame of the stack's first `count`. NULL if it has none. Stacks
 * share their outer frames. */
static const SpoolStackFrame *frames_store(SpoolTree *tree, const CallStack *stack,
                                           uint32_t count) {
    uint64_t keys[CALL_STACK_FRAMES + 1]; /* each of a frame with all its callers */
    keys[count] = 0;
    for (uint32_t at = count; at-- > 0;)
        keys[at] = hash_numbers(keys[at + 1], stack->frames[at]);
    /* Most of a new stack is known, so the search begins at its innermost end. */
    const SpoolStackFrame *caller = NULL;
    uint32_t unknown = 0;
    while (unknown < count && !(caller = index_find(tree, keys[unknown])))
        unknown++;
    for (uint32_t at = unknown; at-- > 0;) {
        SpoolStackFrame *frame = NULL;
        CodePlace place;
        if (stack->describe(stack->frames[at], &place)) {
            frame = index_make_room(tree) ? counted_alloc(tree, sizeof *frame) : NULL;
            if (!frame)
                return NULL;
            *frame = (SpoolStackFrame){keys[at], caller, tree_name(tree, place.file, true),
                                       (uint32_t)place.offset, (uint32_t)place.function_offset};
            index_put(tree, &frame->key);
        }
        caller = frame ? frame : caller;
    }
    return caller;
}

static SpoolHolder *holder_new(Recording *recording) {
    Spool *spool = recording->spool;
    if (LOAD(spool->holders) >= (1U << SPOOL_HOLDER_BITS) / 2)
        return NULL;
    uint32_t number = (uint32_t)FETCH_ADD(spool->holders, 1) + 1;
    HolderPlace place = spool_holder_place(number);
    SpoolHolder *chunk = ACQUIRE(spool->holder_chunks[place.chunk]), *first = NULL;
    if (!chunk) {
        size_t size_bytes = sizeof *chunk * SPOOL_FIRST_HOLDERS << place.chunk;
        FETCH_ADD(spool->holder_bytes, size_bytes);
        chunk = recording_pages(recording, size_bytes);
        if (!chunk)
            return NULL;
        if (!SWAP_IF(spool->holder_chunks[place.chunk], &first, chunk))
            chunk = first;
    }
    chunk[place.position].number = number;
    return &chunk[place.position];
}

ALWAYS_INLINE uint64_t holder_key(const SpoolNode *scope, unsigned space, uint64_t stack_hash) {
    return hash_pair((uintptr_t)scope + space, stack_hash);
}

static NOINLINE SpoolHolder *holder_make(SpoolNode *scope, unsigned space, const CallStack *stack) {
    SpoolTree *tree = scope->tree;
    Spool *spool = tree->recording->spool;
    uint64_t used_bytes = LOAD(spool->holder_bytes), hash = stack ? stack->hash : 0;
    uint32_t count = stack ? stack->count : 0;
    if (count && used_bytes > spool->size_bytes / 3) {
        FETCH_ADD(spool->short_stacks, 1);
        count = used_bytes > spool->size_bytes / 2 ? 0 : min_u64(count, SHORT_STACK_FRAMES);
        hash = hash_bytes((const char *)stack->frames, count * sizeof *stack->frames);
    }
    uint64_t key = holder_key(scope, space, hash);
    SpoolHolder *holder = index_find(tree, key);
    if (holder)
        return holder;
    const SpoolStackFrame *frame = frames_store(tree, stack, count);
    holder = index_make_room(tree) ? holder_new(tree->recording) : NULL;
    if (!holder)
        return NULL;
    holder->key = key;
    holder->scope = scope;
    holder->frame = frame;
    holder->space = (uint8_t)space;
    holder->whole = stack && stack->whole && count == stack->count;
    PUBLISH(holder->tree, tree);
    index_put(tree, &holder->key);
    return holder;
}

/* ---- Accounts ---- */

ALWAYS_INLINE void own_account_add(SpoolAccount *account, int64_t bytes, int64_t peak_bytes) {
    uint64_t since_bytes = account->peak_bytes == peak_bytes ? account->since_peak_bytes : 0;
    STORE(account->since_peak_bytes, since_bytes + (uint64_t)bytes);
    STORE(account->peak_bytes, peak_bytes);
    STORE(account->net_bytes, account->net_bytes + (uint64_t)bytes);
}

/* Threads arrive here in any order. A change from before the account's peak needs no note. */
static void shared_account_add(SpoolAccount *account, int64_t bytes, int64_t peak_bytes) {
    WordPair seen = {LOAD(account->peak_bytes), (int64_t)LOAD(account->since_peak_bytes)};
    while (seen.first <= peak_bytes) {
        uint64_t since_bytes = seen.first == peak_bytes ? (uint64_t)seen.second : 0;
        if (cpu_pair_swap_if(account, &seen,
                             (WordPair){peak_bytes, (int64_t)(since_bytes + (uint64_t)bytes)}))
            break;
    }
    FETCH_ADD(account->net_bytes, (uint64_t)bytes);
}

HolderNumber holder_allocate(SpoolNode *scope, unsigned space, const CallStack *stack,
                             int64_t bytes, int64_t peak_bytes) {
    SpoolHolder *holder =
        index_find(scope->tree, holder_key(scope, space, stack ? stack->hash : 0));
    if (UNLIKELY(!holder) && !(holder = holder_make(scope, space, stack)))
        return HOLDER_NONE;
    own_account_add(&holder->own, bytes, peak_bytes);
    STORE(holder->allocated_bytes, holder->allocated_bytes + (uint64_t)bytes);
    STORE(holder->allocations, holder->allocations + 1);
    return holder->number;
}

void holder_free(Spool *spool, const SpoolTree *tree, HolderNumber number, int64_t bytes,
                 int64_t peak_bytes) {
    /* A block that was allocated while the session changed may carry a number of the earlier one.
     */
    if (number == HOLDER_NONE || number > LOAD(spool->holders))
        return;
    HolderPlace place = spool_holder_place(number);
    SpoolHolder *chunk = ACQUIRE(spool->holder_chunks[place.chunk]);
    if (!chunk)
        return;
    SpoolHolder *holder = &chunk[place.position];
    if (tree && LOAD(holder->tree) == tree)
        own_account_add(&holder->own, -bytes, peak_bytes);
    else
        shared_account_add(&holder->others, -bytes, peak_bytes);
}
