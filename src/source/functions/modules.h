/* Which file an instrumented function belongs to, and whether it is excluded.
 *
 * A function's identity is one word: its address, then the number of its module, then a flag. A
 * library that is loaded where another was has another number. Nothing here takes a lock. */
#ifndef SOURCE_FUNCTIONS_MODULES_H
#define SOURCE_FUNCTIONS_MODULES_H

#include "record/function.h"

#define IDENTITY_EXCLUDED 1
#define IDENTITY_ADDRESS_SHIFT 16
#define IDENTITY_SLOTS (1 << 18)
#define IDENTITY_PROBES 16

/* Identities by address. Neighbours in the code are neighbours here, so few pages are touched. */
extern uint64_t identities[IDENTITY_SLOTS + IDENTITY_PROBES] __attribute__((visibility("hidden")));

ALWAYS_INLINE uint64_t *identity_slot(uintptr_t address) {
    return &identities[address / 16 % IDENTITY_SLOTS];
}

/* 0 if it is not known yet. */
ALWAYS_INLINE uint64_t identity_probe(uintptr_t address) {
    const uint64_t *slot = identity_slot(address);
    uint64_t identity = ACQUIRE(*slot);
    for (int i = 1; UNLIKELY(identity >> IDENTITY_ADDRESS_SHIFT != address); i++) {
        if (!identity || i == IDENTITY_PROBES)
            return 0;
        identity = ACQUIRE(slot[i]);
    }
    return identity;
}

/* Works it out, and remembers it. It changes errno. For use inside the recorder. */
uint64_t identity_make(uintptr_t address);
void identity_describe(uint64_t identity, char place[FUNCTION_PLACE_BYTES]);

/* For after dlclose. */
void modules_forget_closed(void);

#endif
