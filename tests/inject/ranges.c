/* NVTX through NVIDIA's own headers: ranges SCENE. It prints the levels that it is given. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <nvtx3/nvToolsExt.h>

#include "source/nvtx/types.h"

#ifdef LINKED
#include <scopetab/scopetab.h>
#endif

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)
SAME(sizeof(EventAttributes), sizeof(nvtxEventAttributes_t));
SAME(offsetof(EventAttributes, size_bytes), offsetof(nvtxEventAttributes_t, size));
SAME(offsetof(EventAttributes, message.kind), offsetof(nvtxEventAttributes_t, messageType));
SAME(offsetof(EventAttributes, message.value), offsetof(nvtxEventAttributes_t, message));
SAME(sizeof(ResourceAttributes), sizeof(nvtxResourceAttributes_t));
SAME(offsetof(ResourceAttributes, identifier), offsetof(nvtxResourceAttributes_t, identifier));
SAME(offsetof(ResourceAttributes, message.value), offsetof(nvtxResourceAttributes_t, message));
SAME(RESOURCE_SYSTEM_THREAD, NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE);
SAME(RESOURCE_POSIX_THREAD, NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX);
SAME(sizeof(CallbackTables), sizeof(NvtxExportTableCallbacks));
SAME(TABLE_CALLBACKS, NVTX_ETID_CALLBACKS);
SAME(GROUP_CORE, NVTX_CB_MODULE_CORE);
SAME(GROUP_DOMAINS, NVTX_CB_MODULE_CORE2);

static const nvtxEventAttributes_t *event(nvtxMessageType_t kind, const void *message) {
    static __thread nvtxEventAttributes_t made;
    made = (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = (int32_t)kind,
                                   .message.ascii = message};
    return &made;
}

static const nvtxEventAttributes_t *text(const char *message) {
    return event(NVTX_MESSAGE_TYPE_ASCII, message);
}

static void nap(void) {
    nanosleep(&(struct timespec){0, 10000000}, NULL);
}

static void nested(void) {
    char reused[16];
    printf("%d", nvtxRangePushA("outer"));
    for (int i = 0; i < 4; i++) {
        snprintf(reused, sizeof reused, "inner %d", i % 2);
        printf(" %d", nvtxRangePushA(reused));
        nvtxMarkA("mark");
        nap();
        printf(" %d", nvtxRangePop());
    }
    printf(" %d\n", nvtxRangePop());
}

static void unbalanced(void) {
    printf("%d\n", nvtxRangePop());
    nvtxRangePushA("never popped");
}

static void spellings(void) {
    static char long_name[1000];
    memset(long_name, 'x', sizeof long_name - 1);
    nvtxDomainHandle_t domain = nvtxDomainCreateW(L"d\u00e9");
    const nvtxEventAttributes_t events[] = {
        *text("caf\xc3\xa9 \xf0\x9f\x9a\x80"),
        *event(NVTX_MESSAGE_TYPE_UNICODE, L"caf\u00e9 \U0001F680"),
        *event(NVTX_MESSAGE_TYPE_REGISTERED,
               nvtxDomainRegisterStringA(domain, "caf\xc3\xa9 \xf0\x9f\x9a\x80")),
        *event(NVTX_MESSAGE_TYPE_REGISTERED,
               nvtxDomainRegisterStringW(domain, L"caf\u00e9 \U0001F680")),
        *event(NVTX_MESSAGE_UNKNOWN, NULL),
        *text(long_name),
    };
    for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
        nvtxRangePushEx(&events[i]);
        nvtxRangePop();
        nvtxDomainRangePushEx(domain, &events[i]);
        nvtxDomainRangePop(nvtxDomainCreateA("d\xc3\xa9"));
    }
    nvtxRangePushW(L"wide");
    nvtxMarkW(L"mark");
    nvtxMarkEx(text("mark"));
    nvtxDomainMarkEx(domain, text("mark"));
    nvtxNameCategoryA(1, "ignored");
    nvtxRangePop();
    nvtxDomainDestroy(domain);
}

static void overlapping(void) {
    nvtxDomainHandle_t io = nvtxDomainCreateA("io");
    for (int i = 0; i < 2; i++) {
        printf("%d ", nvtxRangePushA("compute"));
        nap();
        printf("%d ", nvtxDomainRangePushEx(io, text("read")));
        nap();
        printf("%d ", nvtxRangePop());
        nap();
        nap();
        printf("%d ", nvtxDomainRangePop(io));
    }
}

static void *ends_elsewhere(void *id) {
    nap();
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    return NULL;
}

static void spans(void) {
    pthread_t thread;
    nvtxDomainHandle_t io = nvtxDomainCreateA("io");
    nvtxRangeId_t id = nvtxRangeStartA("request"), second = nvtxRangeStartW(L"request");
    pthread_create(&thread, NULL, ends_elsewhere, &id);
    pthread_join(thread, NULL);
    nvtxRangeEnd(second);
    nvtxRangeEnd(second);
    nvtxRangeStartEx(text("never ended"));
    for (int i = 0; i < 70000; i++)
        nvtxDomainRangeEnd(io, nvtxDomainRangeStartEx(io, text("many")));
}

static pthread_barrier_t turn;
static uint32_t worker_id;

static void *named_by_another(void *unused) {
    worker_id = (uint32_t)syscall(SYS_gettid);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    nvtxMarkA("mark");
    return unused;
}

static void *named_as_resource(void *unused) {
    nvtxResourceAttributes_t resource = {.version = NVTX_VERSION,
                                         .size = NVTX_RESOURCE_ATTRIB_STRUCT_SIZE,
                                         .identifierType = NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX,
                                         .identifier.ullValue = pthread_self(),
                                         .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                         .message.ascii = "as resource"};
    nvtxDomainResourceDestroy(nvtxDomainResourceCreate(NULL, &resource));
    nvtxMarkA("mark");
    return unused;
}

static void names(void) {
    pthread_t threads[2];
    nvtxNameOsThreadA((uint32_t)syscall(SYS_gettid), "by itself");
    nvtxMarkA("mark");
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&threads[0], NULL, named_by_another, NULL);
    pthread_barrier_wait(&turn);
    nvtxNameOsThreadW(worker_id, L"by another");
    pthread_barrier_wait(&turn);
    pthread_create(&threads[1], NULL, named_as_resource, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

/* The forms of getNvtxStr in PyTorch's profiler. */
static void operators(void) {
    static const char *const forms[] = {
        "aten::mm",
        "aten::mm, seq = %d",
        "aten::mm, op_id = %d",
        "aten::mm, seq = 7, op_id = %d, sizes = [[2, 3], []], input_op_ids = [(1,0), (0,-1)]",
        "aten::mm, sizes = [[%d]]",
        "load, sizes unknown",
    };
    for (int i = 0; i < 600; i++) {
        char name[128];
        const char *form = forms[i % 6], *number = strstr(form, "%d");
        snprintf(name, sizeof name, "%.*s%.0d%s", (int)(number ? number - form : 100), form,
                 number ? i : 0, number ? number + 2 : "");
        nvtxRangePushA(name);
        nvtxRangePop();
    }
}

static void mixed(void) {
#ifdef LINKED
    SCTAB_SCOPE("linked");
    nvtxRangePushA("range");
    sctab_begin("pair");
    sctab_end();
    nvtxRangePop();
#endif
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"nested", nested},       {"unbalanced", unbalanced},
                  {"spellings", spellings}, {"overlapping", overlapping},
                  {"spans", spans},         {"names", names},
                  {"operators", operators}, {"mixed", mixed}};
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return 0;
}
