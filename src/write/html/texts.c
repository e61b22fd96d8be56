/* The texts of an HTML page: each is stored once, at the end of the file. */
#include <string.h>

#include "base/decimal.h"
#include "write/escape.h"
#include "write/html/html.h"
#include "write/shorten.h"

enum { LABEL_CELLS = 56 };

void html_put_string(JsonWriter *json, const char *key, const char *text) {
    Arena arena = {0};
    const char *visible = text_visible(&arena, text);
    json_put_string(json, key, visible ? visible : text);
    arena_free(&arena);
}

NameId html_text_id(HtmlPage *page, const char *text) {
    const char *visible = text ? text_visible(&page->arena, text) : NULL;
    NameId id = visible ? names_intern_text(&page->texts, visible) : NAME_NONE;
    page->failed |= id == NAME_NONE;
    return id;
}

void html_put_warnings(JsonWriter *json, const Table *table) {
    json_begin_array(json, "warnings");
    VEC_EACH (warning, &table->warnings) {
        json_begin_object(json, NULL);
        json_put_string(json, "count", decimal_fixed(warning->count, 0, "").text);
        html_put_string(json, "code", warning->code);
        html_put_string(json, "message", warning->message);
        json_end_object(json);
    }
    json_end_array(json);
}

/* A long text is a pair: itself, and a label that differs from every other text's. */
static bool put_texts(FILE *out, const Names *texts) {
    size_t count = names_count(texts);
    FittedText *labels = calloc(count, sizeof *labels);
    Arena arena = {0};
    for (NameId id = 0; labels && id < count; id++)
        labels[id] = (FittedText){names_text(texts, id), LABEL_CELLS};
    bool ok = labels && texts_shorten(labels, count, &arena);
    html_block_open(out, "report", "texts");
    JsonWriter json = {.out = out};
    json_begin_array(&json, NULL);
    for (NameId id = 0; ok && id < count; id++) {
        bool shortened = strcmp(labels[id].text, names_text(texts, id)) != 0;
        if (shortened)
            json_begin_array(&json, NULL);
        json_put_string(&json, NULL, names_text(texts, id));
        if (shortened) {
            json_put_string(&json, NULL, labels[id].text);
            json_end_array(&json);
        }
    }
    json_end_array(&json);
    html_block_close(out);
    arena_free(&arena);
    free(labels);
    return ok;
}

bool html_finish(HtmlPage *page, const unsigned char *tail, bool ok, Error *error) {
    if (ok && (page->failed || !put_texts(page->out, &page->texts)))
        ok = error_memory(error);
    if (ok)
        fputs((const char *)tail, page->out);
    names_free(&page->texts);
    arena_free(&page->arena);
    return ok;
}
