/* Platform layer: tests on 16 bytes at once, with SSE2, NEON, or plain C where there is neither or
 * SCOPETAB_SCALAR is defined. Loads need no alignment. */
#ifndef BASE_OS_CPU_BYTES_H
#define BASE_OS_CPU_BYTES_H

#include <string.h>

#include "base/util.h"

#define LANES 16

/* Each implementation gives:
 *   lanes_load            16 bytes
 *   lanes_same            all ones in the lanes where two vectors agree, else zero
 *   lanes_is, lanes_below the same, against one byte; `below` compares as signed
 *   lanes_or, lanes_less  bitwise or; wrapping subtraction
 *   lanes_bits            a test's result as a mask with LANE_BITS bits a lane, first lane lowest
 *   lanes_sum             the sum of the lanes, as unsigned bytes */
#if defined(__SSE2__) && !defined(SCOPETAB_SCALAR)
#include <emmintrin.h>

#define LANE_BITS 1
typedef __m128i Lanes;

ALWAYS_INLINE Lanes lanes_load(const char *at) {
    return _mm_loadu_si128((const __m128i *)at);
}

ALWAYS_INLINE Lanes lanes_all(char byte) {
    return _mm_set1_epi8(byte);
}

ALWAYS_INLINE Lanes lanes_same(Lanes a, Lanes b) {
    return _mm_cmpeq_epi8(a, b);
}

ALWAYS_INLINE Lanes lanes_below(Lanes a, int8_t limit) {
    return _mm_cmplt_epi8(a, _mm_set1_epi8(limit));
}

ALWAYS_INLINE Lanes lanes_or(Lanes a, Lanes b) {
    return _mm_or_si128(a, b);
}

ALWAYS_INLINE Lanes lanes_less(Lanes a, Lanes b) {
    return _mm_sub_epi8(a, b);
}

ALWAYS_INLINE uint64_t lanes_bits(Lanes test) {
    return (uint32_t)_mm_movemask_epi8(test);
}

ALWAYS_INLINE unsigned lanes_sum(Lanes a) {
    __m128i halves = _mm_sad_epu8(a, _mm_setzero_si128());
    return (unsigned)(_mm_extract_epi16(halves, 0) + _mm_extract_epi16(halves, 4));
}

#elif defined(__aarch64__) && defined(__AARCH64EL__) && !defined(SCOPETAB_SCALAR)
#include <arm_neon.h>

#define LANE_BITS 4
typedef uint8x16_t Lanes;

ALWAYS_INLINE Lanes lanes_load(const char *at) {
    return vld1q_u8((const uint8_t *)at);
}

ALWAYS_INLINE Lanes lanes_all(char byte) {
    return vdupq_n_u8((uint8_t)byte);
}

ALWAYS_INLINE Lanes lanes_same(Lanes a, Lanes b) {
    return vceqq_u8(a, b);
}

ALWAYS_INLINE Lanes lanes_below(Lanes a, int8_t limit) {
    return vcltq_s8(vreinterpretq_s8_u8(a), vdupq_n_s8(limit));
}

ALWAYS_INLINE Lanes lanes_or(Lanes a, Lanes b) {
    return vorrq_u8(a, b);
}

ALWAYS_INLINE Lanes lanes_less(Lanes a, Lanes b) {
    return vsubq_u8(a, b);
}

ALWAYS_INLINE uint64_t lanes_bits(Lanes test) {
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(test), 4)), 0);
}

ALWAYS_INLINE unsigned lanes_sum(Lanes a) {
    return vaddlvq_u8(a);
}

#else

#define LANE_BITS 1
typedef struct Lanes {
    uint8_t lane[LANES];
} Lanes;

#define LANES_MAP(expression)                                                                      \
    Lanes result;                                                                                  \
    for (int i = 0; i < LANES; i++)                                                                \
        result.lane[i] = (uint8_t)(expression);                                                    \
    return result

static inline Lanes lanes_load(const char *at) {
    LANES_MAP(at[i]);
}

static inline Lanes lanes_all(char byte) {
    LANES_MAP(byte);
}

static inline Lanes lanes_same(Lanes a, Lanes b) {
    LANES_MAP(a.lane[i] == b.lane[i] ? 0xFF : 0);
}

static inline Lanes lanes_below(Lanes a, int8_t limit) {
    LANES_MAP((int8_t)a.lane[i] < limit ? 0xFF : 0);
}

static inline Lanes lanes_or(Lanes a, Lanes b) {
    LANES_MAP(a.lane[i] | b.lane[i]);
}

static inline Lanes lanes_less(Lanes a, Lanes b) {
    LANES_MAP(a.lane[i] - b.lane[i]);
}

static inline uint64_t lanes_bits(Lanes test) {
    uint64_t bits = 0;
    for (int i = 0; i < LANES; i++)
        bits |= (uint64_t)(test.lane[i] & 1) << i;
    return bits;
}

static inline unsigned lanes_sum(Lanes a) {
    unsigned sum = 0;
    for (int i = 0; i < LANES; i++)
        sum += a.lane[i];
    return sum;
}

#endif

/* The mask in which every lane is set. */
#define LANES_FULL (UINT64_MAX >> (64 - LANES * LANE_BITS))

ALWAYS_INLINE Lanes lanes_is(Lanes a, char byte) {
    return lanes_same(a, lanes_all(byte));
}

/* The first lane that is set in a mask that is not zero. */
ALWAYS_INLINE size_t lanes_first(uint64_t bits) {
    return (size_t)__builtin_ctzll(bits) / LANE_BITS;
}

/* Eight bytes as a number, the first byte lowest. */
ALWAYS_INLINE uint64_t word_load(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

#endif
