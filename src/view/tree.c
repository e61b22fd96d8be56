/* The tree view: one row a call path, summed over threads. */
#include "view/tally/tally.h"
#include "view/view.h"

bool view_tree(const Profile *profile, const ReportOptions *options, Table *table, Error *error) {
    Tally tally;
    tally_open(&tally, profile, options, false);
    tally.nested = true;
    EntryId *entry_of = tally_node_map(&tally);
    for (NodeId id = 0; entry_of && id < profile->nodes.count; id++) {
        NodeId parent = profile->nodes.items[id].key.parent;
        EntryKey key = tally_key(&tally, id);
        key.parent = parent == NODE_NONE ? ENTRY_NONE : entry_of[parent];
        tally_place(&tally, id, key, entry_of);
        if (options->work_in_tree && key.kind == ENTRY_WORK) {
            if (key.parent == ENTRY_NONE)
                key.parent =
                    tally_entry(&tally, (EntryKey){ENTRY_NONE, .kind = ENTRY_UNATTRIBUTED});
            tally_add(&tally, key, id);
        }
    }
    return tally_to_table(&tally, table, error);
}
