/* Matrix products, convolutions and attention. A multiplication and its addition are two FLOPs.
 * Biases, scaling and softmax add none, and a causal mask saves none. */
#include "analyse/flops/formulas.h"

#include <string.h>

typedef bool Counter(const Formula *formula, const OperatorInputs *inputs, CallCost *cost);

struct Formula {
    const char *name; /* after "aten::" */
    Counter *count;
    int first; /* the position of the left matrix, the image, or the query */
    /* Positions of a convolution's settings; 0 where the operator has no such input. */
    int stride, padding, dilation, transposed, output_padding;
    bool backward;       /* of attention */
    bool sequence_first; /* attention's inputs are [batch, sequence, head, size] */
};

/* [M, K] by [K, N], or a batch of such. */
static bool product_count(const Formula *formula, const OperatorInputs *inputs, CallCost *cost) {
    const Numbers *left = &inputs->shapes[formula->first], *right = left + 1;
    int rank = left->count;
    if (rank < 2 || rank > 3 || right->count != rank || left->at[rank - 1] != right->at[rank - 2])
        return false;
    double outputs = (rank == 3 ? left->at[0] : 1) * left->at[rank - 2] * right->at[rank - 1];
    cost->flops = cost->needed_flops = 2 * outputs * left->at[rank - 1];
    cost->elements = numbers_product(left, 0) + numbers_product(right, 0) + outputs;
    if (formula->first)
        cost->elements += numbers_product(&inputs->shapes[0], 0);
    return true;
}

/* A list of one value stands for that value in each dimension. */
static double setting(const OperatorInputs *inputs, int position, int dimension, double usual) {
    const Numbers *values = &inputs->values[position];
    if (!position || !values->count)
        return usual;
    return values->at[dimension < values->count ? dimension : 0];
}

/* The number of places in the output of one image and channel; 0 if the settings are senseless. */
static double output_places(const Formula *formula, const OperatorInputs *inputs, bool transposed) {
    const Numbers *image = &inputs->shapes[0], *weight = &inputs->shapes[1];
    double places = 1;
    for (int i = 0; i < image->count - 2; i++) {
        double stride = setting(inputs, formula->stride, i, 0);
        double padding = 2 * setting(inputs, formula->padding, i, 0);
        double reach = setting(inputs, formula->dilation, i, 1) * (weight->at[i + 2] - 1) + 1;
        double room = image->at[i + 2] + padding - reach;
        if (stride < 1 || (!transposed && (room < 0 || room > 1e15)))
            return 0;
        places *= transposed ? (image->at[i + 2] - 1) * stride - padding + reach +
                                   setting(inputs, formula->output_padding, i, 0)
                             : (double)(int64_t)(room / stride) + 1;
    }
    return places;
}

/* Each weight is used once for each place in the output, or in the input if it is transposed. */
static bool convolution_count(const Formula *formula, const OperatorInputs *inputs,
                              CallCost *cost) {
    const Numbers *image = &inputs->shapes[0], *weight = &inputs->shapes[1];
    if (image->count < 3 || weight->count != image->count)
        return false;
    bool transposed = setting(inputs, formula->transposed, 0, 0) != 0;
    double places = output_places(formula, inputs, transposed);
    if (places <= 0)
        return false;
    double groups = transposed ? setting(inputs, formula->output_padding + 1, 0, 1) : 1;
    double channels = transposed ? weight->at[1] * groups : weight->at[0];
    cost->flops = cost->needed_flops = 2 * image->at[0] * numbers_product(weight, 0) *
                                       (transposed ? numbers_product(image, 2) : places);
    cost->elements =
        numbers_product(image, 0) + numbers_product(weight, 0) + image->at[0] * channels * places;
    return true;
}

/* The inputs are the output's gradient, the image and the weight; the last one says which of the
 * image's and the weight's gradients are wanted. Each costs as much as the forward pass. */
static bool convolution_backward_count(const Formula *formula, const OperatorInputs *inputs,
                                       CallCost *cost) {
    enum { WANTED = 10 };
    const Numbers *gradient = &inputs->shapes[0], *image = gradient + 1, *weight = gradient + 2;
    const Numbers *wanted = &inputs->values[WANTED];
    if (image->count < 3 || weight->count != image->count || gradient->count != image->count ||
        wanted->count < 2)
        return false;
    bool transposed = setting(inputs, formula->transposed, 0, 0) != 0;
    double uses = 2 * image->at[0] * numbers_product(transposed ? image : gradient, 2);
    double forward = uses * numbers_product(weight, 0);
    double ungrouped = uses * image->at[1] * gradient->at[1] * numbers_product(weight, 2);
    double of_image = wanted->at[0] != 0, of_weight = wanted->at[1] != 0;
    cost->flops = of_image * forward + of_weight * ungrouped;
    cost->needed_flops = (of_image + of_weight) * forward;
    cost->elements =
        numbers_product(gradient, 0) +
        (of_image + of_weight) * (numbers_product(image, 0) + numbers_product(weight, 0));
    return true;
}

/* Forward: the scores, then their product with the values. Backward: the scores again, and the
 * gradients of the scores, the values, the queries and the keys. */
static bool attention_count(const Formula *formula, const OperatorInputs *inputs, CallCost *cost) {
    const Numbers *query = &inputs->shapes[formula->first], *key = query + 1, *value = query + 2;
    if (query->count != 4 || key->count != 4 || value->count != 4 || query->at[3] != key->at[3])
        return false;
    double queries = query->at[0] * query->at[1] * query->at[2];
    double scores = queries * key->at[formula->sequence_first ? 1 : 2];
    double sizes =
        formula->backward ? 3 * query->at[3] + 2 * value->at[3] : query->at[3] + value->at[3];
    cost->flops = cost->needed_flops = 2 * scores * sizes;
    cost->elements = numbers_product(query, 0) + numbers_product(key, 0) +
                     numbers_product(value, 0) + queries * value->at[3];
    cost->elements *= formula->backward ? 2 : 1;
    return true;
}

#define ATTENTION(forward_name, backward_name, is_sequence_first)                                  \
    {forward_name, attention_count, .sequence_first = (is_sequence_first)}, {                      \
        backward_name, attention_count, 1, .backward = true, .sequence_first = (is_sequence_first) \
    }
#define SDPA "_scaled_dot_product_"

static const Formula formulas[] = {
    {"mm", product_count, .first = 0},
    {"bmm", product_count, .first = 0},
    {"_scaled_mm", product_count, .first = 0},
    {"_int_mm", product_count, .first = 0},
    {"addmm", product_count, .first = 1},
    {"baddbmm", product_count, .first = 1},
    {"_addmm_activation", product_count, .first = 1},
    {"convolution", convolution_count, .stride = 3, 4, 5, 6, 7},
    {"_convolution", convolution_count, .stride = 3, 4, 5, 6, 7},
    {"convolution_overrideable", convolution_count, .stride = 3, 4, 5, 6, 7},
    {"cudnn_convolution", convolution_count, .stride = 3, .padding = 2, .dilation = 4},
    {"mkldnn_convolution", convolution_count, .stride = 4, .padding = 3, .dilation = 5},
    {"miopen_convolution", convolution_count, .stride = 4, .padding = 3, .dilation = 5},
    {"_slow_conv2d_forward", convolution_count, .stride = 4, .padding = 5},
    {"convolution_backward", convolution_backward_count, .transposed = 7},
    ATTENTION(SDPA "flash_attention", SDPA "flash_attention_backward", false),
    ATTENTION(SDPA "flash_attention_for_cpu", SDPA "flash_attention_for_cpu_backward", false),
    ATTENTION(SDPA "efficient_attention", SDPA "efficient_attention_backward", false),
    ATTENTION(SDPA "cudnn_attention", SDPA "cudnn_attention_backward", false),
    ATTENTION("_cudnn_attention_forward", "_cudnn_attention_backward", false),
    ATTENTION("_flash_attention_forward", "_flash_attention_backward", true),
    ATTENTION("_efficient_attention_forward", "_efficient_attention_backward", true),
};

const Formula *formula_find(const char *name) {
    static const char prefix[] = "aten::";
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(formulas); i++)
        if (strcmp(name + strlen(prefix), formulas[i].name) == 0)
            return &formulas[i];
    return NULL;
}

bool formula_apply(const Formula *formula, const OperatorInputs *inputs, CallCost *cost) {
    *cost = (CallCost){.type = inputs->types[formula->first]};
    return formula->count(formula, inputs, cost);
}
