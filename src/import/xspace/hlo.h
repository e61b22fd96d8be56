/* JAX's named scopes. XLA keeps them in each compiled program, as the paths of its instructions:
 * "jit(update)/encoder/dense/dot_general" was inside jax.named_scope("encoder") and "dense". */
#ifndef IMPORT_XSPACE_HLO_H
#define IMPORT_XSPACE_HLO_H

#include "base/index.h"
#include "base/names.h"
#include "base/protobuf.h"
#include "import/io/text.h"

typedef struct HloInstruction {
    uint64_t program;
    NameId name, path;
} HloInstruction;

/* A zeroed one is empty. */
typedef struct HloPrograms {
    Names names;
    VEC(HloInstruction) instructions;
    Index index;
} HloPrograms;

/* Adds the instructions of an HloProto. False when memory runs out; damage shows in the reader. */
bool hlo_add_program(HloPrograms *programs, uint64_t program, ByteReader *proto);
/* The instruction's path; empty if it is not known. */
Text hlo_path(const HloPrograms *programs, uint64_t program, Text instruction);
void hlo_free(HloPrograms *programs);

/* Cuts the outermost named scope off a path. False if only the operation itself is left. */
bool hlo_path_take_scope(Text *path, Text *scope);

#endif
