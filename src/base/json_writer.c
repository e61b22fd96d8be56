/* JSON's punctuation and string escapes. */
#include "base/json_writer.h"

#include <string.h>

#include "base/decimal.h"
#include "base/utf8.h"

static void string_write(FILE *out, const char *text) {
    const char *end = strchr(text, 0), *unwritten = text;
    fputc('"', out);
    for (const char *at = text; at < end;) {
        uint32_t code = (unsigned char)*at;
        size_t size = code < 0x80 ? 1 : utf8_decode(at, (size_t)(end - at), &code);
        bool ends_script = code == '<' && (at[1] == '/' || at[1] == '!');
        if (size && code != '"' && code != '\\' && !ends_script && !unicode_is_invisible(code)) {
            at += size;
            continue;
        }
        fwrite(unwritten, 1, (size_t)(at - unwritten), out);
        if (!size)
            fputs("\xEF\xBF\xBD", out);
        else
            fprintf(out, code == '"' || code == '\\' ? "\\%c" : "\\u%04x", code);
        unwritten = at += size ? size : 1;
    }
    fwrite(unwritten, 1, (size_t)(end - unwritten), out);
    fputc('"', out);
}

static void line_start(JsonWriter *json) {
    if (!json->new_line)
        return;
    fputc('\n', json->out);
    while (--json->new_line)
        fputc(' ', json->out);
}

static void value_start(JsonWriter *json, const char *key) {
    if (json->after_value)
        fputs(json->spaced && !json->new_line ? ", " : ",", json->out);
    line_start(json);
    if (key) {
        string_write(json->out, key);
        fputs(json->spaced ? ": " : ":", json->out);
    }
    json->after_value = true;
}

static void container_begin(JsonWriter *json, const char *key, char bracket) {
    value_start(json, key);
    fputc(bracket, json->out);
    json->after_value = false;
}

static void container_end(JsonWriter *json, char bracket) {
    line_start(json);
    fputc(bracket, json->out);
    json->after_value = true;
}

void json_begin_object(JsonWriter *json, const char *key) {
    container_begin(json, key, '{');
}

void json_end_object(JsonWriter *json) {
    container_end(json, '}');
}

void json_begin_array(JsonWriter *json, const char *key) {
    container_begin(json, key, '[');
}

void json_end_array(JsonWriter *json) {
    container_end(json, ']');
}

void json_put_string(JsonWriter *json, const char *key, const char *text) {
    value_start(json, key);
    string_write(json->out, text);
}

void json_put_raw(JsonWriter *json, const char *key, const char *text) {
    value_start(json, key);
    fputs(text, json->out);
}

void json_put_integer(JsonWriter *json, const char *key, Int128 value) {
    json_put_raw(json, key, decimal_fixed(value, 0, "").text);
}

void json_put_bool(JsonWriter *json, const char *key, bool value) {
    json_put_raw(json, key, value ? "true" : "false");
}
