/* Adding up the holdings of a profile's nodes into the rows of a view. The profile is one of
 * scopes, or of heap stacks. */
#ifndef VIEW_ANALYSIS_HOLDERS_H
#define VIEW_ANALYSIS_HOLDERS_H

#include "model/holdings.h"
#include "view/tally/frames.h"

#define HOLDER_ROW_NONE UINT32_MAX

typedef enum HolderGrouping {
    HOLDERS_BY_NAME, /* of the innermost node that is no allocator */
    HOLDERS_BY_LINE, /* the same, with a row for each source line */
    HOLDERS_BY_PATH,
    HOLDERS_BY_CALLER, /* of the subject; of its outermost call, where it recurses */
    HOLDERS_BY_CALLEE, /* likewise, of its innermost call */
} HolderGrouping;

typedef struct HolderRow {
    uint32_t parent;   /* by path, a row before this one; otherwise HOLDER_ROW_NONE */
    uint64_t identity; /* equal for the nodes that share a row; 0 for roots */
    MemorySpace space;
    NodeId node;        /* one of them: in stacks, the one with the line that holds most */
    NodeId caller;      /* by name or line, the node above that accounts for most; or NODE_NONE */
    Holding own, total; /* they differ only by path, where `total` includes the rows below */
    Holding of_line, of_caller;
} HolderRow;

typedef struct HolderRows {
    VEC(HolderRow) list;
    Index index;
} HolderRows;

typedef struct Holders {
    const Profile *profile;
    HolderRows rows;
    Holding sums[MEMORY_SPACES]; /* of all nodes */
    Frames frames;               /* of stacks only */
    Arena arena;
} Holders;

/* `subject` is a name, for callers and callees. False when memory runs out; free it either way. */
bool holders_build(Holders *holders, const Profile *profile, HolderGrouping grouping,
                   NameId subject);
void holders_free(Holders *holders);

/* By the bytes at the peak, then at the end, then allocated: positive if `a` has more. */
int holding_compare(const Holding *a, const Holding *b);

#endif
