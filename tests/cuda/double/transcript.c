/* Replays what a real CUPTI said. Each line of the script is a letter, a thread, a time, eight
 * numbers and a name; ../test_cuda_transcripts.py writes it. The client gets only the callbacks and
 * the kinds of record that it has enabled.
 *
 *   N     domain, id          names a function; these lines come first
 *   B, E                      a scope begins or ends
 *   I, O  domain, id, correlation, context, first argument: a call's entry and its exit
 *   R     id, has data, graph, node, original node: a resource callback
 *   F                         a fresh buffer
 *   W     kind, start, end, correlation, stream, node, size, details: a record */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

enum { THREADS = 8, LONGEST_WAIT_NS = 5000000 };

typedef struct Line {
    char letter, *name;
    uint64_t thread, time_ns, numbers[8];
    uint64_t played_ns; /* on the client's clock */
} Line;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static Line *lines;
static size_t count, first_played, turn;
static void (*begin)(const char *name), (*end)(void);

static void *handle_of(uint64_t id) {
    return (void *)(uintptr_t)id; /* NOLINT(performance-no-int-to-ptr) */
}

/* A time of the transcript keeps its distance from the line before it, so that work still starts
 * after its launch however slowly the replay runs. */
static uint64_t time_played(uint64_t time_ns) {
    size_t at = turn;
    while (at > first_played && lines[at].time_ns > time_ns)
        at--;
    return lines[at].played_ns + (time_ns - lines[at].time_ns);
}

static void call_play(const Line *line) {
    static uint64_t scratch[32]; /* for the results that an allocation's arguments point at */
    const uint64_t *numbers = line->numbers;
    void *arguments[8] = {numbers[4] ? handle_of(numbers[4]) : scratch, NULL, scratch};
    CUresult result = CUDA_SUCCESS;
    CUpti_CallbackData data = {.callbackSite =
                                   line->letter == 'I' ? CUPTI_API_ENTER : CUPTI_API_EXIT,
                               .functionParams = arguments,
                               .functionReturnValue = &result,
                               .context = numbers[3] ? context_primary(0) : NULL,
                               .contextUid = (uint32_t)numbers[3],
                               .correlationId = (uint32_t)numbers[2]};
    callback_send((CUpti_CallbackDomain)numbers[0], (CUpti_CallbackId)numbers[1], &data);
}

static void resource_play(const uint64_t *numbers) {
    CUpti_GraphData graph = {.graph = handle_of(numbers[2]),
                             .node = handle_of(numbers[3]),
                             .originalNode = handle_of(numbers[4])};
    CUpti_ResourceData data = {.context = context_primary(0), .resourceDescriptor = &graph};
    callback_send(CUPTI_CB_DOMAIN_RESOURCE, (CUpti_CallbackId)numbers[0],
                  numbers[1] ? &data : NULL);
}

#define COMMON .kind = kind, .correlationId = (uint32_t)numbers[3], .streamId = (uint32_t)numbers[4]
#define TIMED COMMON, .start = start_ns, .end = start_ns + (numbers[2] - numbers[1])
#define IN_GRAPH TIMED, .graphId = (uint32_t)(numbers[5] >> 32)
#if CUPTI_API_VERSION >= 26
#define SYNC_ID .cudaEventSyncId = numbers[6]
#else
#define SYNC_ID
#endif

static void record_play(const Line *line) {
    const uint64_t *numbers = line->numbers;
    CUpti_ActivityKind kind = (CUpti_ActivityKind)numbers[0];
    uint64_t start_ns = time_played(numbers[1]);
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        activity_add(&(KernelRecord){IN_GRAPH, .graphNodeId = numbers[5], .name = line->name});
    else if (kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        activity_add(&(CopyRecord){IN_GRAPH, .graphNodeId = numbers[5], .bytes = numbers[6],
                                   .copyKind = (uint8_t)numbers[7],
                                   .srcKind = (uint8_t)(numbers[7] >> 8),
                                   .dstKind = (uint8_t)(numbers[7] >> 16)});
    else if (kind == CUPTI_ACTIVITY_KIND_MEMSET)
        activity_add(&(CUpti_ActivityMemset4){IN_GRAPH, .graphNodeId = numbers[5],
                                              .bytes = numbers[6],
                                              .memoryKind = (uint8_t)(numbers[7] >> 16)});
    else if (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE)
        activity_add(&(CUpti_ActivityGraphTrace){IN_GRAPH});
    else if (kind == CUPTI_ACTIVITY_KIND_SYNCHRONIZATION)
        activity_add(&(WaitRecord){TIMED, .type = (CUpti_ActivitySynchronizationType)numbers[7],
                                   .contextId = 1, .cudaEventId = (uint32_t)numbers[5], SYNC_ID});
    else
        activity_add(
            &(EventRecord){COMMON, .contextId = 1, .eventId = (uint32_t)numbers[5], SYNC_ID});
}

static void line_play(Line *line) {
    /* No faster than it happened, but without the long waits. */
    uint64_t gap_ns = turn > first_played ? line->time_ns - line[-1].time_ns : 0;
    uint64_t due_ns =
        gap_ns ? line[-1].played_ns + (gap_ns < LONGEST_WAIT_NS ? gap_ns : LONGEST_WAIT_NS) : 0;
    while ((line->played_ns = activity_now_ns()) < due_ns) {
    }
    if (line->letter == 'B')
        begin(line->name);
    else if (line->letter == 'E')
        end();
    else if (line->letter == 'R')
        resource_play(line->numbers);
    else if (line->letter == 'F')
        activity_add(NULL);
    else if (line->letter == 'W')
        record_play(line);
    else
        call_play(line);
}

static void *thread_play(void *number) {
    pthread_mutex_lock(&lock);
    while (turn < count) {
        if (lines[turn].thread != (uintptr_t)number) {
            pthread_cond_wait(&turn_changed, &lock);
            continue;
        }
        line_play(&lines[turn]);
        if (++turn == count || lines[turn].thread != (uintptr_t)number)
            pthread_cond_broadcast(&turn_changed);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* The lines are kept to the end, as records point at their names. */
static void script_read(FILE *script) {
    char *text = NULL;
    size_t size_bytes = 0, room = 0;
    for (; getline(&text, &size_bytes, script) > 0; count++) {
        if (count == room)
            lines = reallocarray(lines, room = 2 * room + 64, sizeof *lines);
        rule(lines, "there is memory for the script");
        Line *line = &lines[count];
        char *at = text + 1;
        line->letter = *text;
        line->thread = strtoull(at, &at, 10);
        line->time_ns = strtoull(at, &at, 10);
        for (size_t i = 0; i < 8; i++)
            line->numbers[i] = strtoull(at, &at, 10);
        line->name = strndup(at + 1, strcspn(at + 1, "\n"));
        rule(line->thread < THREADS, "a script has few threads");
    }
    free(text);
}

void double_replay(FILE *script, void (*scope_begin)(const char *name), void (*scope_end)(void)) {
    begin = scope_begin;
    end = scope_end;
    script_read(script);
    for (; turn < count && lines[turn].letter == 'N'; turn++)
        call_name((CUpti_CallbackDomain)lines[turn].numbers[0],
                  (CUpti_CallbackId)lines[turn].numbers[1], lines[turn].name);
    first_played = turn;
    cuInit(0);
    pthread_t threads[THREADS];
    for (size_t i = 1; i < THREADS; i++)
        pthread_create(&threads[i], NULL, thread_play, handle_of(i));
    thread_play(NULL);
    for (size_t i = 1; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
