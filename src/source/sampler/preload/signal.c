/* Sharing SAMPLE_SIGNAL with the C library, which installs a handler of its own for it when the
 * first thread is made. That handler ignores a timer's signals. */
#include "source/sampler/preload/sampler.h"

#define SIGNAL_MASK_BYTES 8

/* What the process would have for the signal without us. */
static KernelAction displaced;

#if defined(__x86_64__)
#define FLAG_RESTORER 0x04000000
/* Debuggers know a signal frame by exactly these instructions. */
__attribute__((visibility("hidden"))) void sampler_signal_return(void);
__asm__(".pushsection .text\n"
        "nop\n"
        ".type sampler_signal_return, @function\n"
        "sampler_signal_return:\n"
        "movq $15, %rax\n"
        "syscall\n"
        ".popsection");
#else
#define FLAG_RESTORER 0
#define sampler_signal_return NULL
#endif

static void signal_pass_on(int number, siginfo_t *info, void *context) {
    void (*handler)(int, siginfo_t *, void *) = ACQUIRE(displaced.handler);
    if ((uintptr_t)handler == (uintptr_t)SIG_DFL) {
        /* Somebody sent it, and it ends the process as it would have without us. */
        KernelAction fatal = {0};
        kernel_call(SYS_rt_sigaction, number, &fatal, NULL, SIGNAL_MASK_BYTES);
        kernel_call(SYS_kill, kernel_call(SYS_getpid), number);
    } else if ((uintptr_t)handler != (uintptr_t)SIG_IGN) {
        handler(number, info, context);
    }
}

/* It reads no thread-local variable: some runtimes, such as Go's, repoint the thread pointer. */
static void signal_handle(int number, siginfo_t *info, void *context) {
    if (info->si_code == SI_TIMER && thread_is_known(info->si_value.sival_ptr))
        sample_take(info->si_value.sival_ptr, context);
    else
        signal_pass_on(number, info, context);
}

void signal_pretend(const KernelAction *action, KernelAction *before) {
    KernelAction earlier = displaced;
    if (action && action->handler != signal_handle) {
        displaced.flags = action->flags;
        displaced.restorer = action->restorer;
        displaced.mask = action->mask;
        PUBLISH(displaced.handler, action->handler);
    }
    if (before)
        *before = earlier;
}

void signal_claim(void) {
    KernelAction present = {0};
    if (kernel_call(SYS_rt_sigaction, SAMPLE_SIGNAL, NULL, &present, SIGNAL_MASK_BYTES) != 0 ||
        present.handler == signal_handle)
        return;
    signal_pretend(&present, NULL);
    /* With every signal blocked, no handler of the program's can jump out of a half-written record.
     */
    KernelAction ours = {.handler = signal_handle,
                         .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | FLAG_RESTORER,
                         .restorer = sampler_signal_return,
                         .mask = UINT64_MAX};
    kernel_call(SYS_rt_sigaction, SAMPLE_SIGNAL, &ours, NULL, SIGNAL_MASK_BYTES);
}

bool signal_block(bool blocked) {
    uint64_t bit = UINT64_C(1) << (SAMPLE_SIGNAL - 1), before = 0;
    kernel_call(SYS_rt_sigprocmask, blocked ? SIG_BLOCK : SIG_UNBLOCK, &bit, &before,
                SIGNAL_MASK_BYTES);
    return before & bit;
}
