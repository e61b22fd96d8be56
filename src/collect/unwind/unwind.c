/* Walking a stack: by the unwind tables where they suffice, and otherwise by the frame pointer or
 * by searching the stack for the return address. */
#include "collect/unwind/unwind.h"

#include "collect/unwind/calls.h"
#include "collect/unwind/file.h"

enum {
    /* The loader's entry code has no unwind tables. */
    ENTRY_CODE_BYTES = 128,
    /* How far to search in a function that has none: such assembly keeps little on the stack. */
    UNTABLED_SEARCH_BYTES = 2048,
    MOST_GUESSES = 24
};

typedef struct Walk {
    AddressSpace *space;
    const StackCopy *stack;
    Registers registers;
    bool interrupted;      /* `pc` is where the code stood, and not a return address */
    bool by_frame_pointer; /* the last step was; so the caller probably keeps one too */
    bool out_of_memory;
    /* Of the frame at `pc`, from frame_identify. */
    NativeFrame frame;
    const UnwindRule *rule;
} Walk;

static const UnwindRule unknown_rule = {.kind = RULE_UNKNOWN};
static const UnwindRule outermost_rule = {.kind = RULE_OUTERMOST};

static const UnwindRule *site_rule(CodeFile *file, CodeSite *site) {
    if (!site->rule && code_file_is_intact(file)) {
        site->rule = go_rule(file, site->address);
        site->rule = site->rule ? site->rule : debug_rule(file, site->address);
    }
    if (!site->rule)
        site->rule = file->entry && site->address - file->entry < ENTRY_CODE_BYTES ? &outermost_rule
                                                                                   : &unknown_rule;
    return site->rule;
}

/* makecontext and its like start a coroutine by planting a function's start as a return address. */
static void coroutine_notice(Walk *walk, CodeFile *file) {
    const CodeFunction *planted = code_function(file, walk->frame.address + 1);
    if (planted && planted->start == walk->frame.address + 1 &&
        call_match(walk->space, walk->registers.pc, NULL) == CALL_NONE) {
        walk->frame = (NativeFrame){planted, planted->start, UINT64_MAX};
        walk->rule = &outermost_rule;
    }
}

static bool frame_identify(Walk *walk) {
    /* A call may be a function's last instruction, so a return address is looked up less 1. */
    uint64_t address = walk->registers.pc - !walk->interrupted;
    const CodeMapping *mapping = space_find(walk->space, address);
    if (!mapping)
        return false;
    walk->frame = (NativeFrame){.address = address - mapping->bias, .stack_end = UINT64_MAX};
    walk->rule = &unknown_rule;
    if (!mapping->file)
        return true;
    CodeSite *site = code_site(mapping->file, walk->frame.address);
    walk->out_of_memory = !site;
    if (!site)
        return false;
    walk->frame.function = site->function;
    walk->rule = site_rule(mapping->file, site);
    if (walk->rule->kind == RULE_UNKNOWN && !walk->interrupted)
        coroutine_notice(walk, mapping->file);
    return true;
}

static void register_set(Registers *registers, unsigned number, uint64_t value) {
    registers->values[number] = value;
    registers->known |= REGISTER_BIT(number);
}

static bool frame_pointer_follow(const Walk *walk, Registers *registers) {
    uint64_t frame = registers->values[REGISTER_FRAME], saved, caller;
    if (!(registers->known & REGISTER_BIT(REGISTER_FRAME)) ||
        frame < registers->values[REGISTER_STACK] || !stack_read(walk->stack, frame, &saved) ||
        !stack_read(walk->stack, frame + 8, &caller) || !space_find(walk->space, caller))
        return false;
    registers->pc = caller;
    register_set(registers, REGISTER_FRAME, saved);
    register_set(registers, REGISTER_STACK, frame + 16);
    return true;
}

/* Only a leaf can have no frame. Otherwise a damaged stack could go round for ever. */
static bool caller_enter(Walk *walk, const Registers *caller) {
    uint64_t before = walk->registers.values[REGISTER_STACK],
             after = caller->values[REGISTER_STACK];
    if (after < before || (after == before && !walk->interrupted))
        return false;
    walk->registers = *caller;
    walk->by_frame_pointer = false;
    walk->interrupted = walk->rule->kind == RULE_SIGNAL;
    return true;
}

static bool frame_pointer_step(Walk *walk) {
    Registers caller = walk->registers;
    return walk->by_frame_pointer =
               frame_pointer_follow(walk, &caller) && caller_enter(walk, &caller);
}

/* Code that was made at run time has no tables, and usually keeps a frame pointer. */
static bool sure_step(Walk *walk) {
    Registers caller = walk->registers;
    if (walk->rule->kind == RULE_UNKNOWN)
        return (!walk->frame.function || walk->by_frame_pointer) && frame_pointer_step(walk);
    return rule_apply(walk->rule, walk->stack, &caller) && caller_enter(walk, &caller);
}

static bool rule_is_framed(const UnwindRule *rule) {
    return rule->cfa.kind != PLACE_REGISTER || rule->cfa.base != REGISTER_STACK;
}

/* Steps as if the frame's return address were in this slot. A function with a frame pointer saves
 * its caller's just below that slot, and points its own there. */
static bool guessed_step(Walk *walk, uint64_t slot, uint64_t word) {
    const UnwindRule *rule = walk->rule;
    Registers caller = walk->registers;
    if (rule->kind == RULE_UNKNOWN) {
        caller.pc = word;
        register_set(&caller, REGISTER_STACK, slot + 8);
        bool framed = !walk->frame.function || caller.values[REGISTER_FRAME] == slot - 8;
        if (framed && stack_read(walk->stack, slot - 8, &word))
            register_set(&caller, REGISTER_FRAME, word);
        return caller_enter(walk, &caller);
    }
    register_set(&caller, REGISTER_FRAME, slot - 8);
    /* On AArch64 a leaf keeps its return address in a register, which we are not told either. */
    if (!rule_is_framed(rule))
        register_set(&caller, REGISTER_RETURN, word);
    return rule_apply(rule, walk->stack, &caller) && caller_enter(walk, &caller);
}

/* A frame's unused slots hold the return addresses of calls that ended long ago, and from those
 * the walk may even find its way back to the real stack. So where a slot further up is known to
 * hold a call of `guessed`, the walk must arrive at that slot from `guessed` again. */
static bool guess_holds(Walk trial, const CodeFunction *guessed, uint64_t exact_slot) {
    for (int depth = 0; depth < UNWIND_FRAMES_MAX && frame_identify(&trial); depth++) {
        if (trial.rule->kind == RULE_OUTERMOST)
            return !exact_slot;
        const CodeFunction *callee = trial.frame.function;
        if (!sure_step(&trial))
            break;
        uint64_t slot = trial.registers.values[REGISTER_STACK] - 8;
        if (exact_slot && slot >= exact_slot)
            return slot == exact_slot && callee == guessed;
    }
    return false;
}

/* Whether the frame's rule needs a register that we do not have. */
static bool lacks_register(const Walk *walk) {
    const UnwindRule *rule = walk->rule;
    uint64_t needed = REGISTER_BIT(rule_is_framed(rule) ? REGISTER_FRAME : REGISTER_RETURN);
    for (unsigned i = 0; i < rule->count && !rule_is_framed(rule); i++)
        needed &= ~REGISTER_BIT(rule->restored[i].number);
    return needed & ~walk->registers.known;
}

static bool slot_try(Walk *walk, uint64_t slot) {
    uint64_t word;
    return stack_read(walk->stack, slot, &word) &&
           call_match(walk->space, word, walk->frame.function) != CALL_NONE &&
           guessed_step(walk, slot, word);
}

/* Where the return address is if the function has taken no stack but that of its prologue. */
static uint64_t usual_slot(const Walk *walk) {
    int64_t lowest = -16;
    for (unsigned i = 0; i < walk->rule->count; i++)
        if (walk->rule->restored[i].kind == PLACE_SAVED)
            lowest = min_i64(lowest, walk->rule->restored[i].offset);
    return walk->registers.values[REGISTER_STACK] + prologue_locals_bytes(walk->frame.function) +
           (uint64_t)-lowest - 8;
}

/* The first slot from `slot` on, and below `end`, whose word matches like this; or 0. */
static uint64_t slot_find(const Walk *walk, uint64_t slot, uint64_t end, CallMatch wanted) {
    for (uint64_t word; slot < end && stack_read(walk->stack, slot, &word); slot += 8)
        if (call_match(walk->space, word, walk->frame.function) == wanted)
            return slot;
    return 0;
}

/* Takes the nearest slot of that kind from which the rest of the walk makes sense. */
static bool guesses_try(Walk *walk, uint64_t end, CallMatch kind, uint64_t exact_slot) {
    uint64_t slot = walk->registers.values[REGISTER_STACK];
    for (int guesses = 0; guesses < MOST_GUESSES && (slot = slot_find(walk, slot, end, kind));
         guesses++, slot += 8) {
        Walk trial = *walk;
        if (slot_try(&trial, slot) && guess_holds(trial, walk->frame.function, exact_slot)) {
            *walk = trial;
            return true;
        }
    }
    return false;
}

/* The kernel tells only the stack pointer and the address of a blocked thread, and some code has
 * no tables. Then the return address is searched for. */
static bool searched_step(Walk *walk) {
    const CodeFunction *function = walk->frame.function;
    bool untabled = walk->rule->kind == RULE_UNKNOWN;
    if (!untabled && !lacks_register(walk))
        return false; /* the copy has ended */
    if (!untabled && rule_is_framed(walk->rule) && slot_try(walk, usual_slot(walk)))
        return true;
    uint64_t from = walk->registers.values[REGISTER_STACK];
    uint64_t end = untabled && function ? from + UNTABLED_SEARCH_BYTES : UINT64_MAX;
    uint64_t exact_slot = function ? slot_find(walk, from, end, CALL_EXACT) : 0;
    if (guesses_try(walk, exact_slot ? exact_slot : end, CALL_INDIRECT, exact_slot) ||
        (exact_slot && slot_try(walk, exact_slot)) || guesses_try(walk, end, CALL_OTHER, 0))
        return true;
    return untabled && frame_pointer_step(walk);
}

bool unwind(AddressSpace *space, Registers registers, const StackCopy *stack, Unwinding *out) {
    Walk walk = {.space = space, .stack = stack, .registers = registers, .interrupted = true};
    out->frames.count = 0;
    out->whole = false;
    while (out->frames.count < UNWIND_FRAMES_MAX && frame_identify(&walk)) {
        if (!vec_push(&out->frames, walk.frame))
            return false;
        out->whole = walk.rule->kind == RULE_OUTERMOST;
        if (out->whole || !(sure_step(&walk) || searched_step(&walk)))
            break;
        out->frames.items[out->frames.count - 1].stack_end = walk.registers.values[REGISTER_STACK];
    }
    return !walk.out_of_memory;
}
