/* The names of CUDA's calls, copies and memsets in rows. They are those of PyTorch's traces, and
 * the same from a live recording and from an Nsight Systems export. */
#ifndef BASE_CUDA_NAMES_H
#define BASE_CUDA_NAMES_H

#include <stdio.h>
#include <string.h>

#include "base/util.h"

#define CUDA_WORK_NAME_BYTES 48
#define CUDA_WHOLE_GRAPH_NAME "[CUDA graph]"

/* Kinds of memory and directions have CUPTI's numbers. */

static inline const char *cuda_memory_name(unsigned kind) {
    static const char *const texts[] = {"Unknown", "Pageable", "Pinned",        "Device",
                                        "Array",   "Managed",  "Device Static", "Managed Static"};
    return texts[kind < COUNT_OF(texts) ? kind : 0];
}

static inline void cuda_copy_name(char name[static CUDA_WORK_NAME_BYTES], unsigned direction,
                                  unsigned from, unsigned to) {
    static const char *const directions[] = {"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                             "AtoD",    "DtoA", "DtoD", "HtoH", "PtoP"};
    snprintf(name, CUDA_WORK_NAME_BYTES, "Memcpy %s (%s -> %s)",
             directions[direction < COUNT_OF(directions) ? direction : 0], cuda_memory_name(from),
             cuda_memory_name(to));
}

static inline void cuda_memset_name(char name[static CUDA_WORK_NAME_BYTES], unsigned memory) {
    snprintf(name, CUDA_WORK_NAME_BYTES, "Memset (%s)", cuda_memory_name(memory));
}

/* The part that programs spell: cudaMemcpy in cudaMemcpy_ptds_v7000. */
static inline const char *cuda_call_name(const char *cupti_name, size_t *length) {
    cupti_name += strspn(cupti_name, "_");
    *length = strcspn(cupti_name, "_");
    return cupti_name;
}

#endif
