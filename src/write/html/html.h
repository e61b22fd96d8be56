/* The parts of --format html. The page in page/ is the same in every report. It draws what follows
 * it in the file: blocks of data, which it reads only when it needs them. */
#ifndef WRITE_HTML_HTML_H
#define WRITE_HTML_HTML_H

#include "base/json_writer.h"
#include "write/report.h"

/* A report's page before and after the data, which page/embed.cmake builds. Each ends with a zero
 * byte. */
extern const unsigned char html_page_head[], html_page_tail[];

/* A page that is being written. Zeroed but for `out`, it is empty. */
typedef struct HtmlPage {
    FILE *out;
    Names texts; /* blocks refer to these by id */
    Arena arena;
    bool failed; /* memory ran out; later calls may write anything */
} HtmlPage;

/* Writes the texts and `tail`, unless `ok` is false, and frees the page. */
bool html_finish(HtmlPage *page, const unsigned char *tail, bool ok, Error *error);

/* Writes a JSON string that shows control characters escaped, as the text table does. */
void html_put_string(JsonWriter *json, const char *key, const char *text);
/* The id of a text in page->texts, escaped likewise. NULL stands for memory that ran out. */
NameId html_text_id(HtmlPage *page, const char *text);
/* Writes the member "warnings". */
void html_put_warnings(JsonWriter *json, const Table *table);

/* Writes a table's blocks under the name table->view. */
void html_put_table(HtmlPage *page, const Table *table, const ReportOptions *options);
/* A view that nobody asked for may refuse the options. The page then says why its tab is missing.
 */
void html_put_refusal(HtmlPage *page, const char *name, const Table *table, const Error *error);
/* Writes the block of a table's histograms, if any row has a timing. */
void html_put_histograms(FILE *out, const Table *table);

/* Each of these writes nothing if the profile has nothing for it. */
void html_put_strip(HtmlPage *page, const Profile *profile, const ReportOptions *options);
void html_put_memory(HtmlPage *page, const Profile *profile);
void html_put_roofline(HtmlPage *page, const Profile *profile, const ReportOptions *options);
void html_put_timeline(HtmlPage *page, const Profile *profile, const ReportOptions *options);

/* Writes the findings of a profile that the options have narrowed already. */
void html_put_findings(HtmlPage *page, const Profile *profile, const ReportOptions *options);

/* The options without --steps, --skip-steps, --from, --to and --thread, for a profile to which they
 * have been applied. Applied twice, --skip-steps 1 would skip two steps. */
static inline ReportOptions html_options_applied(ReportOptions options) {
    options.steps = options.thread = NULL;
    options.skip_steps = options.from_ns = options.to_ns = 0;
    return options;
}

/* A block is a script element that browsers do not run. A JsonWriter's output cannot end it. */
static inline void html_block_open(FILE *out, const char *kind, const char *name) {
    fprintf(out, "<script type=\"text/plain\" id=\"%s:%s\">", kind, name);
}

static inline void html_block_close(FILE *out) {
    fputs("</script>\n", out);
}

#endif
