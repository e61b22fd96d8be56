/* A model's tree of modules, with the cost of each in the forward and the backward pass. */
#ifndef ANALYSE_MODULES_H
#define ANALYSE_MODULES_H

#include "analyse/flops/flops.h"

typedef enum Pass { PASS_FORWARD, PASS_BACKWARD, PASSES } Pass;

#define MODULE_NONE UINT32_MAX

/* Every figure but `calls` includes the modules under it. */
typedef struct ModelModule {
    NameId path;
    uint32_t parent; /* lower than its own position; MODULE_NONE at the top */
    uint32_t depth;
    uint64_t calls;
    int64_t time_ns[PASSES];
    Arithmetic arithmetic[PASSES];
    int64_t kept_bytes[MEMORY_SPACES];      /* allocated less freed in the forward pass */
    int64_t allocated_bytes[MEMORY_SPACES]; /* in both passes */
} ModelModule;

typedef struct ModuleTree {
    VEC(ModelModule) modules;
    bool on_device;             /* times are device time; otherwise CPU time */
    int64_t whole_ns;           /* that time in the whole profile */
    int64_t outside_ns[PASSES]; /* in no module: the backward pass's, and all the rest as forward */
} ModuleTree;

/* The caller frees tree->modules, also after a failure. False when memory runs out. */
bool module_tree_build(ModuleTree *tree, const Profile *profile, const Flops *flops);

#endif
