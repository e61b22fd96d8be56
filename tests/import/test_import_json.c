/* The tokenizer against yajl on seeded random documents, and decimal numbers against known values.
 */
#include "support/unit.h"

#include <yajl/yajl_parse.h>

#include "import/json/number.h"
#include "import/reading.h"

enum { TEXT_BYTES = 1 << 16 };

typedef struct Buffer {
    char bytes[TEXT_BYTES + JSON_PADDING];
    size_t count;
} Buffer;

static void put_bytes(Buffer *buffer, const void *bytes, size_t count) {
    require(buffer->count + count < TEXT_BYTES);
    memcpy(buffer->bytes + buffer->count, bytes, count);
    buffer->count += count;
    memset(buffer->bytes + buffer->count, 0, JSON_PADDING);
}

static void put(Buffer *buffer, const char *text) {
    put_bytes(buffer, text, strlen(text));
}

#define PICK(seed, ...)                                                                            \
    ((const char *[]){__VA_ARGS__}[random_next(seed) % COUNT_OF(((const char *[]){__VA_ARGS__}))])

static void put_blanks(Buffer *out, uint64_t *seed) {
    put(out, PICK(seed, "", "", "", " ", "\r\n\t", "\n                    "));
}

static void put_string(Buffer *out, uint64_t *seed) {
    put(out, "\"");
    for (uint32_t left = random_next(seed) % 5; left; left--)
        put(out, PICK(seed, "a", "bytes", "aten::native_batch_norm", "\\\"", "\\\\", "\\/", "\\n",
                      "\\b\\f\\r\\t", "\\u00e9", "\\u20AC", "\\ud83d\\ude00", "\xC3\xB6",
                      "\xF0\x9F\x98\x80", "},{", "]", ": ", "\x7F"));
    put(out, "\"");
}

static void put_digits(Buffer *out, uint64_t *seed) {
    for (uint32_t left = 1 + random_next(seed) % (random_next(seed) % 4 ? 3 : 40); left; left--)
        put(out, PICK(seed, "0", "1", "5", "9"));
}

static void put_number(Buffer *out, uint64_t *seed) {
    const char *start = PICK(seed, "0", "7", "7", "7", "-3", "-0");
    put(out, start);
    if (!strchr(start, '0') && random_next(seed) % 4)
        put_digits(out, seed);
    for (int part = 0; part < 2; part++) {
        if (random_next(seed) % 3 == 0) {
            put(out, part ? PICK(seed, "e", "E+", "e-") : ".");
            put_digits(out, seed);
        }
    }
}

static void put_value(Buffer *out, uint64_t *seed, int depth) {
    uint32_t kind = depth ? random_next(seed) % (depth < 4 ? 7 : 5) : 6;
    put_blanks(out, seed);
    if (kind < 2) {
        put_string(out, seed);
    } else if (kind < 4) {
        put_number(out, seed);
    } else if (kind == 4) {
        put(out, PICK(seed, "true", "false", "null"));
    } else {
        put(out, kind == 5 ? "[" : "{");
        for (uint32_t left = random_next(seed) % 5; left; left--) {
            if (kind == 6) {
                put_blanks(out, seed);
                put_string(out, seed);
                put(out, PICK(seed, ":", " :"));
            }
            put_value(out, seed, depth + 1);
            put(out, left > 1 ? "," : "");
        }
        put(out, kind == 5 ? "]" : "}");
    }
    put_blanks(out, seed);
}

/* Both parsers write down each key, string and number that they meet. */
static int note_number(void *notes, const char *text, size_t length) {
    put_bytes(notes, text, length);
    put(notes, "\1");
    return 1;
}

static int note_string(void *notes, const unsigned char *text, size_t length) {
    put(notes, "'");
    return note_number(notes, (const char *)text, length);
}

static bool yajl_accepts(const Buffer *text, Buffer *notes) {
    static const yajl_callbacks callbacks = {
        .yajl_number = note_number, .yajl_string = note_string, .yajl_map_key = note_string};
    yajl_handle parser = yajl_alloc(notes ? &callbacks : NULL, NULL, notes);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    bool ok = yajl_parse(parser, (const uint8_t *)text->bytes, text->count) == yajl_status_ok &&
              yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return ok;
}

static const char *walk(Scanner *scanner, const char *at, Buffer *notes) {
    Value value;
    const char *after = json_value(scanner, at, 0, &value);
    require(after);
    Text text = json_text(scanner, &value);
    if (value.type == VALUE_STRING)
        note_string(notes, (const uint8_t *)text.bytes, text.length);
    if (value.type == VALUE_NUMBER)
        note_number(notes, text.bytes, text.length);
    if (value.type != VALUE_NEST)
        return after;
    at = value.bytes + 1;
    for (bool first = true; *value.bytes == '{'; first = false) {
        Value key;
        require((at = json_key(scanner, at, first, &key)));
        if (!key.type)
            break;
        text = json_text(scanner, &key);
        note_string(notes, (const uint8_t *)text.bytes, text.length);
        at = walk(scanner, at, notes);
    }
    while (*value.bytes == '[' && at < after)
        at = *at == ']' ? at + 1 : json_blanks(walk(scanner, at, notes)) + 1;
    assert_ptr_equal(at, after);
    return after;
}

TEST(reads_the_same_tokens_as_yajl) {
    static Buffer text, theirs, ours;
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        text.count = theirs.count = ours.count = 0;
        put_value(&text, &seed, 0);
        assert_true(yajl_accepts(&text, &theirs));
        Scanner scanner = {.end = text.bytes + text.count};
        assert_ptr_equal(json_blanks(walk(&scanner, text.bytes, &ours)), scanner.end);
        assert_false(scanner.repairs.any);
        assert_int_equal(ours.count, theirs.count);
        assert_memory_equal(ours.bytes, theirs.bytes, ours.count);
        arena_free(&scanner.arena);
    }
}

static bool reads_without_repair(const Buffer *text) {
    Error error;
    Profile *profile =
        bytes_import(text->bytes, text->count, (ReadOptions){.block_bytes = 4096}, &error);
    bool clean = profile;
    /* yajl was told not to judge the encoding, in which it is lax. */
    for (size_t i = 0; profile && i < profile->warnings.count; i++)
        clean &=
            strcmp(profile_text(profile, profile->warnings.items[i].code), "invalid_utf8") == 0;
    profile_free(profile);
    return clean;
}

/* The second event is a copy of the first with one byte changed, so it meets remembered joints. */
TEST(what_yajl_refuses_is_refused_or_reported_and_nothing_else) {
    static Buffer value, text;
    uint64_t seed = 2;
    int refused = 0, rounds = 4000;
    for (int round = 0; round < rounds; round++) {
        value.count = text.count = 0;
        put_value(&value, &seed, 0);
        put(&text, "{\"traceEvents\":[");
        for (int copy = 0; copy < 2; copy++) {
            size_t at = random_next(&seed) % value.count, kept = copy ? random_next(&seed) % 2 : 1;
            put(&text, "{\"ph\":\"X\",\"ts\":0,\"dur\":1,\"args\":");
            put_bytes(&text, value.bytes, at);
            if (copy)
                put(&text, PICK(&seed, "", "\"", "\\", ",", ":", "{", "}", "[", "]", "0", "-", "+",
                                ".", "e", " ", "\n", "x", "u", "\1"));
            put_bytes(&text, value.bytes + at + !kept, value.count - at - !kept);
            put(&text, copy ? "}]}" : "},");
        }
        bool valid = yajl_accepts(&text, NULL);
        refused += !valid;
        if (valid != reads_without_repair(&text))
            fail_msg("yajl %s %s", valid ? "accepts" : "refuses", text.bytes);
    }
    assert_in_range(refused, rounds / 4, rounds - rounds / 5);
}

static bool time_of(const char *written, int64_t *time_ns) {
    static Buffer text;
    text.count = 0;
    put(&text, written);
    put(&text, ",");
    Scanner scanner = {.end = text.bytes + text.count};
    Value value;
    require(json_value(&scanner, text.bytes, 0, &value) == scanner.end - 1);
    return value_time(&scanner, &value, time_ns);
}

TEST(times_keep_every_digit_and_round_half_up) {
    static const struct {
        const char *written;
        int64_t time_ns;
    } cases[] = {
        {"0", 0},
        {"-0.0", 0},
        {"7", 7000},
        {"12345678.9", 12345678900},
        {"123456789.01", 123456789010},
        {"1712195495519689.047", 1712195495519689047},
        {"1.712195495519689047e15", 1712195495519689047},
        {"\"1712195495519689.047\"", 1712195495519689047},
        {"17121954955196890470000E-7", 1712195495519689047},
        {"0.0005", 1},
        {"0.00049999999999999999999999999", 0},
        {"5e-4", 1},
        {"5e-5", 0},
        {"-0.0005", 0},
        {"-0.00050001", -1},
        {"-1.9996", -2000},
        {"0e99999999999999999999", 0},
        {"1e-99999999999999999999", 0},
        {"9223372036854775.807", INT64_MAX},
        {"-9223372036854775.808", INT64_MIN},
    };
    static const char *const invalid[] = {"9223372036854775.808",
                                          "9223372036854775.8075",
                                          "9999999999999999",
                                          "18446744073709552",
                                          "-9223372036854775.809",
                                          "1e400",
                                          "nan",
                                          "null",
                                          "\"\"",
                                          "\".\"",
                                          "\"1e\"",
                                          "\"5us\"",
                                          "[1]"};
    int64_t time_ns = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(time_of(cases[i].written, &time_ns));
        assert_int_equal(time_ns, cases[i].time_ns);
    }
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        if (time_of(invalid[i], &time_ns))
            fail_msg("%s was taken for a time", invalid[i]);
}

TEST(counts_lines_at_any_length_and_alignment) {
    static char text[20000];
    memset(text, '\n', sizeof text);
    text[5] = text[9000] = 'x';
    for (size_t length = 0; length < 200; length++)
        assert_int_equal(json_count_lines(text + 1, text + 1 + length), length - (length > 4));
    assert_int_equal(json_count_lines(text, text + sizeof text), sizeof text - 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_same_tokens_as_yajl),
        cmocka_unit_test(what_yajl_refuses_is_refused_or_reported_and_nothing_else),
        cmocka_unit_test(times_keep_every_digit_and_round_half_up),
        cmocka_unit_test(counts_lines_at_any_length_and_alignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
