/* Call stacks that were sampled, or taken at allocations.
 *
 * Each kind is a whole profile of its own, held in Profile.stacks, with its own names, processes
 * and threads. So stacks never change a scope's figures, and every view and format can show them. A
 * node there is a stack frame: it has no calls, its self time is that of the samples that ended in
 * it, and its `origin` says where its code is. */
#ifndef MODEL_STACKS_H
#define MODEL_STACKS_H

#include "model/profile.h"

typedef struct StackFrame {
    const char *name;
    const char *library, *file; /* NULL or empty where unknown, and for an open scope */
    uint32_t line;              /* 0 where unknown */
    NodeKind kind;              /* NODE_SCOPE for native code, NODE_PYTHON, or a scope's own */
} StackFrame;

/* The profile's stacks of one kind, made if need be. NULL when memory runs out. The caller adds
 * their sessions, processes and threads. */
Profile *profile_stacks(Profile *profile, StacksKind kind);

/* The key of a frame's node but for its parent, which a caller with many samples can keep. A name
 * in it is NAME_NONE when memory runs out, and profile_node then fails. */
NodeKey stacks_frame_key(Profile *stacks, const StackFrame *frame);

/* Finds or makes the frame that `parent` called. NODE_NONE as for profile_node. */
NodeId stacks_add_frame(Profile *stacks, NodeId parent, const StackFrame *frame);

/* Adds `count` samples, worth `time_ns` in all, to the stack that ends in `leaf`, which is no root.
 * False when memory runs out. */
bool stacks_add_samples(Profile *stacks, NodeId leaf, uint64_t count, int64_t time_ns);

/* The frame that a key stands for. Its texts are the profile's or lie in `arena`, and are empty
 * where unknown; they are NULL only when memory runs out. */
StackFrame stacks_frame_of(const Profile *stacks, NodeKey key, Arena *arena);

#endif
