/* Wrappers that keep sampling from harming the program, or showing to it.
 *
 * - sigaltstack: the handler runs on a stack of ours, since the thread's may be tiny or nearly
 *   full. The program does not see that stack, and can set its own.
 * - syscall: a program that resets every signal this way would otherwise be killed by the timer.
 * - syscall and prctl: a seccomp filter may kill for a system call that the program itself never
 *   makes, so sampling stops before one is installed. */
#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#include "base/os/loader_error.h"
#include "source/hooks.h"
#include "source/sampler/preload/sampler.h"

#define AUXILIARY_SIGNAL_FRAME_BYTES 51     /* AT_MINSIGSTKSZ */
#define SECCOMP_LAST_INSTALLING_OPERATION 1 /* SECCOMP_SET_MODE_FILTER */

typedef long SystemCall(long number, long a, long b, long c, long d, long e, long f);
typedef int Control(int option, long a, long b, long c, long d);

/* Until these are known the kernel is called directly: dlsym may allocate, and allocators call
 * these functions as they start. */
static SystemCall *next_syscall;
static Control *next_prctl;
/* The least that holds a handler of the program's with ours on top. */
static size_t least_stack_bytes;

void *function_after_ours(const char *name) {
    LoaderError aside = loader_error_set_aside();
    void *function = dlsym(RTLD_NEXT, name);
    loader_error_restore(aside);
    return function;
}

void guards_begin(void) {
    STORE(next_syscall, (SystemCall *)function_after_ours("syscall"));
    STORE(next_prctl, (Control *)function_after_ours("prctl"));
    least_stack_bytes = max_u64(12 << 10, getauxval(AUXILIARY_SIGNAL_FRAME_BYTES) + 2048);
}

static long with_errno(long result) {
    if (result >= 0 || result <= -4096)
        return result;
    errno = (int)-result;
    return -1;
}

static stack_t own_stack(SampledThread *thread) {
    return (stack_t){.ss_sp = thread->signal_stack, .ss_size = sizeof thread->signal_stack};
}

void signal_stack_begin(SampledThread *thread) {
    stack_t ours = own_stack(thread), before = {.ss_flags = SS_DISABLE};
    kernel_call(SYS_sigaltstack, &ours, &before);
    thread->programs_stack = before;
    if (!(before.ss_flags & SS_DISABLE) && before.ss_size >= least_stack_bytes)
        kernel_call(SYS_sigaltstack, &before, NULL);
}

bool signal_stack_end(SampledThread *thread) {
    stack_t present = {0};
    kernel_call(SYS_sigaltstack, NULL, &present);
    return present.ss_sp != thread->signal_stack ||
           kernel_call(SYS_sigaltstack, &thread->programs_stack, NULL) == 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORTED int sigaltstack(const stack_t *restrict wanted, stack_t *restrict before) {
    SampledThread *thread = thread_self();
    stack_t present = {0};
    long result = kernel_call(SYS_sigaltstack, wanted, thread ? &present : before);
    if (!thread || result != 0)
        return (int)with_errno(result);
    if (present.ss_sp == thread->signal_stack) {
        int in_use = present.ss_flags & SS_ONSTACK;
        present = thread->programs_stack;
        present.ss_flags |= present.ss_flags & SS_DISABLE ? 0 : in_use;
    }
    if (wanted && (wanted->ss_flags & SS_DISABLE || wanted->ss_size < least_stack_bytes)) {
        stack_t ours = own_stack(thread);
        kernel_call(SYS_sigaltstack, &ours, &thread->programs_stack);
    }
    if (before)
        *before = present;
    return 0;
}

static NOINLINE void sandbox_enter(void) {
    if (!sampler.ring || LOAD(sampler.sandboxed))
        return;
    STORE(sampler.ring->sandbox_entered, 1);
    if (!sampler_is_active())
        return; /* a child of vfork shares our memory, and has no timers */
    STORE(sampler.sandboxed, true);
    threads_stop();
}

/* Under other names, since the C library declares both with a variable number of arguments. */
EXPORTED SystemCall wrapped_syscall __asm__("syscall");
EXPORTED Control wrapped_prctl __asm__("prctl");

long wrapped_syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == SYS_rt_sigaction && (int)a == SAMPLE_SIGNAL && sampler_is_active()) {
        signal_pretend(pointer_from((uintptr_t)b), pointer_from((uintptr_t)c));
        return 0;
    }
    /* Libraries ask what the kernel supports by installing a null filter, which fails. */
    if (number == SYS_seccomp && (unsigned)a <= SECCOMP_LAST_INSTALLING_OPERATION &&
        ((unsigned)a ? c != 0 : (unsigned)b == 0))
        sandbox_enter();
    if (number == SYS_prctl && (int)a == PR_SET_SECCOMP)
        sandbox_enter();
    SystemCall *next = LOAD(next_syscall);
    return next ? next(number, a, b, c, d, e, f)
                : with_errno(kernel_call6(number, a, b, c, d, e, f));
}

int wrapped_prctl(int option, long a, long b, long c, long d) {
    if (option == PR_SET_SECCOMP)
        sandbox_enter();
    Control *next = LOAD(next_prctl);
    return next ? next(option, a, b, c, d)
                : (int)with_errno(kernel_call(SYS_prctl, option, a, b, c, d));
}
