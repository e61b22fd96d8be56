/* The functions that NVTX calls in a tool, and the entry through which it asks for them. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "record/hooks.h"
#include "record/scope.h"
#include "source/hooks.h"
#include "source/host.h"
#include "source/nvtx/names.h"
#include "source/nvtx/spans.h"

/* ---- Levels: how many ranges a thread has open in each domain, recorded or not ---- */

static __thread struct {
    uint32_t plain;
    uint32_t *of_domains;
} levels __attribute__((tls_model("initial-exec")));

static pthread_key_t levels_key;
static bool has_levels_key;

static void levels_free(void *of_domains) {
    levels.of_domains = NULL;
    free(of_domains);
}

static void levels_key_make(void) {
    has_levels_key = pthread_key_create(&levels_key, levels_free) == 0;
}

static NOINLINE uint32_t *levels_make(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int programs_errno = errno;
    bool outermost = thread_own_work_begin();
    pthread_once(&once, levels_key_make);
    levels.of_domains = calloc(RANGE_DOMAINS, sizeof *levels.of_domains);
    if (has_levels_key)
        pthread_setspecific(levels_key, levels.of_domains);
    thread_own_work_end(outermost);
    errno = programs_errno;
    return levels.of_domains;
}

ALWAYS_INLINE uint32_t *level_of(const Handle *domain) {
    bool own = domain && (LIKELY(levels.of_domains) || levels_make());
    return own ? &levels.of_domains[domain->domain] : &levels.plain;
}

/* ---- Push and pop ---- */

ALWAYS_INLINE Message message_of(const EventAttributes *event) {
    return event && event->size_bytes >= sizeof *event ? event->message : (Message){0};
}

ALWAYS_INLINE uint64_t hash_in_domain(const Handle *domain, uint64_t hash) {
    /* The shift keeps the top bit, and tells "a:b" from "b:a". */
    return domain ? range_hash(hash ^ domain->hash >> 1, domain->domain) : range_hash(hash, 0);
}

/* `hash` is 0 if it is not known yet. */
static NOINLINE int push_slowly(const Handle *domain, Message message, uint64_t hash, int level) {
    RowName name;
    row_name_make(&name, domain, message);
    if (!hash)
        hash = range_hash(label_hash(name.text, strlen(name.text)), domain ? domain->domain : 0);
    if (!scope_try_begin(node_key(hash, STYLE_RANGE)))
        scope_begin_slow(&hash, name.text, STYLE_RANGE);
    row_name_free(&name);
    return level;
}

ALWAYS_INLINE int push(const Handle *domain, Message message) {
    uint64_t hash = 0;
    if (message.value && message.kind == MESSAGE_NARROW) {
        size_t length = message_length(message.value);
        if (LIKELY(!xla_name_has_metadata(message.value, length)))
            hash = hash_in_domain(domain, label_hash(message.value, length));
    } else if (message.value && message.kind == MESSAGE_REGISTERED) {
        hash = hash_in_domain(domain, ((const Handle *)message.value)->hash);
    }
    int level = (int)((*level_of(domain))++ & INT32_MAX);
    if (LIKELY(hash && scope_try_begin(node_key(hash, STYLE_RANGE))))
        return level;
    return push_slowly(domain, message, hash, level);
}

static NOINLINE int pop_too_many(void) {
    if (SCTAB_RECORDING())
        record_warn("extra_end", 1, "NVTX pop with no push in its thread and domain, ignored");
    return -1;
}

ALWAYS_INLINE int pop(const Handle *domain) {
    uint32_t *level = level_of(domain);
    if (UNLIKELY(!*level))
        return pop_too_many();
    int left = (int)(--*level & INT32_MAX);
    scope_end(range_closer(domain ? domain->domain : 0));
    return left;
}

static int push_event(const EventAttributes *event) {
    return push(NULL, message_of(event));
}

static int push_narrow(const char *text) {
    return push(NULL, (Message){MESSAGE_NARROW, text});
}

static int push_wide(const void *text) {
    return push(NULL, (Message){MESSAGE_WIDE, text});
}

static int push_in_domain(const Handle *domain, const EventAttributes *event) {
    return push(domain, message_of(event));
}

static int pop_plain(void) {
    return pop(NULL);
}

static int pop_in_domain(const Handle *domain) {
    return pop(domain);
}

/* ---- Marks, spans and names ---- */

static void mark(const Handle *domain, Message message) {
    RowName name;
    row_name_make(&name, domain, message);
    sctab_mark(name.text);
    row_name_free(&name);
}

static void mark_event(const EventAttributes *event) {
    mark(NULL, message_of(event));
}

static void mark_narrow(const char *text) {
    mark(NULL, (Message){MESSAGE_NARROW, text});
}

static void mark_wide(const void *text) {
    mark(NULL, (Message){MESSAGE_WIDE, text});
}

static void mark_in_domain(const Handle *domain, const EventAttributes *event) {
    mark(domain, message_of(event));
}

static uint64_t start(const Handle *domain, Message message) {
    RowName name;
    row_name_make(&name, domain, message);
    uint64_t id = span_start(name.text);
    row_name_free(&name);
    return id;
}

static uint64_t start_event(const EventAttributes *event) {
    return start(NULL, message_of(event));
}

static uint64_t start_narrow(const char *text) {
    return start(NULL, (Message){MESSAGE_NARROW, text});
}

static uint64_t start_wide(const void *text) {
    return start(NULL, (Message){MESSAGE_WIDE, text});
}

static uint64_t start_in_domain(const Handle *domain, const EventAttributes *event) {
    return start(domain, message_of(event));
}

static void end_in_domain(const Handle *domain, uint64_t id) {
    (void)domain;
    span_end(id);
}

static void thread_name(uint32_t tid, Message message) {
    RowName name;
    row_name_make(&name, NULL, message);
    /* Programs often pass pthread_self here, though NVTX asks for the system's id. */
    bool own = tid == os_thread_id() || tid == (uint32_t)pthread_self();
    if (own)
        sctab_thread_name(name.text);
    else
        record_thread_name(tid, name.text);
    row_name_free(&name);
}

static void thread_name_narrow(uint32_t tid, const char *text) {
    thread_name(tid, (Message){MESSAGE_NARROW, text});
}

static void thread_name_wide(uint32_t tid, const void *text) {
    thread_name(tid, (Message){MESSAGE_WIDE, text});
}

static const void *resource_name(const Handle *domain, const ResourceAttributes *resource) {
    (void)domain;
    if (resource && resource->size_bytes >= sizeof *resource &&
        (resource->kind == RESOURCE_SYSTEM_THREAD ||
         (resource->kind == RESOURCE_POSIX_THREAD && resource->identifier == pthread_self())))
        thread_name((uint32_t)resource->identifier, resource->message);
    return NULL;
}

static const Handle *register_narrow(const Handle *domain, const char *text) {
    (void)domain;
    return handle_find((Message){MESSAGE_NARROW, text}, false);
}

static const Handle *register_wide(const Handle *domain, const void *text) {
    (void)domain;
    return handle_find((Message){MESSAGE_WIDE, text}, false);
}

static const Handle *domain_narrow(const char *text) {
    return handle_find((Message){MESSAGE_NARROW, text}, true);
}

static const Handle *domain_wide(const void *text) {
    return handle_find((Message){MESSAGE_WIDE, text}, true);
}

/* ---- The payload extension. A range may begin in the core and end here, as NCCL's do ---- */

/* Payloads are not read, so the range has no name of its own. It keeps pushes and pops paired. */
static int push_with_payload(const Handle *domain, const void *payloads, size_t count) {
    (void)payloads, (void)count;
    return push(domain, (Message){MESSAGE_NARROW, "[payload range]"});
}

static int pop_with_payload(const Handle *domain, const void *payloads, size_t count) {
    (void)payloads, (void)count;
    return pop(domain);
}

static void end_with_payload(const Handle *domain, uint64_t id, const void *payloads,
                             size_t count) {
    (void)domain, (void)payloads, (void)count;
    span_end(id);
}

static uint8_t domain_is_enabled(const Handle *domain) {
    (void)domain;
    return 1;
}

/* ---- Attaching ---- */

static const struct {
    int group;
    unsigned number;
    Callback *function;
} callbacks[] = {
    {GROUP_CORE, CORE_MARK, (Callback *)mark_event},
    {GROUP_CORE, CORE_MARK + 1, (Callback *)mark_narrow},
    {GROUP_CORE, CORE_MARK + 2, (Callback *)mark_wide},
    {GROUP_CORE, CORE_START, (Callback *)start_event},
    {GROUP_CORE, CORE_START + 1, (Callback *)start_narrow},
    {GROUP_CORE, CORE_START + 2, (Callback *)start_wide},
    {GROUP_CORE, CORE_END, (Callback *)span_end},
    {GROUP_CORE, CORE_PUSH, (Callback *)push_event},
    {GROUP_CORE, CORE_PUSH + 1, (Callback *)push_narrow},
    {GROUP_CORE, CORE_PUSH + 2, (Callback *)push_wide},
    {GROUP_CORE, CORE_POP, (Callback *)pop_plain},
    {GROUP_CORE, CORE_NAME_THREAD, (Callback *)thread_name_narrow},
    {GROUP_CORE, CORE_NAME_THREAD + 1, (Callback *)thread_name_wide},
    {GROUP_DOMAINS, DOMAIN_MARK, (Callback *)mark_in_domain},
    {GROUP_DOMAINS, DOMAIN_START, (Callback *)start_in_domain},
    {GROUP_DOMAINS, DOMAIN_END, (Callback *)end_in_domain},
    {GROUP_DOMAINS, DOMAIN_PUSH, (Callback *)push_in_domain},
    {GROUP_DOMAINS, DOMAIN_POP, (Callback *)pop_in_domain},
    {GROUP_DOMAINS, DOMAIN_NAME_RESOURCE, (Callback *)resource_name},
    {GROUP_DOMAINS, DOMAIN_REGISTER, (Callback *)register_narrow},
    {GROUP_DOMAINS, DOMAIN_REGISTER + 1, (Callback *)register_wide},
    {GROUP_DOMAINS, DOMAIN_CREATE, (Callback *)domain_narrow},
    {GROUP_DOMAINS, DOMAIN_CREATE + 1, (Callback *)domain_wide},
};

/* Each module that uses NVTX calls this once, in the library that NVTX_INJECTION64_PATH names. It
 * turns the callbacks that are left unset into no-ops. */
int InitializeInjectionNvtx2(NvtxExportTable *tables) {
    const CallbackTables *table = tables ? tables(TABLE_CALLBACKS) : NULL;
    if (!table || table->size_bytes < sizeof *table)
        return 0;
    session_start_from_environment();
    for (size_t i = 0; i < COUNT_OF(callbacks); i++) {
        Callback ***places = NULL;
        unsigned count = 0;
        if (table->group_find(callbacks[i].group, &places, &count) && places &&
            callbacks[i].number < count && places[callbacks[i].number])
            *places[callbacks[i].number] = callbacks[i].function;
    }
    return 1;
}

/* The same for each extension that a module uses. NVTX attaches its core first. */
int InitializeInjectionNvtxExtension(NvtxExtension *extension) {
    static Callback *const functions[] = {[PAYLOAD_PUSH] = (Callback *)push_with_payload,
                                          [PAYLOAD_POP] = (Callback *)pop_with_payload,
                                          [PAYLOAD_END] = (Callback *)end_with_payload,
                                          [PAYLOAD_DOMAIN_IS_ENABLED] =
                                              (Callback *)domain_is_enabled};
    if (!extension || extension->size_bytes < sizeof *extension ||
        extension->module != EXTENSION_PAYLOAD || !extension->segment_count)
        return 0;
    session_start_from_environment();
    const ExtensionSegment *segment = &extension->segments[0];
    for (size_t i = 0; i < COUNT_OF(functions) && i < segment->slot_count; i++)
        if (functions[i])
            segment->slots[i] = functions[i];
    return 1;
}
