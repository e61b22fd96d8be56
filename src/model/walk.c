/* Child links, and the one walk that needs a node's ancestors. */
#include "model/walk.h"

bool links_build(TreeLinks *links, const Profile *profile) {
    size_t count = profile->nodes.count;
    links->first_child = malloc((2 * count + 1) * sizeof(NodeId));
    if (!links->first_child)
        return false;
    links->next_sibling = links->first_child + count;
    for (size_t id = 0; id < count; id++)
        links->first_child[id] = links->next_sibling[id] = NODE_NONE;
    for (size_t id = count; id-- > 0;) {
        NodeId parent = profile->nodes.items[id].key.parent;
        if (parent != NODE_NONE) {
            links->next_sibling[id] = links->first_child[parent];
            links->first_child[parent] = (NodeId)id;
        }
    }
    return true;
}

void links_free(TreeLinks *links) {
    free(links->first_child);
    *links = (TreeLinks){0};
}

static void mark_tree(const Node *nodes, const TreeLinks *links, NodeId root,
                      const uint32_t *row_of, uint32_t *open_by_row, bool *recursive) {
    for (NodeId id = links->first_child[root]; id != NODE_NONE;) {
        if (kind_is_cpu_span(nodes[id].key.kind))
            recursive[id] = open_by_row[row_of ? row_of[id] : nodes[id].key.name]++ > 0;
        NodeId next = links->first_child[id];
        for (; next == NODE_NONE && id != root; id = nodes[id].key.parent) {
            open_by_row[row_of ? row_of[id] : nodes[id].key.name] -=
                kind_is_cpu_span(nodes[id].key.kind);
            next = links->next_sibling[id];
        }
        id = next;
    }
}

bool *profile_recursive_nodes(const Profile *profile) {
    return profile_recursive_rows(profile, NULL, names_count(&profile->names));
}

bool *profile_recursive_rows(const Profile *profile, const uint32_t *row_of, size_t row_count) {
    TreeLinks links = {0};
    bool *recursive = calloc(profile->nodes.count + 1, sizeof *recursive);
    uint32_t *open_by_row = calloc(row_count, sizeof *open_by_row);
    if (recursive && open_by_row && links_build(&links, profile)) {
        for (NodeId id = 0; id < profile->nodes.count; id++)
            if (profile->nodes.items[id].key.parent == NODE_NONE)
                mark_tree(profile->nodes.items, &links, id, row_of, open_by_row, recursive);
    } else {
        free(recursive);
        recursive = NULL;
    }
    links_free(&links);
    free(open_by_row);
    return recursive;
}
