/* Finding where emit_nvtx's annotations begin. */
#include "base/nvtx_name.h"

#include <string.h>

static bool is_annotation(const char *text) {
    static const char *const keys[] = {"seq", "stashed seq", "op_id", "sizes", "input_op_ids"};
    for (size_t i = 0; text[1] == ' ' && i < COUNT_OF(keys); i++) {
        size_t length = strlen(keys[i]);
        if (text[2] != keys[i][0] || strncmp(text + 2, keys[i], length) != 0)
            continue;
        /* Early releases wrote no spaces around the sign. */
        const char *sign = text + 2 + length + (text[2 + length] == ' ');
        const char *value = *sign == '=' ? sign + 1 + (sign[1] == ' ') : "";
        return (*value >= '0' && *value <= '9') || *value == '[' || *value == '-';
    }
    return false;
}

size_t nvtx_name_length(const char *text, const char *comma) {
    while (*comma && !is_annotation(comma))
        comma = strchrnul(comma + 1, ',');
    return (size_t)(comma - text);
}
