/* The default rules, and PyTorch's. */
#include "model/rules.h"

static const Rules default_rules = {.default_limit = 50};

static const Rules pytorch_rules = {
    .drops_bookkeeping = true,
    .overhead_is_span = true,
    .empties_tensor_lists = true,
    .out_of_memory_is_span = true,
    .overlaps_count_whole = true,
    .absorbs_only_child = true,
    .only_operators_own_work = true,
    .external_id_comes_first = true,
    .waits_are_work = true,
    .keeps_device_annotations = true,
    .memory_by_time = true,
    .first_seen_order = true,
    .totals_count_recursion = true,
    .annotations_apart = true,
    .work_beside_owners = true,
    .pytorch_layout = true,
    .default_limit = 100,
};

const Rules *rules_choose(bool pytorch) {
    return pytorch ? &pytorch_rules : &default_rules;
}
