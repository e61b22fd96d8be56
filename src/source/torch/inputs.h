/* An operator's inputs, as PyTorch's traces describe them. These need torch_layout_is_known. */
#ifndef SOURCE_TORCH_INPUTS_H
#define SOURCE_TORCH_INPUTS_H

#include "record/tree.h"
#include "source/torch/library.h"

typedef struct InputsText {
    char shapes[5120];    /* "[[8, 3], [3], []]" */
    char arguments[2048]; /* "float,float,Scalar\n", as NodeKey.arguments has it */
} InputsText;

/* False if the text does not fit. */
bool torch_inputs_spell(InputsText *text, TorchValues inputs, const char *operator_name);

/* A hash of the operator's name and of all that torch_inputs_spell would write. */
uint64_t torch_inputs_hash(TorchValues inputs, ScopeName name);

#endif
