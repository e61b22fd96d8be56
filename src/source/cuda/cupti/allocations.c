/* Live allocations in the C library's search tree, and in a list for going through them. */
#include "source/cuda/cupti/allocations.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "record/holders.h"
#include "record/hooks.h"
#include "record/recorder.h"
#include "source/torch/tensors.h"

/* Memory from cuMemCreate lasts until its handle is released and its last mapping is gone. */
typedef enum KeyKind { KEY_ADDRESS, KEY_HANDLE, KEY_MAPPING } KeyKind;

typedef struct Block {
    size_t size_bytes, references;
    HolderNumber holder;
    struct Block *next_freed;
} Block;

/* One reference to a block. */
typedef struct Allocation {
    uint64_t key;
    KeyKind kind;
    unsigned retained; /* of a handle: the releases that it needs beyond the first */
    size_t mapped_bytes;
    CUcontext context; /* NULL for memory that outlives its context */
    Block *block;
    LIST_ENTRY(Allocation) link;
} Allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static LIST_HEAD(, Allocation) list;
static Block *freed_blocks; /* that state_unlock has yet to report */

static int allocation_compare(const void *left, const void *right) {
    const Allocation *a = left, *b = right;
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->key, b->key);
}

static bool state_lock(void) {
    pthread_mutex_lock(&lock);
    return thread_own_work_begin();
}

static Allocation *allocation_find(KeyKind kind, uint64_t key) {
    Allocation **found = tfind(&(Allocation){.key = key, .kind = kind}, &tree, allocation_compare);
    return found ? *found : NULL;
}

static bool allocation_add(Allocation made) {
    Allocation *allocation = malloc(sizeof made);
    if (allocation)
        *allocation = made;
    Allocation **kept = allocation ? tsearch(allocation, &tree, allocation_compare) : NULL;
    if (!kept || *kept != allocation) {
        free(allocation);
        return false;
    }
    LIST_INSERT_HEAD(&list, allocation, link);
    made.block->references++;
    return true;
}

/* Memory from before the session was never counted, so neither is its free: `allocation` is then
 * NULL. */
static void allocation_remove(Allocation *allocation) {
    if (!allocation)
        return;
    Block *block = allocation->block;
    tdelete(allocation, &tree, allocation_compare);
    LIST_REMOVE(allocation, link);
    free(allocation);
    if (--block->references)
        return;
    block->next_freed = freed_blocks;
    freed_blocks = block;
}

/* With `counted`, tells the recorder of the freed blocks. It ignores them during own work. */
static void freed_blocks_release(bool outermost, bool counted) {
    for (Block *block; (block = freed_blocks);) {
        freed_blocks = block->next_freed;
        thread_own_work_end(outermost);
        if (counted)
            record_block_freed(SCTAB_DEVICE, block->size_bytes, block->holder);
        thread_own_work_begin();
        free(block);
    }
}

static void state_unlock(bool outermost) {
    freed_blocks_release(outermost, true);
    thread_own_work_end(outermost);
    pthread_mutex_unlock(&lock);
}

static void allocation_end(KeyKind kind, uint64_t key) {
    bool outermost = state_lock();
    Allocation *allocation = allocation_find(kind, key);
    bool retained = allocation && allocation->retained;
    if (retained)
        allocation->retained--;
    else
        allocation_remove(allocation);
    state_unlock(outermost);
}

static void allocation_begin(KeyKind kind, uint64_t key, size_t size_bytes, CUcontext context) {
    /* PyTorch reports the tensors in its segments, but not what it takes from a stream's pool. */
    bool from_pool = kind == KEY_ADDRESS && !context;
    if (!from_pool && tensors_claim_device_allocation())
        return;
    bool outermost = state_lock();
    /* The address may have been freed by a graph, which makes no call. */
    allocation_remove(allocation_find(kind, key));
    freed_blocks_release(outermost, true);
    Block *block = malloc(sizeof *block);
    if (block)
        *block = (Block){.size_bytes = size_bytes};
    bool added =
        block &&
        allocation_add((Allocation){.key = key, .kind = kind, .context = context, .block = block});
    if (!added)
        free(block);
    thread_own_work_end(outermost);
    if (added)
        block->holder = record_block_allocated(SCTAB_DEVICE, size_bytes, NULL);
    pthread_mutex_unlock(&lock);
    if (!added)
        record_warn("cuda_allocation_lost", 1, "device allocation left out for lack of memory");
}

static void mapping_begin(const cuMemMap_params *map) {
    bool outermost = state_lock();
    const Allocation *handle = allocation_find(KEY_HANDLE, map->handle);
    if (handle)
        allocation_add((Allocation){.key = map->ptr,
                                    .kind = KEY_MAPPING,
                                    .mapped_bytes = map->size,
                                    .block = handle->block});
    state_unlock(outermost);
}

/* One call may take away several mappings that adjoin. */
static void mappings_end(const cuMemUnmap_params *unmap) {
    bool outermost = state_lock();
    Allocation *mapping;
    for (size_t at = 0;
         at < unmap->size && (mapping = allocation_find(KEY_MAPPING, unmap->ptr + at));) {
        at += mapping->mapped_bytes;
        allocation_remove(mapping);
    }
    state_unlock(outermost);
}

/* A handle that was released stays unknown, as its mapping holds the block. */
static void handle_retain(uint64_t key) {
    bool outermost = state_lock();
    Allocation *handle = allocation_find(KEY_HANDLE, key);
    if (handle)
        handle->retained++;
    state_unlock(outermost);
}

/* The arguments of the call, as the struct that CUPTI declares for that function. */
#define ARGUMENTS(function) ((const function##_params *)call->functionParams)

#define CASE_FREE(function)                                                                        \
    case CUPTI_DRIVER_TRACE_CBID_##function:                                                       \
        allocation_end(KEY_ADDRESS, ARGUMENTS(function)->dptr);                                    \
        break

#define CASE_ALLOCATE(function, owner)                                                             \
    case CUPTI_DRIVER_TRACE_CBID_##function:                                                       \
        allocation_begin(KEY_ADDRESS, *ARGUMENTS(function)->dptr, ARGUMENTS(function)->bytesize,   \
                         owner);                                                                   \
        break

/* A free is taken at its entry: by its exit, another thread may have been given the address. */
void allocations_call_enters(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    switch (id) {
        CASE_FREE(cuMemFree_v2);
        CASE_FREE(cuMemFreeAsync);
        CASE_FREE(cuMemFreeAsync_ptsz);
    case CUPTI_DRIVER_TRACE_CBID_cuMemRelease:
        allocation_end(KEY_HANDLE, ARGUMENTS(cuMemRelease)->handle);
        break;
    case CUPTI_DRIVER_TRACE_CBID_cuMemUnmap:
        mappings_end(ARGUMENTS(cuMemUnmap));
        break;
    default:
        break;
    }
}

void allocations_call_succeeded(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    switch (id) {
        CASE_ALLOCATE(cuMemAlloc_v2, call->context);
        CASE_ALLOCATE(cuMemAllocManaged, call->context);
        CASE_ALLOCATE(cuMemAllocAsync, NULL);
        CASE_ALLOCATE(cuMemAllocAsync_ptsz, NULL);
        CASE_ALLOCATE(cuMemAllocFromPoolAsync, NULL);
        CASE_ALLOCATE(cuMemAllocFromPoolAsync_ptsz, NULL);
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2: {
        const cuMemAllocPitch_v2_params *rows = call->functionParams;
        allocation_begin(KEY_ADDRESS, *rows->dptr, *rows->pPitch * rows->Height, call->context);
        break;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemCreate: {
        const cuMemCreate_params *block = call->functionParams;
        if (block->prop->location.type == CU_MEM_LOCATION_TYPE_DEVICE)
            allocation_begin(KEY_HANDLE, *block->handle, block->size, NULL);
        break;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemMap:
        mapping_begin(ARGUMENTS(cuMemMap));
        break;
    case CUPTI_DRIVER_TRACE_CBID_cuMemRetainAllocationHandle:
        handle_retain(*ARGUMENTS(cuMemRetainAllocationHandle)->handle);
        break;
    default:
        break;
    }
}

/* Those of one context, or with NULL, all. */
static void allocations_remove(CUcontext context) {
    for (Allocation *allocation = LIST_FIRST(&list), *next; allocation; allocation = next) {
        next = LIST_NEXT(allocation, link);
        if (!context || allocation->context == context)
            allocation_remove(allocation);
    }
}

void allocations_context_ends(CUcontext context) {
    bool outermost = state_lock();
    allocations_remove(context);
    state_unlock(outermost);
}

void allocations_forget_all(void) {
    bool outermost = state_lock();
    allocations_remove(NULL);
    freed_blocks_release(outermost, false);
    state_unlock(outermost);
}
