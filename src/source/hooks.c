/* This copy's hooks, and the note that points at them. */
#include "source/hooks.h"

#include "record/hooks.h"
#include "source/functions/functions.h"
#include "source/functions/modules.h"
#include "source/heap/blocks.h"
#include "source/heap/call_stack.h"
#include "source/host.h"

static void library_closed(void) {
    modules_forget_closed();
    call_stack_forget_closed();
}

__attribute__((used)) const Hooks inject_hooks = {
    .start = session_start_from_environment,
    .function_enter = function_enter,
    .function_exit = function_exit,
    .library_closed = library_closed,
    .attach_nvtx = InitializeInjectionNvtx2,
    .attach_cuda = InitializeInjection,
    .block_allocated = block_allocated,
    .block_freeing = block_freeing,
    .block_reallocate = block_reallocate,
    .warn = record_warn,
    .attach_nvtx_extension = InitializeInjectionNvtxExtension,
    .function_jumping = function_jumping,
};

#define TEXT_OF(number) #number
#define NUMBER_TEXT(number) TEXT_OF(number)

_Static_assert(sizeof HOOKS_NOTE_NAME == 8, "the note's name needs no padding");

// clang-format off
__asm__(".pushsection .note.scopetab, \"a\", %note\n"
        ".balign 4\n"
        ".long 8, 8, " NUMBER_TEXT(HOOKS_COUNT) "\n"
        ".asciz \"" HOOKS_NOTE_NAME "\"\n"
        ".quad inject_hooks - .\n"
        ".popsection");
// clang-format on
