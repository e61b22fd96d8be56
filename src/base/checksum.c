/* CRC-32, eight bytes at a time. */
#include "base/checksum.h"

#include <pthread.h>

static uint32_t tables[8][256];
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void tables_fill(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t value = byte;
        for (int bit = 0; bit < 64; bit++) {
            value = value >> 1 ^ (value & 1 ? 0xEDB88320U : 0);
            tables[bit / 8][byte] = value;
        }
    }
}

uint32_t checksum_add(uint32_t checksum, const uint8_t *bytes, size_t size_bytes) {
    pthread_once(&once, tables_fill);
    uint32_t state = ~checksum;
    for (; size_bytes >= 8; bytes += 8, size_bytes -= 8)
        state = tables[7][bytes[0] ^ (state & 0xFF)] ^ tables[6][bytes[1] ^ (state >> 8 & 0xFF)] ^
                tables[5][bytes[2] ^ (state >> 16 & 0xFF)] ^ tables[4][bytes[3] ^ state >> 24] ^
                tables[3][bytes[4]] ^ tables[2][bytes[5]] ^ tables[1][bytes[6]] ^
                tables[0][bytes[7]];
    for (size_t i = 0; i < size_bytes; i++)
        state = state >> 8 ^ tables[0][(state ^ bytes[i]) & 0xFF];
    return ~state;
}
