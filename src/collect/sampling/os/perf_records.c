/* Reading perf's buffers. There is one for each CPU, so records are sorted by time: a sample must
 * be unwound with the mappings of its own moment. */
#include <string.h>

#include "base/os/cpu_basics.h"
#include "base/os/region.h"
#include "collect/sampling/os/perf.h"
#include "collect/sampling/os/perf_layout.h"

typedef struct PerfPending {
    uint64_t time_ns, position;
    uint32_t buffer, size_bytes;
} PerfPending;

/* How every record that matters here begins. */
typedef struct Start {
    struct perf_event_header header;
    uint32_t pid, tid; /* in a fork's record, the second is the parent's pid */
} Start;

typedef struct Sample {
    Start start;
    uint64_t time_ns, abi, registers[PERF_REGISTER_COUNT], stack_bytes;
    char stack[]; /* followed by how much of it was filled */
} Sample;

typedef struct Mapped {
    Start start;
    uint64_t address, size_bytes, file_offset;
    char path[];
} Mapped;

static void buffer_copy(const Perf *perf, const PerfBuffer *buffer, uint64_t position, void *out,
                        size_t size_bytes) {
    const char *data = (const char *)buffer->page + region_page_bytes();
    size_t offset = position % perf->data_bytes,
           first = min_u64(size_bytes, perf->data_bytes - offset);
    memcpy(out, data + offset, first);
    memcpy((char *)out + first, data, size_bytes - first);
}

static void buffer_list(Perf *perf, uint32_t number) {
    const PerfBuffer *buffer = &perf->buffers.items[number];
    uint64_t head = ACQUIRE(buffer->page->data_head);
    for (uint64_t at = buffer->page->data_tail; at < head;) {
        struct perf_event_header header;
        buffer_copy(perf, buffer, at, &header, sizeof header);
        PerfPending pending = {.position = at, .buffer = number, .size_bytes = header.size};
        /* Records other than samples end with their time. */
        uint64_t time_offset =
            header.type == PERF_RECORD_SAMPLE ? offsetof(Sample, time_ns) : header.size - 8U;
        buffer_copy(perf, buffer, at + time_offset, &pending.time_ns, sizeof pending.time_ns);
        if (header.size < sizeof header || !vec_push(&perf->pending, pending))
            return;
        at += header.size;
    }
}

static int pending_compare(const void *a, const void *b) {
    const PerfPending *left = a, *right = b;
    return left->time_ns != right->time_ns ? COMPARE(left->time_ns, right->time_ns)
                                           : COMPARE(left->position, right->position);
}

static void registers_convert(const uint64_t *from, Registers *registers) {
    registers->known = REGISTERS_ALL;
#if defined(__aarch64__)
    memcpy(registers->values, from, sizeof registers->values);
    registers->pc = from[REGISTER_COUNT];
#else
    static const uint8_t places[REGISTER_COUNT] = {0,  3,  2,  1,  4,  5,  6,  7, 9,
                                                   10, 11, 12, 13, 14, 15, 16, 8};
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers->values[i] = from[places[i]];
    registers->pc = registers->values[REGISTER_RETURN];
#endif
}

/* A thread that is starting or ending has no registers in user mode. */
static bool sample_convert(const Sample *sample, PerfRecord *record) {
    size_t size_bytes = sample->start.header.size;
    if (size_bytes < sizeof *sample + 8 || sample->abi != PERF_SAMPLE_REGS_ABI_64 ||
        sample->stack_bytes > size_bytes - sizeof *sample - 8)
        return false;
    uint64_t filled_bytes;
    memcpy(&filled_bytes, sample->stack + sample->stack_bytes, sizeof filled_bytes);
    registers_convert(sample->registers, &record->registers);
    record->stack = (StackCopy){record->registers.values[REGISTER_STACK], sample->stack,
                                min_u64(filled_bytes, sample->stack_bytes)};
    return true;
}

/* False for a record that is of no use to the caller. */
static bool record_convert(Perf *perf, PerfRecord *record) {
    const Start *start = (const Start *)perf->scratch;
    const Mapped *mapped = (const Mapped *)perf->scratch;
    record->pid = start->pid;
    record->tid = start->tid;
    switch (start->header.type) {
    case PERF_RECORD_SAMPLE:
        record->kind = PERF_SAMPLED;
        return sample_convert((const Sample *)perf->scratch, record);
    case PERF_RECORD_MMAP:
        record->kind = PERF_MAPPED;
        record->start = mapped->address;
        record->end = mapped->address + mapped->size_bytes;
        record->file_offset = mapped->file_offset;
        record->text = mapped->path;
        return true;
    case PERF_RECORD_COMM:
        record->kind = PERF_EXECUTED;
        record->text = (const char *)(start + 1);
        return start->header.misc & PERF_RECORD_MISC_COMM_EXEC;
    case PERF_RECORD_FORK:
        record->kind = PERF_FORKED;
        record->parent = start->tid;
        return record->pid != record->parent; /* otherwise it is a thread */
    case PERF_RECORD_LOST:
        perf->lost += *(const uint64_t *)(start + 1);
        return false;
    default:
        return false;
    }
}

void perf_drain(Perf *perf, void (*take)(void *context, const PerfRecord *record), void *context) {
    perf->pending.count = 0;
    for (uint32_t i = 0; i < perf->buffers.count; i++)
        if (perf->buffers.items[i].page)
            buffer_list(perf, i);
    vec_sort(&perf->pending, pending_compare);
    VEC_EACH (pending, &perf->pending) {
        buffer_copy(perf, &perf->buffers.items[pending->buffer], pending->position, perf->scratch,
                    pending->size_bytes);
        PerfRecord record = {.time_ns = pending->time_ns};
        if (record_convert(perf, &record))
            take(context, &record);
    }
    VEC_EACH (pending, &perf->pending) {
        struct perf_event_mmap_page *page = perf->buffers.items[pending->buffer].page;
        PUBLISH(page->data_tail, max_u64(page->data_tail, pending->position + pending->size_bytes));
    }
}
