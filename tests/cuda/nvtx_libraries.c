/* NVTX as NCCL and XLA use it, through NVIDIA's own headers: `nvtx_libraries [MESSAGE...]`. */
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>

static nvtxEventAttributes_t named(const char *name) {
    return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = name};
}

static void like_nccl(void) {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
    nvtxEventAttributes_t start = named("ncclCommInitRank"), sum = named("ncclAllReduce");
    nvtxDomainRangePushEx(domain, &start);
    nvtxRangePopPayload(domain, NULL, 0);
    for (int i = 0; i < 3; i++) {
        nvtxDomainRangePushEx(domain, &sum);
        nvtxRangePushPayload(domain, NULL, 0);
        nvtxDomainRangePop(domain);
        nvtxRangePopPayload(domain, NULL, 0);
    }
    nvtxEventAttributes_t span = named("span");
    nvtxRangeEndPayload(domain, nvtxDomainRangeStartEx(domain, &span), NULL, 0);
}

/* Each message is a range twice: as plain text, and as a registered string of a domain. */
static void like_xla(const char *message) {
    nvtxRangePushA(message);
    nvtxRangePop();
    nvtxDomainHandle_t domain = nvtxDomainCreateA("TSL");
    nvtxEventAttributes_t event = named(NULL);
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, message);
    nvtxDomainRangePushEx(domain, &event);
    nvtxDomainRangePop(domain);
}

int main(int argc, char **argv) {
    if (argc == 1)
        like_nccl();
    for (int i = 1; i < argc; i++)
        like_xla(argv[i]);
    return 0;
}
