/* CRC-32, as in zlib and PNG. */
#ifndef BASE_CHECKSUM_H
#define BASE_CHECKSUM_H

#include "base/util.h"

/* Start with 0, and pass each result to the next call. */
uint32_t checksum_add(uint32_t checksum, const uint8_t *bytes, size_t size_bytes);

#endif
