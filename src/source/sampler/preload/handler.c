/* Taking one sample, in the signal handler. It takes no lock, allocates nothing and does not
 * unwind, so it can interrupt anything, the loader and malloc included. */
#include <sys/prctl.h>
#include <sys/uio.h>

#include "record/spool.h"
#include "source/sampler/preload/sampler.h"

enum {
    STACK_MAX_BYTES = 512 << 10,
    /* For a stack whose end is unknown: a coroutine's, or a goroutine's. */
    FOREIGN_STACK_BYTES = 64 << 10,
    PAGE_BYTES = 4096, /* or a multiple of it */
    READABLE_PAGES = 32,
    SAMPLES_A_NAME = 16, /* a thread is seldom renamed, and mostly at its start */
    SENT_NAMES = 8192
};

/* Keys whose names the ring has been given. One that is pushed out is merely sent again. */
static uint64_t sent_names[SENT_NAMES];

typedef struct OwnReader {
    FrameReader reader;
    bool trusted;
    uintptr_t readable[READABLE_PAGES]; /* pages that were tried during this sample */
} OwnReader;

/* rt_sigprocmask reads the set before it looks at `how`, so it tests an address and does nothing.
 */
static bool page_is_readable(OwnReader *own, uintptr_t page) {
    uintptr_t *known = &own->readable[page % READABLE_PAGES];
    if (!page || (*known != page &&
                  kernel_call(SYS_rt_sigprocmask, -1, page * PAGE_BYTES, NULL, 8) != -EINVAL))
        return false;
    *known = page;
    return true;
}

static bool own_read(FrameReader *reader, uint64_t address, void *out, size_t size_bytes) {
    OwnReader *own = (OwnReader *)reader;
    if (address < PAGE_BYTES || address + size_bytes < address)
        return false;
    for (uintptr_t page = address / PAGE_BYTES;
         !own->trusted && page <= (address + size_bytes - 1) / PAGE_BYTES; page++)
        if (!page_is_readable(own, page))
            return false;
    bytes_copy(out, pointer_from(address), size_bytes);
    return true;
}

static bool name_was_sent(FrameReader *reader, uint64_t key) {
    (void)reader;
    return ACQUIRE(sent_names[key / 2 % SENT_NAMES]) == (key ^ sampler.name_salt);
}

static void name_send(FrameReader *reader, const RingName *name) {
    (void)reader;
    if (ring_write(RING_NAME, &name->record, name->record.size_bytes))
        PUBLISH(sent_names[name->key / 2 % SENT_NAMES], name->key ^ sampler.name_salt);
}

static void named_frames_read(SampledThread *thread, const SpoolNode *scope) {
    OwnReader own;
    own.reader = (FrameReader){own_read, name_was_sent, name_send, &thread->named};
    own.trusted = false;
    for (int i = 0; i < READABLE_PAGES; i++)
        STORE(own.readable[i], 0);
    void *python_thread = sampler.python.minor ? sampler.python_thread_state() : NULL;
    python_frames_read(&sampler.python, &own.reader, (uintptr_t)python_thread);
    own.trusted = true; /* the recorder's nodes are complete before they become current */
    scope_frames_read(&own.reader, (uintptr_t)scope);
}

/* The innermost open scope, which gets the CPU time since the last tick; or NULL. */
static const SpoolNode *scope_charge(SampledThread *thread, uint64_t cpu_ns) {
    int64_t offset = LOAD(sampler.scope_offset);
    SpoolNode *scope = offset ? *(SpoolNode **)pointer_from(thread->pointer + offset) : NULL;
    bool open = scope && scope->parent && scope->name;
    if (open)
        cpu_add(&scope->on_cpu_ns, cpu_ns - thread->scoped_ns);
    thread->scoped_ns = cpu_ns;
    return open ? scope : NULL;
}

/* When a signal of the program's is due at the same moment, as Go's often is, ours arrives at the
 * first instruction of its handler. The time was spent in the code that both interrupted. */
static const ucontext_t *context_unwrap(const ucontext_t *context) {
#if defined(__x86_64__)
    enum { KERNEL_CONTEXT_BYTES = 304 };
    const greg_t *registers = context->uc_mcontext.gregs;
    if (registers[REG_RDX] == registers[REG_RSP] + 8 && registers[REG_RAX] == 0 &&
        registers[REG_RSI] == registers[REG_RDX] + KERNEL_CONTEXT_BYTES)
        return pointer_from((uintptr_t)registers[REG_RDX]);
#elif defined(__aarch64__)
    const mcontext_t *machine = &context->uc_mcontext;
    if (machine->regs[1] == machine->sp && machine->regs[2] == machine->sp + sizeof(siginfo_t) &&
        machine->regs[29] >= machine->regs[2] + sizeof *context)
        return pointer_from(machine->regs[2]);
#endif
    return context;
}

static void registers_take(Registers *registers, const ucontext_t *context) {
    registers->known = REGISTERS_ALL;
#if defined(__x86_64__)
    static const uint8_t places[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers->values[i] = (uint64_t)context->uc_mcontext.gregs[places[i]];
    registers->pc = registers->values[REGISTER_RETURN];
#elif defined(__aarch64__)
    bytes_copy(registers->values, context->uc_mcontext.regs, REGISTER_STACK * sizeof(uint64_t));
    registers->values[REGISTER_STACK] = context->uc_mcontext.sp;
    registers->pc = context->uc_mcontext.pc;
#endif
}

/* The kernel stops at the first page that is not mapped. The rest is zeroed, for an unwinder must
 * not follow what an earlier sample left there. */
static void foreign_stack_copy(char *to, uintptr_t from, size_t size_bytes) {
    struct iovec local = {to, size_bytes}, remote = {pointer_from(from), size_bytes};
    long copied = kernel_call(SYS_process_vm_readv, sampler.pid, &local, 1, &remote, 1, 0);
    for (size_t at = copied > 0 ? (size_t)copied & ~(size_t)7 : 0; at + 8 <= size_bytes; at += 8)
        STORE(*(uint64_t *)(to + at), 0);
}

void sample_take(SampledThread *thread, const ucontext_t *context) {
    if (LOAD(sampler.sandboxed))
        return;
    if (LOAD(sampler.ring->closed)) {
        thread_timer_delete(thread);
        return;
    }
    uint64_t cpu_ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID), position;
    named_frames_read(thread, scope_charge(thread, cpu_ns));
    const NamedFrames *named = &thread->named;
    size_t frames_bytes = (named->python_count + named->scope_count) * sizeof(NamedFrame);

    Registers registers;
    registers_take(&registers, context_unwrap(context));
    uintptr_t stack = registers.values[REGISTER_STACK];
    uintptr_t depth_bytes = thread->stack_top - stack;
    /* Thread-local storage takes an unknown part of a thread's stack, so only half is sure. */
    bool surely_own = depth_bytes <= thread->stack_bytes / 2;
    size_t stack_bytes =
        min_u64(depth_bytes <= thread->stack_bytes ? depth_bytes : FOREIGN_STACK_BYTES,
                min_u64(STACK_MAX_BYTES, sampler.ring_bytes / 8));

    RingSample *sample =
        ring_reserve(RING_SAMPLE, sizeof *sample + frames_bytes + stack_bytes, &position);
    if (!sample) {
        FETCH_ADD(sampler.ring->lost_samples, 1); /* its time goes to the thread's next one */
        return;
    }
    sample->tid = thread->tid;
    sample->cpu_ns = cpu_ns - thread->sampled_ns;
    sample->unloads = LOAD(sampler.unloads);
    sample->python_count = named->python_count;
    sample->scope_count = named->scope_count;
    sample->thread_name[0] = 0;
    if (thread->samples++ % SAMPLES_A_NAME == 0 || thread->samples == 2)
        kernel_call(SYS_prctl, PR_GET_NAME, sample->thread_name);
    bytes_copy(&sample->registers, &registers, sizeof registers);
    bytes_copy(sample->frames, named->frames, frames_bytes);
    char *copy = (char *)sample->frames + frames_bytes;
    if (surely_own)
        bytes_copy(copy, pointer_from(stack), stack_bytes);
    else
        foreign_stack_copy(copy, stack, stack_bytes);
    ring_seal(&sample->record, position);
    thread->sampled_ns = cpu_ns;
    STORE(sampler.sampled_lately, true);
}
