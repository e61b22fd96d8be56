/* Decoding just enough of x86-64 and AArch64 to know a call. */
#include "collect/unwind/calls.h"

#include <string.h>

#include "collect/unwind/file.h"

enum { NO_CALL, INDIRECT_CALL };

/* Where the call just before a link-time address goes: an address, INDIRECT_CALL or NO_CALL. A call
 * through the procedure linkage table counts as indirect. */
static uint64_t call_before(const CodeFile *file, uint64_t address) {
    const uint8_t *code = code_bytes(file, address - 8, 8);
    if (!code)
        return NO_CALL;
    uint32_t last;
    memcpy(&last, code + 4, sizeof last);
#if defined(__aarch64__)
    if (last >> 26 != 0x25) /* BL */
        return (last & 0xFEFFF000) == 0xD63F0000 ? INDIRECT_CALL : NO_CALL;
    uint64_t target = address - 4 + (uint64_t)((int64_t)(int32_t)(last << 6) / 16);
    const uint8_t *there = code_bytes(file, target, 4);
    return !there                                                 ? NO_CALL
           : (there[3] & 0x9F) == 0x90 && (there[0] & 0x1F) == 16 ? INDIRECT_CALL
                                                                  : target;
#else
    uint64_t target = address + (uint64_t)(int64_t)(int32_t)last;
    const uint8_t *there = code[3] == 0xE8 ? code_bytes(file, target, 8) : NULL;
    if (there) {
        there += memcmp(there, "\xF3\x0F\x1E\xFA", 4) == 0 ? 4 : 0; /* endbr64 */
        there += *there == 0xF2;
        return there[0] == 0xFF && there[1] == 0x25 ? INDIRECT_CALL : target;
    }
    for (int length = 2; length <= 7; length++)
        if (length != 5 && code[8 - length] == 0xFF && (code[9 - length] & 0x38) == 0x10)
            return INDIRECT_CALL;
    return NO_CALL;
#endif
}

CallMatch call_match(AddressSpace *space, uint64_t word, const CodeFunction *callee) {
    const CodeMapping *mapping = space_find(space, word);
    uint64_t target = mapping && mapping->file && code_file_is_intact(mapping->file)
                          ? call_before(mapping->file, word - mapping->bias)
                          : NO_CALL;
    if (target == NO_CALL || target == INDIRECT_CALL)
        return target == NO_CALL ? CALL_NONE : CALL_INDIRECT;
    return callee && callee->file == mapping->file && callee->start == target ? CALL_EXACT
                                                                              : CALL_OTHER;
}

uint64_t prologue_locals_bytes(const CodeFunction *function) {
#if defined(__x86_64__)
    enum { PROLOGUE_BYTES = 64, LONGEST_BYTES = 7 };
    const uint8_t *code = code_bytes(function->file, function->start, PROLOGUE_BYTES);
    for (int at = 0; code && at + LONGEST_BYTES <= PROLOGUE_BYTES; at++) {
        uint32_t wide;
        memcpy(&wide, code + at + 3, sizeof wide);
        if (memcmp(code + at, "\x48\x83\xEC", 3) == 0) /* sub $BYTE, %rsp */
            return code[at + 3];
        if (memcmp(code + at, "\x48\x81\xEC", 3) == 0) /* sub $WORD, %rsp */
            return wide;
    }
#else
    (void)function;
#endif
    return 0;
}
