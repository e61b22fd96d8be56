/* What NVTX ranges, instrumented functions and allocations cost in a program under `scopetab run`.
 */
#include <string.h>

#include "functions.h"
#include "support/ratio.h"

uint8_t order[ORDER];

#ifdef HAVE_NVTX
#include <nvtx3/nvToolsExt.h>

static char names[CHILDREN][64];
static nvtxDomainHandle_t domain;
static nvtxEventAttributes_t registered;

static NOINLINE void one_range(size_t count) {
    for (size_t i = 0; i < count; i++) {
        nvtxRangePushA("forward_pass");
        nvtxRangePop();
    }
}

static NOINLINE void registered_range(size_t count) {
    for (size_t i = 0; i < count; i++) {
        nvtxDomainRangePushEx(domain, &registered);
        nvtxDomainRangePop(domain);
    }
}

static NOINLINE void operator_range(size_t count) {
    for (size_t i = 0; i < count; i++) {
        nvtxRangePushA("aten::addmm, seq = 1234, op_id = 56789");
        nvtxRangePop();
    }
}

static NOINLINE void mixed_ranges(size_t count) {
    static __thread size_t offset;
    size_t first = offset += count;
    for (size_t i = 0; i < count; i++) {
        nvtxRangePushA(names[order[(first + i) % ORDER]]);
        nvtxRangePop();
    }
}

static void ranges_report(void) {
    for (int i = 0; i < CHILDREN; i++)
        snprintf(names[i], sizeof names[i], "%02d%.*s", i, i * 46 / (CHILDREN - 1) + 2,
                 "_encoder.layers.self_attention.output_projection");
    domain = nvtxDomainCreateA("bench");
    registered = (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                         .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                         .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                         .message.registered =
                                             nvtxDomainRegisterStringA(domain, "forward_pass")};
    ratio_report("NVTX range", one_range, 1.4);
    ratio_report("NVTX range, registered, in a domain", registered_range, 1.4);
    ratio_report("NVTX range, 64 names of 4 to 50 bytes", mixed_ranges, 2);
    ratio_report("NVTX range from emit_nvtx", operator_range, 0);
}
#else
static void ranges_report(void) {
    puts("NVTX ranges: skipped, since NVTX's headers are absent");
}
#endif

static NOINLINE void allocations(size_t count) {
    for (size_t i = 0; i < count; i++) {
        void *volatile block = malloc(64);
        free(block);
    }
}

int main(int argc, char **argv) {
    const char *which = argc > 1 ? argv[1] : "";
    uint64_t seed = 1;
    for (int i = 0; i < ORDER; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        order[i] = (uint8_t)(seed >> 58);
    }
    if (strcmp(which, "flat") == 0) {
        ratio_report("Instrumented function, past a cap", call_empty, 0);
    } else if (*which) {
        ratio_report(strcmp(which, "tracked") == 0 ? "malloc and free, under --memory"
                                                   : "malloc and free, without scopetab",
                     allocations, 0);
    } else {
        ratio_heading("Injected, against two counter reads");
        ranges_report();
        ratio_report("Instrumented function", call_empty, 1.6);
        ratio_report("Instrumented function, 64 through pointers", call_children, 0);
        ratio_report("Instrumented function, excluded", call_excluded, 0);
    }
    return 0;
}
