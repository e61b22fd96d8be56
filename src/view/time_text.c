/* Picking a unit, and rounding once, half up, from integers. */
#include "view/time_text.h"

NumberText average_text(int64_t total_ns, int64_t calls, TimeUnit unit) {
    static const struct {
        const char *suffix;
        int64_t size_ns;
    } units[] = {[UNIT_NS] = {"ns", 1},
                 [UNIT_US] = {"us", 1000},
                 [UNIT_MS] = {"ms", 1000000},
                 [UNIT_S] = {"s", 1000000000}};
    if (unit == UNIT_AUTO || unit == UNIT_TABLE) {
        int64_t time_ns = total_ns / calls;
        unit = total_ns ? UNIT_NS : UNIT_US;
        while (unit < UNIT_S && time_ns / units[unit + 1].size_ns != 0)
            unit++;
    }
    return decimal_fixed(
        divide_rounded((Int128)total_ns * 1000, (Int128)calls * units[unit].size_ns), 3,
        units[unit].suffix);
}

NumberText time_text(int64_t time_ns, TimeUnit unit) {
    return average_text(time_ns, 1, unit);
}
