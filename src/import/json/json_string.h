/* The tokenizer's part for strings that are more than plain ASCII. */
#ifndef IMPORT_JSON_JSON_STRING_H
#define IMPORT_JSON_JSON_STRING_H

#include "import/json/json.h"

/* `at` is the opening quote. */
const char *json_string(Scanner *scanner, const char *at, Value *value);

#endif
