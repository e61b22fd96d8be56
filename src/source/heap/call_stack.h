/* The calling thread's stack, from the unwind tables, so that it needs no frame pointers. All of
 * this keeps errno, takes no lock, and may run in a signal handler. */
#ifndef SOURCE_HEAP_CALL_STACK_H
#define SOURCE_HEAP_CALL_STACK_H

#include "record/holders.h"

typedef struct StackRegisters {
    uintptr_t pc, sp, fp;
} StackRegisters;

/* Of the function that this is inlined into. On an unknown CPU they are 0. */
ALWAYS_INLINE StackRegisters stack_registers(void) {
    StackRegisters registers = {0};
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbp, %2\n mov %%rsp, %1\n lea 0(%%rip), %0"
                     : "=c"(registers.pc), "=d"(registers.sp), "=a"(registers.fp));
#elif defined(__aarch64__)
    /* Claiming to change the link register makes the function save it first. */
    __asm__ volatile("mov %2, x29\n mov %1, sp\n adr %0, 1f\n1:"
                     : "=r"(registers.pc), "=r"(registers.sp), "=r"(registers.fp)
                     :
                     : "x30");
#endif
    return registers;
}

/* The callers of the function that `registers` are of. That function must still be running, and not
 * have left by a tail call: passing the address of its own variable sees to that. */
void call_stack_take(CallStack *stack, const StackRegisters *registers);

/* For after dlclose. */
void call_stack_forget_closed(void);

#endif
