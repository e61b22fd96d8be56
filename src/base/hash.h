/* 64-bit hashes of numbers and bytes. They are never stored in a .sctab file. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <string.h>

#include "base/util.h"

ALWAYS_INLINE uint64_t hash_pair(uint64_t a, uint64_t b) {
    Uint128 product = (Uint128)(a ^ 0x9E3779B97F4A7C15U) * (b ^ 0xC2B2AE3D27D4EB4FU);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* One multiplication leaves the low bits of near values alike; a second spreads them. */
ALWAYS_INLINE uint64_t hash_numbers(uint64_t a, uint64_t b) {
    return hash_pair(hash_pair(a, b), 0);
}

ALWAYS_INLINE uint64_t hash_load(const char *bytes, size_t size_bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, size_bytes);
    return word;
}

ALWAYS_INLINE uint64_t hash_bytes(const char *bytes, size_t length) {
    uint64_t state = 0, a = 0, b = 0;
    if (length >= 8) {
        size_t at = 0;
        for (; at + 16 < length; at += 16)
            state = hash_pair(hash_load(bytes + at, 8) ^ state, hash_load(bytes + at + 8, 8));
        a = hash_load(bytes + (length > 16 ? length - 16 : 0), 8);
        b = hash_load(bytes + length - 8, 8);
    } else if (length >= 4) {
        a = hash_load(bytes, 4);
        b = hash_load(bytes + length - 4, 4);
    } else if (length) {
        a = hash_load(bytes, 1) | hash_load(bytes + length / 2, 1) << 8;
        b = hash_load(bytes + length - 1, 1);
    }
    return hash_pair(hash_pair(a ^ state, b), length);
}

#endif
