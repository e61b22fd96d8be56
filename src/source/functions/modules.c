/* The executable mappings in which instrumented functions have run. */
#include "source/functions/modules.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/os/elf.h"
#include "base/os/mapping.h"
#include "base/os/pages.h"
#include "source/functions/filter.h"

/* Number 0 is for code in no known mapping. */
#define MODULES (1 << (IDENTITY_ADDRESS_SHIFT - 1))

typedef struct Module {
    Mapping mapping;
    uint64_t stamp;
    Filter filter;
    bool closed;
} Module;

uint64_t identities[IDENTITY_SLOTS + IDENTITY_PROBES];

/* Filled from 1 up, and never emptied. */
static Module *modules[MODULES];

static size_t module_holding(uintptr_t address) {
    const Module *module;
    for (size_t number = 1; number < MODULES && (module = ACQUIRE(modules[number])); number++)
        if (address >= module->mapping.start && address < module->mapping.end &&
            !LOAD(module->closed))
            return number;
    return 0;
}

static bool modules_are_same(const Module *a, const Module *b) {
    return a->mapping.start == b->mapping.start && a->mapping.end == b->mapping.end &&
           a->stamp == b->stamp && strcmp(a->mapping.path, b->mapping.path) == 0;
}

/* A library that comes back to its place gets its number back. So do threads that race here. */
static size_t module_enlist(Module *made) {
    bool filtered = false;
    for (size_t number = 1; number < MODULES; number++) {
        Module *known = ACQUIRE(modules[number]);
        if (!known && !filtered)
            made->filter = filter_make(&made->mapping);
        filtered |= !known;
        if (!known && SWAP_IF(modules[number], &known, made))
            return number;
        if (modules_are_same(known, made)) {
            STORE(known->closed, false);
            break;
        }
    }
    uintptr_t start = made->mapping.start;
    filter_free(&made->filter);
    os_pages_free(made, sizeof *made);
    return module_holding(start);
}

static size_t module_add(uintptr_t address) {
    Module *made = os_pages_alloc(sizeof *made);
    if (!made || !mapping_find(address, &made->mapping)) {
        os_pages_free(made, sizeof *made);
        return 0;
    }
    made->stamp = elf_stamp(made->mapping.path);
    return module_enlist(made);
}

uint64_t identity_make(uintptr_t address) {
    size_t number = module_holding(address);
    number = number ? number : module_add(address);
    const Module *module = ACQUIRE(modules[number]);
    bool excluded = module && filter_excludes(&module->filter, address - module->mapping.start);
    uint64_t identity = address << IDENTITY_ADDRESS_SHIFT | number << 1 | excluded;
    uint64_t *slot = identity_slot(address);
    for (int i = 0; i < IDENTITY_PROBES; i++) {
        uint64_t held = 0;
        if (SWAP_IF(slot[i], &held, identity) || held == identity)
            break;
    }
    return identity;
}

void identity_describe(uint64_t identity, char place[FUNCTION_PLACE_BYTES]) {
    static const Module none;
    const Module *module = ACQUIRE(modules[(identity >> 1) % MODULES]);
    module = module ? module : &none;
    uint64_t address = identity >> IDENTITY_ADDRESS_SHIFT;
    snprintf(place, FUNCTION_PLACE_BYTES, "%" PRIx64 " %" PRIx64 " %s",
             address - module->mapping.start + module->mapping.offset, module->stamp,
             module->mapping.path);
}

/* An entry of another module that this cuts off from its slot is simply made again. */
static void identities_forget(const Mapping *mapping, size_t number) {
    for (uintptr_t address = mapping->start; address < mapping->end; address += 16) {
        uint64_t *slot = identity_slot(address);
        bool last = address + 16 >= mapping->end || slot == &identities[IDENTITY_SLOTS - 1];
        for (int i = 0; i < (last ? IDENTITY_PROBES : 1); i++)
            if ((LOAD(slot[i]) >> 1) % MODULES == number)
                STORE(slot[i], 0);
    }
}

void modules_forget_closed(void) {
    int programs_errno = errno;
    Module *module;
    for (size_t number = 1; number < MODULES && (module = ACQUIRE(modules[number])); number++) {
        if (!LOAD(module->closed) && !mapping_exists(module->mapping.start)) {
            STORE(module->closed, true);
            identities_forget(&module->mapping, number);
        }
    }
    errno = programs_errno;
}
