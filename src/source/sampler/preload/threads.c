/* Giving each thread a timer, through wrappers of pthread_create and thrd_create. Nothing here
 * calls malloc, which would give each thread an arena and show up under --memory. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <threads.h>

#include "source/hooks.h"
#include "source/sampler/link.h"
#include "source/sampler/preload/sampler.h"

/* Above a thread's first frame lie the C library's frames, and then thread-local storage. */
#define ABOVE_FIRST_FRAME_BYTES 2048
#define MAIN_STACK_MAX_BYTES (64 << 20)
#define SLABS_MAX 24

extern void *__libc_stack_end;

static struct {
    int lock;
    SampledThread *free;
    /* Each slab is twice as large as the one before, so many threads need few mappings. */
    SampledThread *slabs[SLABS_MAX];
    size_t slab_count, used_in_last;
    SampledThread *made;
    uint64_t timers, most_timers;
    pthread_key_t exit_key;
    bool any_created;
} pool;

static __thread SampledThread *self __attribute__((tls_model("initial-exec")));

SampledThread *thread_self(void) {
    return self;
}

bool threads_were_made(void) {
    return LOAD(pool.any_created);
}

bool thread_is_known(const void *address) {
    for (size_t i = 0; i < ACQUIRE(pool.slab_count); i++)
        if ((uintptr_t)address - (uintptr_t)pool.slabs[i] < sizeof(SampledThread) << i)
            return true;
    return false;
}

/* Not a pthread mutex, which ThreadSanitizer would take for the program's own ordering. */
static void pool_lock(void) {
    while (EXCHANGE(pool.lock, 1))
        kernel_call(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000}, NULL);
}

static SampledThread *slab_take(void) {
    size_t count = pool.slab_count;
    if (!count || pool.used_in_last == (size_t)1 << (count - 1)) {
        SampledThread *slab = kernel_mapping(
            count == SLABS_MAX
                ? -ENOMEM
                : kernel_call(SYS_mmap, NULL, sizeof *slab << count, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
        if (!slab)
            return NULL;
        if (count > 2)
            kernel_call(SYS_madvise, slab, sizeof *slab << count, MADV_NOHUGEPAGE);
        pool.slabs[count] = slab;
        pool.used_in_last = 0;
        PUBLISH(pool.slab_count, ++count);
    }
    SampledThread *thread = &pool.slabs[count - 1][pool.used_in_last++];
    thread->timer = NO_TIMER;
    thread->next_made = pool.made;
    PUBLISH(pool.made, thread);
    return thread;
}

static void thread_untimed(int cause) {
    STORE(sampler.ring->timer_errno, (uint64_t)cause);
    FETCH_ADD(sampler.ring->untimed_threads, 1);
}

static SampledThread *thread_take(void) {
    pool_lock();
    SampledThread *thread = pool.free;
    if (thread)
        pool.free = thread->next_free;
    else
        thread = slab_take();
    PUBLISH(pool.lock, 0);
    if (!thread)
        thread_untimed(ENOMEM);
    return thread;
}

static void thread_give_back(SampledThread *thread) {
    pool_lock();
    thread->next_free = pool.free;
    pool.free = thread;
    PUBLISH(pool.lock, 0);
}

void thread_timer_delete(SampledThread *thread) {
    int timer = EXCHANGE(thread->timer, NO_TIMER);
    if (timer != NO_TIMER) {
        kernel_call(SYS_timer_delete, timer);
        FETCH_ADD(pool.timers, -1);
    }
}

static void timer_start(SampledThread *thread) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = thread};
    event._sigev_un._tid = (pid_t)thread->tid;
    int timer = NO_TIMER;
    long result = FETCH_ADD(pool.timers, 1) < pool.most_timers
                      ? kernel_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer)
                      : -EAGAIN;
    if (result != 0) {
        FETCH_ADD(pool.timers, -1);
        thread_untimed((int)-result);
        return;
    }
    STORE(thread->timer, timer);
    /* The first tick that finds the thread running takes a sample, so that short threads get their
     * share. With less than a few microseconds, the timer would fire inside this call. */
    struct itimerspec times = {.it_value.tv_nsec = 20000,
                               .it_interval = {(time_t)(sampler.period_ns / 1000000000),
                                               (long)(sampler.period_ns % 1000000000)}};
    kernel_call(SYS_timer_settime, timer, 0, &times, NULL);
}

static void thread_announce(const SampledThread *thread, RingKind kind, uint64_t time_ns) {
    RingThread record = {.tid = thread->tid,
                         .pointer = thread->pointer,
                         .routine = (uintptr_t)thread->routine,
                         .time_ns = time_ns};
    ring_write(kind, &record.record, sizeof record);
}

/* `cpu_ns` is the part of the thread's CPU time that its samples are not to cover. */
static void thread_arm(SampledThread *thread, uint64_t cpu_ns) {
    thread->tid = kernel_call(SYS_gettid);
    thread->samples = 0;
    thread->sampled_ns = thread->scoped_ns = cpu_ns;
    thread_announce(thread, RING_THREAD_START, kernel_clock_ns(CLOCK_MONOTONIC));
    timer_start(thread);
}

static void thread_adopt(SampledThread *thread, uintptr_t stack_top, uint64_t cpu_ns) {
    self = thread;
    thread->pointer = thread_pointer();
    thread->stack_top = stack_top;
    pthread_setspecific(pool.exit_key, thread);
    signal_stack_begin(thread);
    thread_arm(thread, cpu_ns);
}

static void thread_end(void *value) {
    SampledThread *thread = value;
    if (!sampler_is_active())
        return;
    thread_timer_delete(thread);
    thread_announce(thread, RING_THREAD_END,
                    kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID) - thread->sampled_ns);
    self = NULL;
    if (signal_stack_end(thread))
        thread_give_back(thread);
}

void thread_settle(void) {
    if (!self)
        return;
    bool was_blocked = signal_block(true);
    uint64_t cpu_ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    thread_announce(self, RING_THREAD_END, cpu_ns - self->sampled_ns);
    self->sampled_ns = cpu_ns;
    signal_block(was_blocked);
}

bool threads_begin(void) {
    struct rlimit signals = {0}, stack = {0};
    getrlimit(RLIMIT_SIGPENDING, &signals);
    getrlimit(RLIMIT_STACK, &stack);
    /* Each timer counts against that limit, most of which stays the program's. */
    pool.most_timers = signals.rlim_cur / 4;
    SampledThread *thread = pthread_key_create(&pool.exit_key, thread_end) ? NULL : thread_take();
    if (!thread)
        return false;
    thread->stack_bytes = min_u64(stack.rlim_cur, MAIN_STACK_MAX_BYTES);
    thread_adopt(thread, (uintptr_t)__libc_stack_end, kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID));
    return true;
}

/* A child inherits no timers. The other threads' memory stays unused, since visiting it would copy
 * its pages; their timers' numbers must not be deleted here, so the list starts anew. */
void threads_forked(void) {
    pool.lock = 0;
    pool.timers = 0;
    pool.free = NULL;
    pool.made = self;
    if (!self)
        return;
    self->next_made = NULL;
    self->timer = NO_TIMER;
    thread_arm(self, 0);
}

void threads_stop(void) {
    for (SampledThread *thread = ACQUIRE(pool.made); thread; thread = thread->next_made)
        thread_timer_delete(thread);
}

/* The routine is a tail call, so this leaves no frame on the thread's stack. */
static void *thread_run(void *value) {
    SampledThread *thread = value;
    void *(*routine)(void *) = thread->routine;
    void *argument = thread->argument;
    if (!LOAD(sampler.sandboxed))
        thread_adopt(thread, cpu_stack_pointer() + ABOVE_FIRST_FRAME_BYTES, 0);
    return routine(argument);
}

/* NULL if the new thread is not to be sampled. */
static SampledThread *thread_prepare(const pthread_attr_t *attributes, void *(*routine)(void *),
                                     void *argument) {
    sampler_begin();
    STORE(pool.any_created, true);
    SampledThread *thread =
        sampler_is_active() && !LOAD(sampler.ring->closed) ? thread_take() : NULL;
    if (!thread)
        return NULL;
    pthread_attr_t defaults;
    size_t size_bytes = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size_bytes);
    pthread_attr_destroy(&defaults);
    thread->stack_bytes = size_bytes;
    thread->routine = routine;
    thread->argument = argument;
    return thread;
}

static void thread_created(SampledThread *thread, bool started) {
    if (!started)
        thread_give_back(thread);
    signal_claim();
}

#define NEXT_FUNCTION(name)                                                                        \
    static __typeof__(&(name)) next;                                                               \
    if (!LOAD(next))                                                                               \
    STORE(next, (__typeof__(&(name)))function_after_ours(#name))

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORTED int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument) {
    NEXT_FUNCTION(pthread_create);
    SampledThread *thread = thread_prepare(attributes, routine, argument);
    if (!thread)
        return LOAD(next)(handle, attributes, routine, argument);
    int failure = LOAD(next)(handle, attributes, thread_run, thread);
    thread_created(thread, !failure);
    return failure;
}

/* The two kinds of routine differ only in their result, which is in the same register. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORTED int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument) {
    NEXT_FUNCTION(thrd_create);
    SampledThread *thread =
        thread_prepare(NULL, (void *(*)(void *))(void (*)(void))routine, argument);
    if (!thread)
        return LOAD(next)(handle, routine, argument);
    int result = LOAD(next)(handle, (thrd_start_t)(void (*)(void))thread_run, thread);
    thread_created(thread, result == thrd_success);
    return result;
}
