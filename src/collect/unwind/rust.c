/* Rust's "v0" symbols, which begin with _R and which the C++ runtime cannot read. The grammar is in
 * the rustc book, under "Symbol Mangling". Hashes and lifetimes are left out, and an identifier
 * that is not ASCII stays in Punycode. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "collect/unwind/file.h"

enum { MOST_DEPTH = 128, MOST_STEPS = 20000 };

typedef struct Parser {
    const char *symbol; /* after "_R": what back references count from */
    size_t length, at;
    char *out;
    size_t used, size_bytes;
    unsigned depth, steps, muted;
    bool failed;
} Parser;

typedef struct Identifier {
    const char *text;
    size_t length;
} Identifier;

/* `in_value` is true where generic arguments need "::" before them. */
typedef void Production(Parser *parser, bool in_value);
static Production path_parse, type_parse, constant_parse;

static void put_bytes(Parser *parser, const char *text, size_t length) {
    parser->failed |= !parser->muted && length >= parser->size_bytes - parser->used;
    if (parser->muted || parser->failed)
        return;
    memcpy(parser->out + parser->used, text, length);
    parser->used += length;
}

static void put(Parser *parser, const char *text) {
    put_bytes(parser, text, strlen(text));
}

static void put_number(Parser *parser, uint64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, number);
    put(parser, text);
}

static char next(Parser *parser) {
    parser->failed |= parser->at >= parser->length || ++parser->steps > MOST_STEPS;
    return parser->failed ? '\0' : parser->symbol[parser->at++];
}

static bool skip(Parser *parser, char wanted) {
    return parser->at < parser->length && parser->symbol[parser->at] == wanted && next(parser);
}

/* Digits up to an underscore. */
static uint64_t digits_parse(Parser *parser, uint64_t base) {
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    uint64_t number = 0;
    for (char letter; (letter = next(parser)) != '_' && !parser->failed;) {
        const char *digit = memchr(digits, letter, base);
        parser->failed |= !digit;
        number = number * base + (digit ? (uint64_t)(digit - digits) : 0);
    }
    return number;
}

static uint64_t number_parse(Parser *parser) {
    return skip(parser, '_') ? 0 : digits_parse(parser, 62) + 1;
}

static uint64_t tagged_number_parse(Parser *parser, char tag) {
    return skip(parser, tag) ? number_parse(parser) + 1 : 0;
}

static Identifier identifier_parse(Parser *parser) {
    skip(parser, 'u');
    char first = next(parser);
    size_t length = (size_t)(first - '0');
    parser->failed |= first < '0' || first > '9';
    while (!parser->failed && length && length < parser->length &&
           parser->symbol[parser->at] >= '0' && parser->symbol[parser->at] <= '9')
        length = length * 10 + (size_t)(next(parser) - '0');
    skip(parser, '_');
    parser->failed |= length > parser->length - parser->at;
    if (parser->failed)
        return (Identifier){"", 0};
    parser->at += length;
    return (Identifier){parser->symbol + parser->at - length, length};
}

static void descend(Parser *parser, Production *production, bool in_value) {
    parser->failed |= ++parser->depth > MOST_DEPTH;
    if (!parser->failed)
        production(parser, in_value);
    parser->depth--;
}

/* After a "B": the same again as at an earlier place. */
static void back_reference_parse(Parser *parser, Production *production, bool in_value) {
    uint64_t target = number_parse(parser);
    size_t after = parser->at;
    parser->failed |= target >= after;
    if (parser->failed || parser->muted)
        return;
    parser->at = target;
    descend(parser, production, in_value);
    parser->at = after;
}

/* Up to an "E". Gives how many there were. */
static unsigned list_parse(Parser *parser, Production *item, const char *separator) {
    unsigned count = 0;
    for (; !parser->failed && !skip(parser, 'E'); count++) {
        put(parser, count ? separator : "");
        descend(parser, item, false);
    }
    return count;
}

static void argument_parse(Parser *parser, bool in_value) {
    if (skip(parser, 'L')) {
        number_parse(parser);
        put(parser, "'_");
    } else {
        descend(parser, skip(parser, 'K') ? constant_parse : type_parse, in_value);
    }
}

static void nested_path_parse(Parser *parser, bool in_value) {
    char space = next(parser);
    descend(parser, path_parse, in_value);
    uint64_t number = tagged_number_parse(parser, 's');
    Identifier name = identifier_parse(parser);
    bool special = space >= 'A' && space <= 'Z';
    put(parser, special || name.length ? "::" : "");
    if (special)
        put(parser, space == 'C' ? "{closure" : "{shim");
    put(parser, special && name.length ? ":" : "");
    put_bytes(parser, name.text, name.length);
    if (special) {
        put(parser, "#");
        put_number(parser, number);
        put(parser, "}");
    }
}

/* "M" is <Type>; "X" and "Y" are <Type as Trait>. The first two also say where the impl is. */
static void impl_path_parse(Parser *parser, char tag) {
    if (tag != 'Y') {
        tagged_number_parse(parser, 's');
        parser->muted++;
        descend(parser, path_parse, false);
        parser->muted--;
    }
    put(parser, "<");
    descend(parser, type_parse, false);
    if (tag != 'M') {
        put(parser, " as ");
        descend(parser, path_parse, false);
    }
    put(parser, ">");
}

static void path_parse(Parser *parser, bool in_value) {
    char tag = next(parser);
    if (tag == 'C') {
        tagged_number_parse(parser, 's');
        Identifier crate = identifier_parse(parser);
        put_bytes(parser, crate.text, crate.length);
    } else if (tag == 'N') {
        nested_path_parse(parser, in_value);
    } else if (tag == 'M' || tag == 'X' || tag == 'Y') {
        impl_path_parse(parser, tag);
    } else if (tag == 'I') {
        descend(parser, path_parse, in_value);
        put(parser, in_value ? "::<" : "<");
        list_parse(parser, argument_parse, ", ");
        put(parser, ">");
    } else if (tag == 'B') {
        back_reference_parse(parser, path_parse, in_value);
    } else {
        parser->failed = true;
    }
}

static void constant_parse(Parser *parser, bool in_value) {
    char type = next(parser);
    if (type == 'B') {
        back_reference_parse(parser, constant_parse, in_value);
    } else if (type == 'p') {
        put(parser, "_");
    } else if (type == 'b') {
        put(parser, digits_parse(parser, 16) ? "true" : "false");
    } else {
        put(parser, skip(parser, 'n') ? "-" : "");
        put_number(parser, digits_parse(parser, 16));
    }
}

static void function_type_parse(Parser *parser) {
    tagged_number_parse(parser, 'G');
    put(parser, skip(parser, 'U') ? "unsafe " : "");
    if (skip(parser, 'K')) {
        Identifier abi = skip(parser, 'C') ? (Identifier){"C", 1} : identifier_parse(parser);
        put(parser, "extern \"");
        put_bytes(parser, abi.text, abi.length);
        put(parser, "\" ");
    }
    put(parser, "fn(");
    list_parse(parser, type_parse, ", ");
    put(parser, ")");
    if (!skip(parser, 'u')) {
        put(parser, " -> ");
        descend(parser, type_parse, false);
    }
}

/* A trait of a `dyn` type. Its associated types join its generic arguments. */
static void trait_parse(Parser *parser, bool in_value) {
    descend(parser, path_parse, in_value);
    while (skip(parser, 'p')) {
        bool reopened = !parser->muted && parser->used && parser->out[parser->used - 1] == '>';
        Identifier name = identifier_parse(parser);
        parser->used -= reopened;
        put(parser, reopened ? ", " : "<");
        put_bytes(parser, name.text, name.length);
        put(parser, " = ");
        descend(parser, type_parse, false);
        put(parser, ">");
    }
}

static void type_parse(Parser *parser, bool in_value) {
    static const char *const basic[26] = {"i8",   "bool",  "char",  "f64", "str", "f32", NULL,
                                          "u8",   "isize", "usize", NULL,  "i32", "u32", "i128",
                                          "u128", "_",     NULL,    NULL,  "i16", "u16", "()",
                                          "...",  NULL,    "i64",   "u64", "!"};
    char tag = next(parser);
    if (tag >= 'a' && tag <= 'z' && basic[tag - 'a']) {
        put(parser, basic[tag - 'a']);
    } else if (tag == 'R' || tag == 'Q' || tag == 'P' || tag == 'O') {
        tagged_number_parse(parser, 'L');
        put(parser, tag == 'R' ? "&" : tag == 'Q' ? "&mut " : tag == 'P' ? "*const " : "*mut ");
        descend(parser, type_parse, false);
    } else if (tag == 'A' || tag == 'S') {
        put(parser, "[");
        descend(parser, type_parse, false);
        if (tag == 'A') {
            put(parser, "; ");
            descend(parser, constant_parse, false);
        }
        put(parser, "]");
    } else if (tag == 'T') {
        put(parser, "(");
        put(parser, list_parse(parser, type_parse, ", ") == 1 ? ",)" : ")");
    } else if (tag == 'F') {
        function_type_parse(parser);
    } else if (tag == 'D') {
        put(parser, "dyn ");
        tagged_number_parse(parser, 'G');
        list_parse(parser, trait_parse, " + ");
        tagged_number_parse(parser, 'L');
    } else if (tag == 'B') {
        back_reference_parse(parser, type_parse, in_value);
    } else if (!parser->failed) {
        parser->at--;
        descend(parser, path_parse, false);
    }
}

bool rust_demangle(const char *symbol, char *out, size_t size_bytes) {
    Parser parser = {
        .symbol = symbol + 2, .length = strlen(symbol + 2), .out = out, .size_bytes = size_bytes};
    path_parse(&parser, true);
    out[parser.used] = 0;
    return !parser.failed;
}
