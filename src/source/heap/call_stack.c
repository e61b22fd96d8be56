/* Walking the stack with a cache of one rule for each return address. A frame whose rule is cached
 * costs a few loads. In a CallStack, a frame is its return address under its library's number. */
#include "source/heap/call_stack.h"

#include <errno.h>

#include "record/recorder.h"
#include "source/heap/frame_rule.h"
#include "source/heap/libraries.h"

enum { ADDRESS_BITS = 48, CACHE_SLOTS = 1 << 16, CACHE_WAYS = 4, PAGE_BYTES = 4096 };
#define ADDRESS_MASK ((UINT64_C(1) << ADDRESS_BITS) - 1)
/* A stack pointer further than this from the last one is taken to be on another stack. */
#define SAME_STACK_BYTES (256 << 10)
#define LARGEST_FRAME_BYTES (64 << 20)

typedef union RuleWord {
    FrameRule rule;
    uint64_t word;
} RuleWord;

/* `check` is the address XOR the rule, so a slot that two threads write at once matches nothing. */
typedef struct CachedRule {
    uint64_t check, rule;
} CachedRule;

/* Neighbours in the code are neighbours here, so few pages are touched. */
static CachedRule cache[CACHE_SLOTS + CACHE_WAYS];
static bool cache_is_used;

ALWAYS_INLINE CachedRule *cache_slot(uintptr_t address) {
    return &cache[address / 16 % CACHE_SLOTS];
}

static NOINLINE uint64_t rule_learn(uintptr_t address) {
    int programs_errno = errno;
    uintptr_t call = address - 1; /* it may be its function's last instruction */
    uint32_t library = library_find(call);
    FrameEntry entry;
    RuleWord made = {.rule.top = TOP_UNKNOWN};
    if (frame_entry_find(library_get(library)->frame_index, call, &entry))
        made.rule = frame_rule_make(&entry, call);
    made.rule.library = library;
    CachedRule *ways = cache_slot(address),
               *slot = &ways[hash_numbers(cpu_ticks(), 0) % CACHE_WAYS];
    for (int way = CACHE_WAYS; way-- > 0;)
        slot = LOAD(ways[way].check) ? slot : &ways[way];
    STORE(slot->rule, made.word);
    STORE(slot->check, address ^ made.word);
    STORE(cache_is_used, true);
    errno = programs_errno;
    return made.word;
}

/* Rules travel as words: gcc would take a FrameRule apart, and put it together again. */
ALWAYS_INLINE uint64_t rule_find(uintptr_t address) {
    const CachedRule *slot = cache_slot(address);
    uint64_t word = LOAD(slot->rule);
    for (int way = 1; UNLIKELY((LOAD(slot[way - 1].check) ^ word) != address); way++) {
        if (way == CACHE_WAYS)
            return rule_learn(address);
        word = LOAD(slot[way].rule);
    }
    return word;
}

void call_stack_forget_closed(void) {
    int programs_errno = errno;
    bool any_gone = LOAD(cache_is_used) && libraries_check();
    for (size_t at = 0; any_gone && at < COUNT_OF(cache); at++) {
        RuleWord known = {.word = LOAD(cache[at].rule)};
        if (known.word && LOAD(library_get(known.rule.library)->closed)) {
            STORE(cache[at].check, 0);
            STORE(cache[at].rule, 0);
        }
    }
    errno = programs_errno;
}

/* ---- The part of the thread's stack that is known to be readable ----
 *
 * Hand-written code and coroutine libraries may have wrong unwind tables, and following those must
 * not crash the program. So the kernel is asked about each page before it is first read. */

static bool pages_are_readable(uintptr_t from, uintptr_t to) {
    int programs_errno = errno;
    while (from < to && address_is_readable(from))
        from += PAGE_BYTES;
    errno = programs_errno;
    return from >= to;
}

static NOINLINE bool readable_extend(uintptr_t end) {
    end = (end + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    uintptr_t high = thread_state.readable_stack.high;
    if (end - high > LARGEST_FRAME_BYTES || !pages_are_readable(high, end))
        return false;
    thread_state.readable_stack.high = end;
    return true;
}

static NOINLINE void readable_move(uintptr_t sp) {
    uintptr_t page = sp / PAGE_BYTES * PAGE_BYTES, low = thread_state.readable_stack.low;
    if (sp - thread_state.readable_stack.high < SAME_STACK_BYTES && readable_extend(sp + 1))
        return;
    if (low - sp > SAME_STACK_BYTES || !pages_are_readable(page, low))
        thread_state.readable_stack.high = page + PAGE_BYTES;
    thread_state.readable_stack.low = page;
}

/* Whether the bytes from `sp` up to `end` can be read, given that those at `sp` can. */
ALWAYS_INLINE bool readable_until(uintptr_t end) {
    return LIKELY(end <= thread_state.readable_stack.high) || readable_extend(end);
}

/* ---- The walk ---- */

/* The words are other functions', so the sanitizers must look away. */
static inline __attribute__((no_sanitize("address", "thread", "alignment"))) uintptr_t
stack_word(uintptr_t address) {
    return *(const volatile uintptr_t *)address; // NOLINT(performance-no-int-to-ptr)
}

/* False if the rule is none, or leads outside the stack. */
ALWAYS_INLINE bool frame_leave(StackRegisters *at, uint64_t word) {
    const FrameRule rule = (RuleWord){.word = word}.rule;
    uintptr_t top = (rule.top == TOP_FROM_SP ? at->sp : at->fp) + (uintptr_t)rule.top_words * 8;
    if (UNLIKELY(rule.top > TOP_FROM_FP)) {
        if (rule.top != TOP_SAVED || top < at->sp || top > at->fp || at->fp > ADDRESS_MASK ||
            !readable_until(at->fp + 8))
            return false;
        top = stack_word(top);
        at->fp = stack_word(at->fp);
    }
    uintptr_t return_at = top - (uintptr_t)rule.return_words * 8;
    uintptr_t fp_at = top - (uintptr_t)rule.fp_words * 8;
    if (UNLIKELY(return_at - at->sp > LARGEST_FRAME_BYTES || fp_at < at->sp) ||
        !readable_until(top))
        return false;
    at->pc = stack_word(return_at) & ADDRESS_MASK;
    if (rule.fp_words)
        at->fp = stack_word(fp_at);
    at->sp = top;
    return at->pc != 0;
}

/* The start of the function that holds a frame's call, or 0. It has a cache like the rules'. */
static uintptr_t function_find(uint64_t frame, const Library *library) {
    static struct { uint64_t check, start; } known[1 << 12];
    size_t at = hash_pair(frame, 0) % COUNT_OF(known);
    uintptr_t start = LOAD(known[at].start), call = (frame & ADDRESS_MASK) - 1;
    if ((LOAD(known[at].check) ^ start) == frame)
        return start;
    int programs_errno = errno;
    FrameEntry entry;
    /* The frame's rule may be that of a library which has gone unnoticed. */
    bool found = library_get(library_find(call)) == library &&
                 frame_entry_find(library->frame_index, call, &entry);
    start = found ? entry.function : 0;
    STORE(known[at].start, start);
    STORE(known[at].check, frame ^ start);
    errno = programs_errno;
    return start;
}

static bool frame_describe(uint64_t frame, CodePlace *place) {
    const Library *library = library_get((uint32_t)(frame >> ADDRESS_BITS));
    *place = (CodePlace){.file = library->name};
    if (library->header && !library->is_hook) {
        uintptr_t file_start = library->mapping.start - library->mapping.offset;
        uintptr_t function = function_find(frame, library);
        place->offset = (frame & ADDRESS_MASK) - 1 - file_start;
        place->function_offset = function ? function - file_start : 0;
    }
    return !library->is_hook;
}

void call_stack_take(CallStack *stack, const StackRegisters *registers) {
    StackRegisters at = *registers;
    uint32_t count = 0;
    uint64_t hash = 0;
    uint64_t word = (RuleWord){.rule.top = TOP_UNKNOWN}.word;
    if (at.pc) {
        if (UNLIKELY(at.sp < thread_state.readable_stack.low ||
                     at.sp >= thread_state.readable_stack.high))
            readable_move(at.sp);
        word = rule_find(at.pc);
    }
    while (count < CALL_STACK_FRAMES && frame_leave(&at, word)) {
        word = rule_find(at.pc);
        uint64_t frame = at.pc | (uint64_t)(RuleWord){.word = word}.rule.library << ADDRESS_BITS;
        stack->frames[count++] = frame;
        hash = hash_pair(hash, frame);
    }
    stack->hash = hash;
    stack->count = count;
    stack->whole = (RuleWord){.word = word}.rule.top == TOP_NONE || (count && !at.pc);
    stack->describe = frame_describe;
}
