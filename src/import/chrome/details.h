/* The arguments that only some writers have, or that only some views need. */
#ifndef IMPORT_CHROME_DETAILS_H
#define IMPORT_CHROME_DETAILS_H

#include "import/chrome/values.h"

/* Each of these is read only if the event has one of its fields, and before event_hash. */

#define OPERATOR_DETAILS (FIELD_BIT(FIELD_INPUT_TYPES) | FIELD_BIT(FIELD_SEQUENCE))
/* PyTorch's input types and values, and its sequence numbers. */
void operator_details_read(Scanner *scanner, const Fields *fields, TraceEvent *event);

#define SCOPE_DETAILS                                                                              \
    (FIELD_BIT(FIELD_XLA_CORRELATION) | FIELD_BIT(FIELD_COPY_DETAILS) |                            \
     FIELD_BIT(FIELD_OPERATOR_TYPE) | FIELD_BIT(FIELD_TYPED_SHAPES))
/* XLA's correlations and copies, and ONNX Runtime's operator types and shapes. */
void scope_details_read(Scanner *scanner, const Fields *fields, TraceEvent *event);

#define KERNEL_DETAILS (FIELD_BIT(FIELD_OWNER_NAME) | FIELD_BIT(FIELD_GRID_X))
/* ONNX Runtime's owners. */
void kernel_details_read(Scanner *scanner, const Fields *fields, TraceEvent *event);

/* What a KIND_SYNC event waits for. */
void sync_details_read(Scanner *scanner, const Fields *fields, TraceEvent *event);

#endif
