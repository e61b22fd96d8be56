/* Reads "[[8, 16], [16, 4], []]" and "float,float,ScalarList\n;;[1, 1]". */
#include "analyse/flops/inputs.h"

#include <string.h>

#include "base/decimal.h"

static const struct {
    const char *name;
    int bytes;
} number_types[NUMBER_TYPES] = {{"unknown", 0}, {"fp64", 8}, {"fp32", 4}, {"tf32", 4},
                                {"fp16", 2},    {"fp8", 1},  {"int8", 1}};

int number_type_bytes(NumberType type) {
    return number_types[type].bytes;
}

const char *number_type_name(NumberType type) {
    return number_types[type].name;
}

double numbers_product(const Numbers *numbers, int first) {
    double product = 1;
    for (int i = first; i < numbers->count; i++)
        product *= numbers->at[i];
    return product;
}

static NumberType type_read(const char *text, size_t length) {
    static const struct {
        const char *start;
        NumberType type;
    } spellings[] = {
        {"double", NUMBER_FP64},        {"float", NUMBER_FP32},      {"c10::Half", NUMBER_FP16},
        {"c10::BFloat16", NUMBER_FP16}, {"c10::Float8", NUMBER_FP8}, {"signed char", NUMBER_INT8},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        size_t wanted = strlen(spellings[i].start);
        if (length >= wanted && strncmp(text, spellings[i].start, wanted) == 0)
            return spellings[i].type;
    }
    return NUMBER_UNKNOWN;
}

/* Reads "3", "False" or "[1, 2]". A list of lists, or anything else, gives no numbers. */
static Numbers numbers_read(const char *at, const char *end) {
    Numbers numbers = {0};
    at += strspn(at, " ");
    at += *at == '[';
    while ((at += strspn(at, " ,")) < end && *at != ']') {
        int64_t value = *at == 'T';
        bool is_flag = strncmp(at, "True", 4) == 0 || strncmp(at, "False", 5) == 0;
        at = is_flag ? at + (value ? 4 : 5) : decimal_parse(at, 0, &value);
        if (!at || numbers.count == DIMENSIONS_MAX)
            return (Numbers){0};
        numbers.at[numbers.count++] = (double)value;
    }
    return numbers;
}

static void shapes_read(OperatorInputs *inputs, const char *text) {
    const char *start = text;
    size_t count = 0;
    for (int depth = 0; *text && count < INPUTS_MAX; text++) {
        if (*text == '[' && ++depth == 2)
            start = text;
        if (*text == ']' && depth-- == 2)
            inputs->shapes[count++] = numbers_read(start, text);
    }
}

void operator_inputs_read(OperatorInputs *inputs, const char *shapes, const char *arguments) {
    memset(inputs, 0, sizeof *inputs);
    shapes_read(inputs, shapes);
    const char *at = arguments;
    for (size_t i = 0; *at && *at != '\n' && i < INPUTS_MAX; i++) {
        size_t length = strcspn(at, ",\n");
        inputs->types[i] = type_read(at, length);
        at += length + (at[length] == ',');
    }
    at = strchr(arguments, '\n');
    for (size_t i = 0; at && i < INPUTS_MAX; i++) {
        const char *end = strchr(++at, ';');
        inputs->values[i] = numbers_read(at, end ? end : at + strlen(at));
        at = end;
    }
}
