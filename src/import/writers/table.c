/* One entry for each writer that marks device tracks by name.
 *
 * What a single event says needs no entry. chrome/categories.c has Kineto's categories, and
 * chrome/keys.c each writer's arguments for links, steps and shapes: XLA's correlation_id and
 * step_num, and ONNX Runtime's parent_name, op_name and input_type_shape. */
#include "import/writers/table.h"

/* TensorFlow's timeline.Timeline. "/device:GPU:0 Compute" is the host's time in launching. */
static const TrackRule tensorflow_timeline[] = {
    {"/stream:all|/memcpy", NULL, ROLE_SUMMARY},
    {"/stream:|/stream#", NULL, ROLE_WORK},
    {" Compute$| Tensors$", NULL, ROLE_HOST},
    {0},
};

/* JAX, TensorFlow 2 and PyTorch/XLA. The profiler derives a dozen tracks from a device's work, such
 * as "XLA Modules", "Framework Ops", "Steps" and "Source code". A TPU has no streams. */
static const TrackRule xla[] = {
    {" Compute$| Tensors$", NULL, ROLE_HOST},
    {"/device:GPU:|/device:TPU:|/device:XPU:", "^Stream #|^Stream:", ROLE_WORK},
    {"/device:GPU:|/device:TPU:|/device:XPU:", "^XLA Ops$|^Sparse Core Ops$|^$", ROLE_SUMMARY},
    {"/device:GPU:|/device:TPU:|/device:XPU:", NULL, ROLE_RESTATES},
    {"/host:", NULL, ROLE_HOST},
    {0},
};

/* Huawei's torch_npu and msprof. A collective is one span, and its steps lie on "Plane" tracks. */
static const TrackRule ascend[] = {
    {"Ascend Hardware", "^Step Trace", ROLE_RESTATES},
    {"Ascend Hardware", NULL, ROLE_WORK},
    {"^HCCL|^Communication|] HCCL|] Communication", "^Plane", ROLE_RESTATES},
    {"^HCCL|^Communication|] HCCL|] Communication", NULL, ROLE_WORK},
    {"Overlap Analysis|^Step Trace", NULL, ROLE_RESTATES},
    {0},
};

/* torch.autograd.profiler before Kineto, which timed each operator between two CUDA events. */
static const TrackRule old_pytorch[] = {
    {"CUDA functions$", NULL, ROLE_WORK},
    {0},
};

const Writer writer_table[] = {
    {"/stream:|/stream#|/memcpy* Compute$|/job:*/device:* Compute$|/job:*/gpu:* Compute$",
     tensorflow_timeline, .named_for_owner = true},
    {"/device:GPU:|/device:TPU:|/device:XPU:|/host:CPU", xla, .python_mark = '$',
     .calls_are_correlated = true},
    {"Ascend Hardware", ascend,
     .not_work = "^EVENT_|^NOTIFY_|^Notify Wait|^Notify Record|^PROFILING_|^PROFILER_TRACE|"
                 "^MODEL_EXECUTE|^MODEL_WAIT|^PLACE_HOLDER|^STREAM_"},
    {"CUDA functions$", old_pytorch, .work_nests = true, .tid_is_device = true,
     .named_for_owner = true},
    {0},
};
