/* The tree in which samples are added up: a root for each thread, and a node for each stack. It
 * stays apart from the model because source lines are looked up late, and only where it pays. */
#ifndef COLLECT_SAMPLING_TREE_H
#define COLLECT_SAMPLING_TREE_H

#include "collect/unwind/code.h"
#include "model/profile.h"

/* What these functions give when memory runs out, and pass on when they are given it. */
#define TREE_NONE UINT32_MAX
/* STACKS_CPU and STACKS_WAIT. */
#define TREE_KINDS 2

typedef struct TreeFrame {
    const CodeFunction *function; /* of native code; otherwise NULL */
    uint64_t address;             /* whose source line is wanted; or 0 */
    NameId name, file;            /* `name` is unused for native code */
    uint32_t line;
    uint16_t kind;                      /* a NodeKind */
    bool line_pending;                  /* `address` has not been looked up yet */
    uint32_t last_stack, uses_in_stack; /* for finding recursion: see place.c */
} TreeFrame;

typedef struct TreeNode {
    uint32_t parent; /* TREE_NONE for a root */
    uint32_t frame;  /* for a root, its thread */
    uint64_t samples[TREE_KINDS];
    uint64_t self_ns[TREE_KINDS];
} TreeNode;

typedef struct TreeProcess {
    int64_t pid; /* 0 if it stands for several processes of one name */
    NameId name;
    Interval life;
    uint32_t thread_count;
    uint32_t shared_root; /* for the threads past the cap; TREE_NONE until needed */
} TreeProcess;

typedef struct TreeThread {
    uint32_t process;
    NameId name;
    int64_t tid;
} TreeThread;

/* A file whose lines are costly to read, and the CPU samples that have ended in it. */
typedef struct CostlyFile {
    CodeFile *file;
    uint64_t samples;
} CostlyFile;

/* A zeroed one is empty. */
typedef struct SampleTree {
    Names names;
    VEC(TreeFrame) frames;
    VEC(TreeNode) nodes;
    VEC(TreeProcess) processes;
    VEC(TreeThread) threads;
    VEC(CostlyFile) costly;
    Index frame_index, node_index;
    size_t lines_cursor; /* the frames before it have been offered their lines */
    uint64_t samples[TREE_KINDS], total_ns[TREE_KINDS], overflowed[TREE_KINDS];
} SampleTree;

void tree_free(SampleTree *tree);

/* `address` 0 stands for the function as a whole. */
uint32_t tree_native_frame(SampleTree *tree, const CodeFunction *function, uint64_t address);
uint32_t tree_named_frame(SampleTree *tree, NameId name, NameId file, uint32_t line, NodeKind kind);
/* A frame such as "[not sampled]". */
uint32_t tree_note_frame(SampleTree *tree, const char *text);

/* Past a cap, or with pid 0, processes of one name share an entry; and threads share a root. */
uint32_t tree_process(SampleTree *tree, int64_t pid, NameId name, int64_t start_ns);
uint32_t tree_thread_root(SampleTree *tree, uint32_t process, int64_t tid);
void tree_name_thread(SampleTree *tree, uint32_t root, const char *name);

/* The node of a stack, whose frames come outermost first. Past the cap on nodes, a new stack keeps
 * only its innermost function, under "[overflow]". */
uint32_t tree_stack(SampleTree *tree, uint32_t root, const uint32_t *frames, size_t count,
                    StacksKind kind);
void tree_charge(SampleTree *tree, uint32_t leaf, StacksKind kind, uint64_t samples,
                 uint64_t time_ns);

/* ---- export.c ---- */

/* Looks up source lines, until the monotonic clock passes `until_ns`. With 0 it does them all, but
 * starts on no costly file. */
void tree_find_lines(SampleTree *tree, uint64_t until_ns);
/* Adds the processes, threads and nodes that have time of this kind. `rank` is every process's. */
bool tree_export(const SampleTree *tree, StacksKind kind, int32_t rank, Profile *stacks);

#endif
