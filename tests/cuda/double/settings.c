/* What a test asks of the double, and what the double demands in return. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

bool fault(const char *word) {
    const char *faults = getenv("DOUBLE_FAULTS");
    return faults && strstr(faults, word);
}

uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 0) : otherwise;
}

void rule_broken(const char *text) {
    fprintf(stderr, "the CUDA double's rule was broken: %s\n", text);
    abort();
}
