// Prints where PyTorch's headers put what src/source/torch/layouts.def lists, and asserts what the
// sources take to be the same in every release. Compile it with -fno-access-control.
#include <ATen/record_function.h>

#include <cstdio>

using Callback = at::RecordFunctionCallback;
using Tag = c10::IValue::Tag;
using TypeData = caffe2::detail::TypeMetaData;

static_assert(sizeof(Callback) == 40 && std::is_trivially_copyable<Callback>::value);
static_assert(offsetof(Callback, sampling_prob_) == 16 && offsetof(Callback, scopes_) == 24);
static_assert(offsetof(Callback, needs_inputs_) == 34);
static_assert(int(at::RecordScope::FUNCTION) == 0 && int(at::RecordScope::BACKWARD_FUNCTION) == 1);
static_assert(int(at::RecordScope::USER_SCOPE) == 7);
static_assert(sizeof(at::ObserverContext) == 8);
static_assert(sizeof(c10::IValue) == 16 && offsetof(c10::IValue, tag) == 8 && sizeof(Tag) == 4);
static_assert(int(Tag::Tensor) == 1 && int(Tag::Double) == 3 && int(Tag::Int) == 5);
static_assert(sizeof(TypeData) == 72 && offsetof(TypeData, name_) == 56);
static_assert(sizeof(c10::impl::SizesAndStrides) == 88 && sizeof(caffe2::TypeMeta) == 2);
static_assert(int(c10::TensorImpl::SizesStridesPolicy::CustomSizes) == 2);
static_assert(sizeof(c10::Device) == 2 && int(c10::DeviceType::CPU) == 0);

static size_t custom_sizes_bit() {
    alignas(c10::TensorImpl) static unsigned char bytes[sizeof(c10::TensorImpl)];
    reinterpret_cast<c10::TensorImpl *>(bytes)->sizes_strides_policy_ = 2;
    size_t bit = 0;
    while (!(bytes[bit / 8] >> bit % 8 & 1))
        bit++;
    return bit;
}

int main() {
    std::printf("%zu %zu %zu %d %d %zu %zu %zu %zu\n", offsetof(at::RecordFunction, sequence_nr_),
                offsetof(at::RecordFunction, inputs_), offsetof(at::RecordFunction, fwd_thread_id_),
                int(Tag::Bool), int(Tag::GenericList), offsetof(c10::detail::ListImpl, list),
                offsetof(c10::TensorImpl, sizes_and_strides_),
                offsetof(c10::TensorImpl, data_type_), custom_sizes_bit());
}
