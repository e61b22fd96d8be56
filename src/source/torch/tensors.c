/* Listening to the calls with which PyTorch's allocators report to its profiler.
 *
 * The host allocator tells a ProfiledCPUMemoryReporter of each block, and the others call
 * reportMemoryUsageToProfiler. Their libraries' import slots are pointed here, and each call is
 * passed on. PyTorch's own switch for memory profiling stays off: with it on, freeing an older
 * tensor prints a warning. */
#include "source/torch/tensors.h"

#include "base/os/cpu_basics.h"
#include "base/os/import_slots.h"
#include "base/os/library.h"
#include "source/torch/library.h"
#include "source/torch/tensor_blocks.h"
#include "source/variables.h"

/* c10::Device. */
typedef struct TorchDevice {
    int8_t type, index;
} TorchDevice;

enum { DEVICE_CPU = 0 };

typedef void HostNew(void *reporter, void *block, size_t size_bytes);
typedef void HostDelete(void *reporter, void *block);
typedef void Report(void *block, int64_t bytes, size_t allocated_bytes, size_t reserved_bytes,
                    TorchDevice device);

enum { HOST_NEW, HOST_DELETE, REPORT, FUNCTIONS };

static AnyFunction *originals[FUNCTIONS];
static bool listening;
static bool listening_to_cuda;
static CodeRange cuda_allocator;

static void host_new(void *reporter, void *block, size_t size_bytes) {
    if (LOAD(listening))
        tensor_block_allocated(SCTAB_HOST, block, size_bytes);
    ((HostNew *)originals[HOST_NEW])(reporter, block, size_bytes);
}

static void host_delete(void *reporter, void *block) {
    ((HostDelete *)originals[HOST_DELETE])(reporter, block);
    if (LOAD(listening))
        tensor_block_freed(SCTAB_HOST, block);
}

static void usage_report(void *block, int64_t bytes, size_t allocated_bytes, size_t reserved_bytes,
                         TorchDevice device) {
    sctab_space space = device.type == DEVICE_CPU ? SCTAB_HOST : SCTAB_DEVICE;
    if (LOAD(listening) && bytes > 0)
        tensor_block_allocated(space, block, (size_t)bytes);
    else if (LOAD(listening))
        tensor_block_freed(space, block);
    ((Report *)originals[REPORT])(block, bytes, allocated_bytes, reserved_bytes, device);
}

static const struct {
    const char *symbol;
    AnyFunction *listener;
} functions[FUNCTIONS] = {
    [HOST_NEW] = {"_ZN3c1025ProfiledCPUMemoryReporter3NewEPvm", (AnyFunction *)host_new},
    [HOST_DELETE] = {"_ZN3c1025ProfiledCPUMemoryReporter6DeleteEPv", (AnyFunction *)host_delete},
    [REPORT] = {"_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE",
                (AnyFunction *)usage_report},
};

/* Frees come before allocations, so that no block is seen without its end. */
enum { SITE_HOST_DELETE, SITE_HOST_NEW, SITE_CUDA };

static struct {
    const char *library;
    int function;
    AnyFunction **slot;
} sites[] = {
    [SITE_HOST_DELETE] = {"libc10.", HOST_DELETE, NULL},
    [SITE_HOST_NEW] = {"libc10.", HOST_NEW, NULL},
    [SITE_CUDA] = {"libc10_cuda.", REPORT, NULL},
    {"libc10_hip.", REPORT, NULL},
    {"libc10_xpu.", REPORT, NULL},
    {"libtorch_cpu.", REPORT, NULL}, /* shared memory, as between DataLoader workers */
};

static void site_connect(size_t at) {
    int function = sites[at].function;
    void *library = sites[at].slot ? NULL : os_library_loaded(sites[at].library);
    AnyFunction **slot = library ? os_import_slot(library, functions[function].symbol) : NULL;
    /* A slot that has not been called through yet points at the loader, which would overwrite it.
     * So the original is looked up by name: first where a preloaded tool would have it. */
    void *original = os_library_symbol(NULL, functions[function].symbol);
    original = original ? original : os_library_symbol(torch.library, functions[function].symbol);
    if (!slot || !original)
        return;
    if (!originals[function])
        PUBLISH(originals[function], (AnyFunction *)original);
    if (os_slot_write(slot, functions[function].listener))
        sites[at].slot = slot;
}

static void site_disconnect(size_t at) {
    int function = sites[at].function;
    if (sites[at].slot && *sites[at].slot == functions[function].listener)
        os_slot_write(sites[at].slot, originals[function]);
    sites[at].slot = NULL;
}

bool tensors_configure(bool on) {
    if (on == listening)
        return true;
    for (size_t i = 0; i < COUNT_OF(sites); i++)
        (on ? site_connect : site_disconnect)(i);
    bool connected = sites[SITE_HOST_DELETE].slot && sites[SITE_HOST_NEW].slot;
    /* Without its cache, the CUDA allocator reports nothing, and each tensor is a segment. */
    bool cuda =
        connected && sites[SITE_CUDA].slot && !variable_is_set("PYTORCH_NO_CUDA_MEMORY_CACHING");
    if (cuda && !cuda_allocator.end)
        cuda_allocator = os_library_code(os_library_loaded(sites[SITE_CUDA].library));
    PUBLISH(listening_to_cuda, cuda);
    STORE(listening, connected);
    if (!connected)
        tensor_blocks_forget();
    return connected == on;
}

void tensors_forked(void) {
    tensor_blocks_forked();
}

bool tensors_claim_device_allocation(void) {
    return ACQUIRE(listening_to_cuda) && os_called_from(cuda_allocator);
}
