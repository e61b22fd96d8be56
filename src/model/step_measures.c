/* The measures' names, which files store. */
#include "model/step_measures.h"

const Measure measure_steps = {"whole_steps", MEASURE_COUNT, MEASURE_SUM};
const Measure measure_steps_time = {"whole_steps_ns", MEASURE_NS, MEASURE_SUM};
const Measure measure_longest_step = {"longest_step_ns", MEASURE_NS, MEASURE_MAX};
const Measure measure_slow_steps = {"slow_steps", MEASURE_COUNT, MEASURE_SUM};
const Measure measure_slow_steps_excess = {"slow_steps_excess_ns", MEASURE_NS, MEASURE_SUM};

const Measure measure_step_growth[MEMORY_SPACES] = {
    {"steps_cpu_growth_bytes", MEASURE_BYTES, MEASURE_SUM},
    {"steps_device_growth_bytes", MEASURE_BYTES, MEASURE_SUM},
};
const Measure measure_rising_steps[MEMORY_SPACES] = {
    {"cpu_rising_steps", MEASURE_COUNT, MEASURE_SUM},
    {"device_rising_steps", MEASURE_COUNT, MEASURE_SUM},
};
