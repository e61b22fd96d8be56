/* Trees, their room in the spool, and the names and nodes in them. */
#include "record/tree.h"

#include "base/os/region.h"
#include "record/invariant.h"
#include "record/recorder.h"

#define BLOCK_MAX_BYTES (64 << 10)

/* No duration is this long, so a node's first sample is outside its range. */
#define MIN_UNSET (UINT64_C(1) << 63)

/* Of the name of the flat nodes' parent. */
#define FLAT_HASH (UINT64_MAX - 1)

static SpoolNode *no_children[] = {&node_none};
SpoolNode node_none = {.key = 1, .children = no_children, .guard = GUARD_NONE};

static void *alloc_aligned(SpoolTree *tree, size_t size_bytes, size_t alignment) {
    /* A tree has one writer, which its own signal handlers cannot interrupt with another write. */
    INVARIANT(tree == thread_state.tree && thread_is_inside());
    char *at = tree->free_at + (-(uintptr_t)tree->free_at & (alignment - 1));
    if (size_bytes > (size_t)(tree->free_end - at)) {
        size_t block_bytes = min_u64(tree->block_bytes * 2, BLOCK_MAX_BYTES);
        if (size_bytes > block_bytes / 2)
            return recording_pages(tree->recording, size_bytes);
        at = recording_pages(tree->recording, block_bytes);
        if (!at)
            return NULL;
        tree->block_bytes = block_bytes;
        /* A signal handler that jumps out between these stores must leave a valid pair. */
        tree->free_at = tree->free_end = at;
        IN_ORDER();
        tree->free_end = at + block_bytes;
    }
    tree->free_at = at + size_bytes;
    return at;
}

void *tree_alloc(SpoolTree *tree, size_t size_bytes) {
    return alloc_aligned(tree, size_bytes, 8);
}

void tree_incident(SpoolTree *tree, Incident incident, const SpoolName *name, uint64_t count) {
    SpoolIncident *entry = &tree->incidents[incident];
    if (!entry->first)
        PUBLISH(entry->first, name);
    cpu_add(&entry->count, count);
}

static bool node_init(SpoolNode *node, SpoolTree *tree, Style style) {
    Spool *spool = tree->recording->spool;
    uint64_t number = FETCH_ADD(spool->nodes, 1);
    node->children = no_children;
    node->guard = node->closer = GUARD_NONE;
    node->mode =
        spool->mode | (style == STYLE_MARK || style == STYLE_STEP ? MODE_NO_STATISTICS : 0);
    node->min = MIN_UNSET;
    node->event_tag = EVENT_SHORT | number << (EVENT_DURATION_BITS + EVENT_GAP_BITS);
    node->tree = tree;
    node->number = (uint32_t)number;
    node->style = (uint8_t)style;
    return number < UINT64_C(1) << SPOOL_NODE_BITS;
}

/* An event has only SPOOL_NODE_BITS for its node's number. */
static bool numbers_left(const Spool *spool) {
    return LOAD(spool->nodes) < UINT64_C(1) << SPOOL_NODE_BITS;
}

/* The next value of Spool.free_trees, with the tree at this offset / 8 on top. */
static uint64_t free_trees_next(uint64_t before, uint32_t top) {
    return ((before >> 32) + 1) << 32 | top;
}

static SpoolTree *tree_reuse(Spool *spool) {
    uint64_t stack = ACQUIRE(spool->free_trees);
    while ((uint32_t)stack) {
        SpoolTree *tree = (SpoolTree *)((char *)spool + (size_t)(uint32_t)stack * 8);
        if (SWAP_IF(spool->free_trees, &stack, free_trees_next(stack, LOAD(tree->next_free))))
            return tree;
    }
    return NULL;
}

static SpoolTree *tree_make(Recording *recording, bool shared) {
    Spool *spool = recording->spool;
    SpoolTree *tree = numbers_left(spool) ? recording_pages(recording, region_page_bytes()) : NULL;
    if (!tree)
        return NULL;
    tree->recording = recording;
    if (!node_init(&tree->root, tree, STYLE_ROOT))
        return NULL;
    tree->last_node = &tree->root;
    tree->block_bytes = region_page_bytes();
    tree->free_at = (char *)(tree + 1);
    tree->free_end = (char *)tree + tree->block_bytes;
    tree->shared = shared;
    tree->tid = os_thread_id();
    tree->next = LOAD(spool->trees);
    while (!SWAP_IF(spool->trees, &tree->next, tree)) {
    }
    return tree;
}

SpoolTree *tree_take(Recording *recording) {
    Spool *spool = recording->spool;
    bool shared = FETCH_ADD(spool->threads, 1) >= spool->limits.threads;
    SpoolTree *tree = shared ? tree_reuse(spool) : NULL;
    if (!tree)
        tree = tree_make(recording, shared);
    if (tree)
        cpu_add(&tree->users, 1);
    return tree;
}

void tree_give_back(SpoolTree *tree) {
    INVARIANT(tree != thread_state.tree);
    tree->root.skipped = 0;
    if (!tree->shared)
        return;
    Spool *spool = tree->recording->spool;
    uint32_t place = (uint32_t)((size_t)((char *)tree - (char *)spool) / 8);
    uint64_t stack = LOAD(spool->free_trees);
    do
        STORE(tree->next_free, (uint32_t)stack);
    while (!SWAP_IF(spool->free_trees, &stack, free_trees_next(stack, place)));
}

void tree_set_name(SpoolTree *tree, const char *name) {
    uint64_t words[SPOOL_THREAD_NAME_WORDS] = {0};
    memcpy(words, name, strnlen(name, sizeof words - 1));
    for (size_t i = 0; i < COUNT_OF(words); i++)
        STORE(tree->name[i], words[i]);
}

ScopeName tree_label(SpoolTree *tree, const char *text, uint64_t *site) {
    if (!text) {
        tree_incident(tree, INCIDENT_NULL_NAME, NULL, 1);
        return (ScopeName){label_hash("", 0), ""};
    }
    uint64_t hash = site ? LOAD(*site) : 0;
    if (!hash) {
        hash = label_hash(text, strlen(text));
        if (site)
            STORE(*site, hash);
    }
    return (ScopeName){hash, text};
}

static SpoolName *name_make(SpoolTree *tree, ScopeName label) {
    size_t length = strnlen(label.text, SPOOL_NAME_MAX_BYTES);
    bool cut = label.text[length] != 0;
    while (cut && length && (label.text[length] & 0xC0) == 0x80)
        length--;
    SpoolName *name = tree_alloc(tree, sizeof *name + length + 1);
    if (!name)
        return NULL;
    name->hash = label.hash;
    name->length = length;
    memcpy(name->text, label.text, length);
    if (cut)
        tree_incident(tree, INCIDENT_LONG_NAME, name, 1);
    return name;
}

const SpoolName *tree_name(SpoolTree *tree, ScopeName label, bool own) {
    Spool *spool = tree->recording->spool;
    SpoolName **bucket = &spool->buckets[label.hash & spool->bucket_mask];
    SpoolName *head = ACQUIRE(*bucket);
    for (const SpoolName *known = head; known; known = known->next)
        if (known->hash == label.hash)
            return known;
    if (label.hash == spool->overflow_name->hash)
        return spool->overflow_name;
    bool capped = !own && LOAD(spool->names) >= spool->limits.names;
    SpoolName *name = capped ? NULL : name_make(tree, label);
    if (!name) {
        tree_incident(tree, capped ? INCIDENT_NAME_CAP : INCIDENT_SPOOL_FULL, NULL, 1);
        return own ? NULL : spool->overflow_name;
    }
    FETCH_ADD(spool->names, !own);
    /* Two threads may each add the same name. That costs a few bytes and no figure. */
    name->next = head;
    while (!SWAP_IF(*bucket, &name->next, name)) {
    }
    return name;
}

static void child_place(SpoolNode **children, uint32_t mask, SpoolNode *child) {
    uint32_t at = (uint32_t)child->key & mask;
    while (children[at] != &node_none)
        at = (at + 1) & mask;
    children[at] = child;
}

/* Grows the hash table of children for one more. A collision costs the fast path a mispredicted
 * branch, so tables of up to 256 children are kept at most an eighth full. */
static bool children_make_room(SpoolNode *parent) {
    uint32_t count = parent->child_count + 1;
    uint32_t needed = count * (count <= 2 || count > 256 ? 2 : 8);
    if (needed <= parent->mask + 1)
        return true;
    uint32_t slots = 2;
    while (slots < needed)
        slots *= 2;
    SpoolNode **children = tree_alloc(parent->tree, slots * sizeof *children);
    if (!children)
        return false;
    for (uint32_t i = 0; i < slots; i++)
        children[i] = &node_none;
    for (uint32_t i = 0; i <= parent->mask; i++)
        if (parent->children[i] != &node_none)
            child_place(children, slots - 1, parent->children[i]);
    parent->children = children;
    IN_ORDER();
    parent->mask = slots - 1;
    return true;
}

static uint64_t child_key(uint64_t hash, Style style, const WorkPlace *place) {
    if (place)
        hash = hash_numbers(hash, (uintptr_t)place->owner << 8 ^ place->device) | UINT64_C(1) << 63;
    return node_key(hash, style);
}

static uint64_t closer_choose(const SpoolNode *node) {
    if (node->style <= STYLE_API)
        return recording_token(node->tree->recording, node);
    if (node->style == STYLE_FUNCTION && !node->overflow)
        return node->key;
    if (node->style == STYLE_RANGE && !node->overflow)
        return range_closer(node->key >> RANGE_DOMAIN_SHIFT);
    return style_closer(node->style);
}

static SpoolNode *child_make(SpoolNode *parent, Style style, const SpoolName *name,
                             const WorkPlace *place) {
    SpoolTree *tree = parent->tree;
    Recording *recording = tree->recording;
    if (!numbers_left(recording->spool) || !children_make_room(parent))
        return NULL;
    SpoolNode *node = alloc_aligned(tree, sizeof *node, _Alignof(SpoolNode));
    if (!node || !node_init(node, tree, style))
        return NULL;
    if (place) {
        node->work = tree_alloc(tree, sizeof *node->work);
        if (!node->work)
            return NULL;
        *node->work = (SpoolWork){.owner = place->owner, .device = place->device};
    }
    node->key = child_key(name->hash, style, place);
    node->parent = parent;
    node->name = name;
    node->depth = parent->depth + 1;
    node->overflow = name == recording->spool->overflow_name;
    node->flat = parent->flat || name->hash == FLAT_HASH;
    node->guard = node->closer = closer_choose(node);
    /* A reader meets a parent before its child, and node_find stops at an empty slot. */
    INVARIANT(node->number > parent->number && parent->child_count < parent->mask);
    PUBLISH(tree->last_node->next, node);
    tree->last_node = node;
    IN_ORDER();
    parent->child_count++;
    child_place(parent->children, parent->mask, node);
    return node;
}

SpoolNode *tree_child(SpoolNode *parent, Style style, ScopeName label, const WorkPlace *place) {
    SpoolNode *node = node_find(parent, child_key(label.hash, style, place));
    if (node)
        return node;
    SpoolTree *tree = parent->tree;
    Spool *spool = tree->recording->spool;
    const SpoolName *name = spool->overflow_name;
    bool folded = style != STYLE_FUNCTION; /* record/flat.h goes on counting functions */
    if (style < STYLE_MARK && parent->depth >= spool->limits.depth)
        tree_incident(tree, INCIDENT_DEPTH_CAP, folded ? parent->name : NULL, folded);
    else if (LOAD(spool->paths) >= spool->limits.paths)
        tree_incident(tree, INCIDENT_PATH_CAP, NULL, folded);
    else
        name = tree_name(tree, label, false);
    if (name == spool->overflow_name)
        node = node_find(parent, child_key(name->hash, style, place));
    else
        FETCH_ADD(spool->paths, 1);
    if (!node)
        node = child_make(parent, style, name, place);
    if (!node)
        tree_incident(tree, INCIDENT_SPOOL_FULL, NULL, 1);
    return node;
}

static SpoolNode *flat_child(SpoolNode *parent, Style style, ScopeName label, bool own) {
    SpoolNode *node = node_find(parent, node_key(label.hash, style));
    const SpoolName *name = node ? NULL : tree_name(parent->tree, label, own);
    if (name && !(node = node_find(parent, node_key(name->hash, style))))
        node = child_make(parent, style, name, NULL);
    if (node && node_shift(node))
        return node;
    tree_incident(parent->tree, INCIDENT_SPOOL_FULL, NULL, 1);
    return NULL;
}

SpoolNode *tree_flat_child(SpoolTree *tree, ScopeName label) {
    SpoolNode *holder =
        flat_child(&tree->root, STYLE_BLOCK, (ScopeName){FLAT_HASH, "[flat]"}, true);
    return holder ? flat_child(holder, STYLE_FUNCTION, label, false) : NULL;
}

SpoolShift *node_shift(SpoolNode *node) {
    if (!node->shift)
        PUBLISH(node->shift, (SpoolShift *)tree_alloc(node->tree, sizeof *node->shift));
    return node->shift;
}
