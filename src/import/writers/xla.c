/* XLA's descriptions of copies. */
#include "import/writers/xla.h"

#include "import/io/number.h"

/* From "kind_src:pageable kind_dst:device size:4096 dest:0 async:1", or "... num_bytes:4096". */
void xla_copy_details_read(Text details, TraceEvent *event) {
    static const char *const keys[] = {"size:", "num_bytes:"};
    event->pageable = text_holds(details, ":pageable");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *key = memmem(details.bytes, details.length, keys[i], strlen(keys[i]));
        Text digits = {key ? key + strlen(keys[i]) : details.bytes, 0};
        while (key && digits.bytes + digits.length < details.bytes + details.length &&
               is_digit(digits.bytes[digits.length]))
            digits.length++;
        number_scale(digits, 0, &event->amount);
    }
}
