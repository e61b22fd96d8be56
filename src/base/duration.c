/* Reading a number and its unit of time. */
#include "base/duration.h"

#include <string.h>

#include "base/decimal.h"

bool duration_parse(const char *text, int64_t *duration_ns, Error *error) {
    static const struct {
        const char *name;
        unsigned decimals;
        int64_t factor;
    } units[] = {{"ns", 0, 1}, {"us", 3, 1},   {"ms", 6, 1},  {"s", 9, 1},
                 {"m", 9, 60}, {"min", 9, 60}, {"h", 9, 3600}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        int64_t scaled;
        const char *rest = decimal_parse(text, units[i].decimals, &scaled);
        if (rest && (strcmp(rest, units[i].name) == 0 || (!*rest && !scaled)) &&
            !__builtin_mul_overflow(scaled, units[i].factor, duration_ns))
            return true;
    }
    return error_set(error, "expected a time with its unit (ns, us, ms, s, m or h), such as 1.5s");
}

bool option_duration(void *field, const char *value, Error *error) {
    int64_t duration_ns;
    if (!duration_parse(value, &duration_ns, error))
        return false;
    *(uint64_t *)field = (uint64_t)duration_ns;
    return duration_ns > 0 || error_set(error, "expected a time above 0");
}
