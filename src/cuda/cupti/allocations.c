/* Live allocations in the C library's search tree, and in a list for going through them. */
#include "cuda/cupti/allocations.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "record/hooks.h"
#include "record/recorder.h"

typedef struct Allocation {
    uint64_t key;      /* an address, or a handle from cuMemCreate */
    bool is_handle;    /* the two could be equal */
    CUcontext context; /* NULL for memory that outlives its context */
    size_t size_bytes;
    LIST_ENTRY(Allocation) link;
} Allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static LIST_HEAD(, Allocation) list;

static int allocation_compare(const void *left, const void *right) {
    const Allocation *a = left, *b = right;
    return a->is_handle != b->is_handle ? COMPARE(a->is_handle, b->is_handle)
                                        : COMPARE(a->key, b->key);
}

static bool allocation_add(Allocation made) {
    bool outermost = thread_own_work_begin();
    Allocation *allocation = malloc(sizeof made);
    if (allocation)
        *allocation = made;
    Allocation **kept = allocation ? tsearch(allocation, &tree, allocation_compare) : NULL;
    bool added = kept && *kept == allocation;
    if (added)
        LIST_INSERT_HEAD(&list, allocation, link);
    else
        free(allocation);
    thread_own_work_end(outermost);
    return added;
}

static void allocation_remove(Allocation *allocation) {
    bool outermost = thread_own_work_begin();
    tdelete(allocation, &tree, allocation_compare);
    LIST_REMOVE(allocation, link);
    free(allocation);
    thread_own_work_end(outermost);
}

/* Memory from before the session was never counted, so neither is its free. */
static void allocation_end(Allocation wanted) {
    pthread_mutex_lock(&lock);
    Allocation **found = tfind(&wanted, &tree, allocation_compare);
    if (found) {
        sctab_freed(SCTAB_DEVICE, (*found)->size_bytes);
        allocation_remove(*found);
    }
    pthread_mutex_unlock(&lock);
}

static void allocation_begin(Allocation made) {
    /* The address may have been freed by a graph, which makes no call. */
    allocation_end(made);
    pthread_mutex_lock(&lock);
    if (allocation_add(made))
        sctab_allocated(SCTAB_DEVICE, made.size_bytes);
    else
        record_warn("cuda_allocation_lost", 1, "device allocation left out for lack of memory");
    pthread_mutex_unlock(&lock);
}

/* The arguments of the call, as the struct that CUPTI declares for that function. */
#define ARGUMENTS(function) ((const function##_params *)call->functionParams)

#define CASE_FREE(function)                                                                        \
    case CUPTI_DRIVER_TRACE_CBID_##function:                                                       \
        allocation_end((Allocation){.key = ARGUMENTS(function)->dptr});                            \
        break

#define CASE_ALLOCATE(function, owner)                                                             \
    case CUPTI_DRIVER_TRACE_CBID_##function:                                                       \
        allocation_begin((Allocation){.key = *ARGUMENTS(function)->dptr,                           \
                                      .size_bytes = ARGUMENTS(function)->bytesize,                 \
                                      .context = (owner)});                                        \
        break

/* A free is taken at its entry: by its exit, another thread may have been given the address. */
void allocations_call_enters(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    switch (id) {
        CASE_FREE(cuMemFree_v2);
        CASE_FREE(cuMemFreeAsync);
        CASE_FREE(cuMemFreeAsync_ptsz);
    case CUPTI_DRIVER_TRACE_CBID_cuMemRelease:
        allocation_end((Allocation){.key = ARGUMENTS(cuMemRelease)->handle, .is_handle = true});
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
        allocation_begin((Allocation){.key = *rows->dptr,
                                      .size_bytes = *rows->pPitch * rows->Height,
                                      .context = call->context});
        break;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemCreate: {
        const cuMemCreate_params *block = call->functionParams;
        if (block->prop->location.type == CU_MEM_LOCATION_TYPE_DEVICE)
            allocation_begin(
                (Allocation){.key = *block->handle, .is_handle = true, .size_bytes = block->size});
        break;
    }
    default:
        break;
    }
}

void allocations_context_ends(CUcontext context) {
    pthread_mutex_lock(&lock);
    for (Allocation *allocation = LIST_FIRST(&list), *next; allocation; allocation = next) {
        next = LIST_NEXT(allocation, link);
        if (allocation->context == context) {
            sctab_freed(SCTAB_DEVICE, allocation->size_bytes);
            allocation_remove(allocation);
        }
    }
    pthread_mutex_unlock(&lock);
}

void allocations_forget_all(void) {
    pthread_mutex_lock(&lock);
    for (Allocation *allocation = LIST_FIRST(&list), *next; allocation; allocation = next) {
        next = LIST_NEXT(allocation, link);
        allocation_remove(allocation);
    }
    pthread_mutex_unlock(&lock);
}
