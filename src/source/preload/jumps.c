/* The part of libscopetab-hooks.so that sees longjmp. Functions that were inlined into the caller
 * of setjmp share its stack frame, so afterwards nothing would show that they have been left. */
#include "source/preload/jumps.h"

#include <dlfcn.h>

#include "base/os/cpu_basics.h"
#include "base/os/loader_error.h"

/* <setjmp.h> is left out, since it may rename these functions. A jmp_buf starts with the saved
 * registers. glibc hides the pointers among them: exclusive or with a secret, then a rotation. */
typedef uintptr_t JumpBuffer[64];
__attribute__((returns_twice)) int
_setjmp(JumpBuffer buffer); // NOLINT(bugprone-reserved-identifier)

#if defined(__x86_64__)
enum { SAVED_STACK = 6, SAVED_CODE = 7, ROTATION = 17 };
#else
enum { SAVED_STACK = 13, SAVED_CODE = 11, ROTATION = 0 }; /* AArch64; jumps_watch checks it */
#endif

static void (*jumping)(uintptr_t stack);
static uintptr_t secret;

static uintptr_t unrotated(uintptr_t word) {
    return word >> ROTATION | word << (64 - ROTATION) % 64;
}

NOINLINE void jumps_watch(const Hooks *hooks) {
    JumpBuffer buffer;
    (void)_setjmp(buffer);
    /* The stack pointer is known and gives the secret. The saved return address must agree. */
    uintptr_t found = unrotated(buffer[SAVED_STACK]) ^ cpu_stack_pointer();
    if ((unrotated(buffer[SAVED_CODE]) ^ found) - (uintptr_t)jumps_watch > 1024)
        return;
    STORE(secret, found);
    PUBLISH(jumping, hooks->function_jumping);
}

typedef void Jump(JumpBuffer buffer, int value);

static const char *const jump_names[] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"};
static Jump *next_jumps[COUNT_OF(jump_names)];

/* At load time, since a signal handler may jump and must not call dlsym. */
__attribute__((constructor)) static void jumps_look_up(void) {
    LoaderError aside = loader_error_set_aside();
    for (size_t i = 0; i < COUNT_OF(jump_names); i++)
        STORE(next_jumps[i], (Jump *)dlsym(RTLD_NEXT, jump_names[i]));
    loader_error_restore(aside);
}

static __attribute__((noreturn)) void jump(size_t which, JumpBuffer buffer, int value) {
    if (!LOAD(next_jumps[which]))
        jumps_look_up(); /* another library's constructor came before ours */
    if (ACQUIRE(jumping))
        LOAD(jumping)(unrotated(buffer[SAVED_STACK]) ^ LOAD(secret));
    LOAD(next_jumps[which])(buffer, value);
    __builtin_unreachable();
}

EXPORTED Jump longjmp, _longjmp, siglongjmp, __longjmp_chk; // NOLINT(bugprone-reserved-identifier)

void longjmp(JumpBuffer buffer, int value) {
    jump(0, buffer, value);
}

void _longjmp(JumpBuffer buffer, int value) { // NOLINT(bugprone-reserved-identifier)
    jump(1, buffer, value);
}

void siglongjmp(JumpBuffer buffer, int value) {
    jump(2, buffer, value);
}

void __longjmp_chk(JumpBuffer buffer, int value) { // NOLINT(bugprone-reserved-identifier)
    jump(3, buffer, value);
}
