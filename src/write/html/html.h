/* The parts of --format html. The page in html/ is the same in every report. It draws what follows
 * it in the file: blocks of data, which it reads only when it needs them. html/data.js is their
 * reader. */
#ifndef WRITE_HTML_HTML_H
#define WRITE_HTML_HTML_H

#include "base/json_writer.h"
#include "write/report.h"

/* The page before and after the data, which html/embed.cmake builds. Each ends with a zero byte. */
extern const unsigned char html_page_head[], html_page_tail[];

/* Writes a JSON string that shows control characters escaped, as the text table does. */
void html_put_string(JsonWriter *json, const char *key, const char *text);

/* Writes a table's blocks. Its cells refer to `texts` by id. False when memory runs out. */
bool html_put_table(FILE *out, const Table *table, const ReportOptions *options, Names *texts);
/* Writes those texts, once all tables are written. False when memory runs out. */
bool html_put_texts(FILE *out, const Names *texts);

/* Writes the block of a table's histograms, if any row has a timing. */
void html_put_histograms(FILE *out, const Table *table);
/* Writes the block of device activity, if there was any. False when memory runs out. */
bool html_put_strip(FILE *out, const Profile *profile);

/* A block is a script element that browsers do not run. A JsonWriter's output cannot end it. */
static inline void html_block_open(FILE *out, const char *kind, const char *name) {
    fprintf(out, "<script type=\"text/plain\" id=\"%s:%s\">", kind, name);
}

static inline void html_block_close(FILE *out) {
    fputs("</script>\n", out);
}

#endif
