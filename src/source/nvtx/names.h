/* NVTX's domains and messages, and the names that they give to rows. Any thread may call these. */
#ifndef SOURCE_NVTX_NAMES_H
#define SOURCE_NVTX_NAMES_H

#include "base/nvtx_name.h"
#include "base/xla_name.h"
#include "record/tree.h"
#include "source/nvtx/types.h"

/* The handle of a domain or of a registered string. There is one for each text, for good. */
typedef struct Handle {
    uint64_t hash;
    uint64_t domain; /* a domain's number, from 1; the default domain is 0 and has no handle */
    const char *text;
} Handle;

/* NULL when memory runs out, which NVTX takes for the default domain or for no message. */
const Handle *handle_find(Message message, bool is_domain);

/* The length of a message, without what PyTorch's emit_nvtx appends. */
ALWAYS_INLINE size_t message_length(const char *text) {
    const char *stop = strchrnul(text, ',');
    return LIKELY(!*stop) ? (size_t)(stop - text) : nvtx_name_length(text, stop);
}

/* A row's name: "DOMAIN:MESSAGE", or the message alone in the default domain. The ids in XLA's
 * metadata are left out, since each compilation has new ones. */
typedef struct RowName {
    const char *text;
    char *owned;
    char room[256];
} RowName;

void row_name_make(RowName *name, const Handle *domain, Message message);
void row_name_free(RowName *name);

#endif
