/* The few GPU metrics that have a meaning here: presets collect them, and views derive from them.
 */
#ifndef BASE_GPU_METRICS_H
#define BASE_GPU_METRICS_H

#include <stdbool.h>
#include <string.h>

/* A kernel's duration in nanoseconds, as the counters see it: without the replays. */
#define METRIC_DURATION "gpu__time_duration.sum"

#define METRIC_DRAM_BYTES "dram__bytes.sum"
#define METRIC_DRAM_READ "dram__bytes_read.sum"
#define METRIC_DRAM_WRITE "dram__bytes_write.sum"

/* Instructions that threads ran: add, multiply and fused multiply-add, in a precision that is
 * "h", "f" or "d". */
#define METRIC_INSTRUCTIONS_PREFIX "smsp__sass_thread_inst_executed_op_"
#define METRIC_INSTRUCTIONS(operation) METRIC_INSTRUCTIONS_PREFIX operation "_pred_on.sum"
#define METRICS_OF_PRECISION(letter)                                                               \
    METRIC_INSTRUCTIONS(letter "add"), METRIC_INSTRUCTIONS(letter "mul"),                          \
        METRIC_INSTRUCTIONS(letter "fma")

/* Floating-point operations of the tensor cores, by the type of their input. A chip has only some
 * of these. */
#define METRIC_TENSOR_PREFIX "sm__ops_path_tensor_src_"
#define METRIC_TENSOR(types) METRIC_TENSOR_PREFIX types ".sum"
#define METRICS_OF_TENSOR_CORES                                                                    \
    METRIC_TENSOR("fp64"), METRIC_TENSOR("tf32_dst_fp32"), METRIC_TENSOR("bf16_dst_fp32"),         \
        METRIC_TENSOR("fp16"), METRIC_TENSOR("fp16_dst_fp16"), METRIC_TENSOR("fp16_dst_fp32"),     \
        METRIC_TENSOR("fp16_bf16_tf32_dst_fp32"), METRIC_TENSOR("fp8"),                            \
        METRIC_TENSOR("fp8_dst_fp16"), METRIC_TENSOR("fp8_dst_fp32"),                              \
        METRIC_TENSOR("fp4_dst_fp32"), METRIC_TENSOR("fp4_fp6_dst_fp16"),                          \
        METRIC_TENSOR("fp4_fp6_dst_fp32"), METRIC_TENSOR("fp4_fp6_fp8_dst_fp16"),                  \
        METRIC_TENSOR("fp4_fp6_fp8_dst_fp32")

/* Whether values of separate launches add up. A count does, summed or averaged over the GPU's
 * units; the busiest unit may differ between launches, and rates and ratios never add. */
static inline bool metric_is_additive(const char *metric) {
    const char *last = strrchr(metric, '.');
    return last && (strcmp(last, ".sum") == 0 || strcmp(last, ".avg") == 0);
}

#endif
