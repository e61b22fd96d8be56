/* The rare case of a sample: a new minimum or maximum, which may need a wider histogram. */
#include "record/invariant.h"
#include "record/tree.h"

/* Buckets beyond those in use, at least, on the side that grew. */
#define SPARE_BUCKETS 16

static bool histogram_cover(SpoolNode *node, uint32_t bucket) {
    const SpoolHistogram *old = node->histogram;
    if (old && bucket - old->first < old->count)
        return true;
    /* Nothing in the spool is freed. With doubling, all the old histograms take less than the new.
     */
    uint32_t spare = old ? old->count : SPARE_BUCKETS;
    uint32_t first = old && bucket > old->first ? old->first : bucket - min_u64(bucket, spare);
    uint32_t end = old && bucket < old->first ? old->first + old->count
                                              : min_u64(bucket + spare + 1, SPOOL_BUCKETS);
    INVARIANT(first <= bucket && bucket < end && end <= SPOOL_BUCKETS);
    SpoolHistogram *wider =
        tree_alloc(node->tree, sizeof *wider + (end - first) * sizeof(uint64_t));
    if (!wider)
        return false;
    wider->first = first;
    wider->count = end - first;
    if (old)
        memcpy(wider->counts + (old->first - first), old->counts, old->count * sizeof(uint64_t));
    node->counts_origin = (uintptr_t)wider->counts - first * sizeof(uint64_t);
    PUBLISH(node->histogram, wider);
    return true;
}

static bool range_widen(SpoolNode *node) {
    uint64_t sample = (uint64_t)max_i64((int64_t)node->latest, 0);
    bool first = !node->histogram;
    uint64_t min = first ? sample : min_u64(node->min, sample);
    uint64_t max = first ? sample : max_u64(node->min + node->range, sample);
    if (!histogram_cover(node, (uint32_t)spool_bucket(sample)))
        return false;
    STORE(node->latest, sample);
    STORE(node->min, min);
    PUBLISH(node->range, max - min);
    return true;
}

void node_add(SpoolNode *node, uint64_t duration) {
    if (node->calls && !(node->mode & MODE_NO_STATISTICS)) {
        if (node_can_sample(node) || range_widen(node)) {
            node_sample(node);
        } else {
            STORE(node->mode, node->mode | MODE_NO_STATISTICS);
            tree_incident(node->tree, INCIDENT_STATISTICS_LOST, node->name, 1);
        }
    }
    node_count(node, duration);
}
