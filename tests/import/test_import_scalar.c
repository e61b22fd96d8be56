/* The tokenizer's tests once more, with the plain C that stands in for vector instructions. */
#include "test_import_json.c" // NOLINT(bugprone-suspicious-include)

_Static_assert(_Generic((Lanes){{0}}.lane[0], uint8_t : true), "this is to test the plain C");
