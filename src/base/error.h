/* How failures travel: a function returns false or NULL and leaves one sentence in an Error. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index)                                                                  \
    __attribute__((format(printf, (format_index), (format_index) + 1)))

typedef struct Error {
    char message[1024];
} Error;

/* The arguments may point into the message itself, so a caller can put a prefix before it. */
void error_format(Error *error, const char *format, ...) PRINTF_LIKE(2);
/* The same, followed by ": " and the text of errno. */
void error_format_errno(Error *error, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_result(void) {
    return false;
}

/* These give false, for `return error_set(...)`; as macros, so that analysers can see it. */
#define error_set(...) (error_format(__VA_ARGS__), error_result())
#define error_errno(...) (error_format_errno(__VA_ARGS__), error_result())
#define error_memory(error) error_set(error, "out of memory")

#endif
