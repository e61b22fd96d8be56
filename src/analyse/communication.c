/* The names that communication libraries give to their kernels and operators. */
#include "analyse/communication.h"

#include "base/pattern.h"

/* Patterns as in base/pattern.h, so letter case does not matter. */
static const char *const kernel_patterns[] = {
    /* NCCL, RCCL and their relatives. A name may carry a return type or a namespace. */
    "^nccl|^rccl|ncclKernel|ncclDevKernel|ncclSymk|ncclSymDev|rcclGeneric|mscclKernel|mscclpp",
    /* DeepEP, and NVSHMEM, which it builds on. */
    "deep_ep::|deep_ep9internode|deep_ep9intranode|deep_ep12internode|nvshmem|rocshmem",
    /* The all-reduce of vLLM and SGLang. */
    "cross_device_reduce|quickreduce",
    /* PyTorch's symmetric memory, and Transformer Engine's user buffers. */
    "symmetric_memory|multimem_|userbuffers_|kuserbuffers",
    /* oneCCL, Ascend's HCCL and Cambricon's CNCL. */
    "oneccl|^ccl::|^ccl_| ccl::|^hcom_|^hccl|^cncl",
    /* Any kernel that is named for a collective. `gather` and `reduce` alone are computation. */
    "allreduce|all_reduce|all-reduce|reducescatter|reduce_scatter|reduce-scatter",
    "alltoall|all_to_all|all-to-all|all2all|collective-permute",
    "^allgather|^all_gather|^all-gather|_allgather|_all_gather|:allgather|:all_gather",
};

/* These are tied to a namespace, because an annotation such as `backward_and_allreduce` may launch
 * any kernel. */
static const char *const operator_patterns[] = {
    "^nccl:|^gloo:|^mpi:|^ucc:|^xccl:|^ccl:|^hccl:|^cncl:|^mccl:|^oneccl_bindings_for_pytorch::",
    "^c10d::|^_c10d_functional|^c10d_functional::|^record_param_comms$|^symm_mem::",
    "^_C_custom_ar::|^vllm::*all_reduce|^vllm::all_gather|^vllm::reduce_scatter",
    "^sglang::*all_reduce|^sglang::*all_gather|^sgl_kernel::*all_reduce|^sgl_kernel::*allreduce",
    "^deep_ep::|^ncclAll|^ncclReduce|^ncclBroadcast|^ncclSend|^ncclRecv|^ncclGroupEnd",
    "^Hccl|^HorovodAll|^HorovodBroadcast|^MPI_All|^MPI_Barrier|^MPI_Bcast|^MPI_Reduce",
    /* XLA names its collectives so, on any device. */
    "^all-reduce|^all-gather|^reduce-scatter|^all-to-all|^collective-permute",
};

/* An operator such as symm_mem::fused_all_gather_matmul launches products as well as transfers, and
 * a kernel that fuses the two keeps the device busy with arithmetic. */
static const char fused_with_product[] = "matmul|gemm";

static bool any_pattern_occurs(const char *const *patterns, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (pattern_occurs(patterns[i], name))
            return !pattern_occurs(fused_with_product, name);
    return false;
}

static bool name_is_communication(const char *name, bool is_kernel, const char *user_pattern) {
    if (user_pattern && *user_pattern && *name && pattern_occurs(user_pattern, name))
        return true;
    return is_kernel ? any_pattern_occurs(kernel_patterns, COUNT_OF(kernel_patterns), name)
                     : any_pattern_occurs(operator_patterns, COUNT_OF(operator_patterns), name);
}

bool node_is_communication(const Profile *profile, NodeId node, const char *user_pattern) {
    const NodeKey *key = &profile->nodes.items[node].key;
    if (key->kind == NODE_MEMSET)
        return false;
    if (name_is_communication(profile_text(profile, key->name), kind_is_device_work(key->kind),
                              user_pattern))
        return true;
    if (!kind_is_device_work(key->kind))
        return false;
    /* Only the innermost span counts: the aten::div inside an all-reduce hook computes. */
    const NodeKey *owner = &profile->nodes.items[key->parent].key;
    return name_is_communication(profile_text(profile, owner->name), false, user_pattern);
}
