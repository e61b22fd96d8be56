/* Looking ahead for where a name with unescaped quotes may end. */
#ifndef IMPORT_CHROME_NAME_END_H
#define IMPORT_CHROME_NAME_END_H

#include "import/json/json.h"

/* Zeroed but for the scanner's `end` and `sequel`, it is ready. Its user frees the arena. */
typedef struct Lookahead {
    Scanner scanner;
    bool unsure; /* some answer depended on text that is still to come */
} Lookahead;

typedef enum Object { OBJECT_OTHER, OBJECT_UNCLEAR, OBJECT_EVENT } Object;

/* What the object whose `{` is at `open` seems to be. */
Object object_judge(Lookahead *ahead, const char *open);

bool quote_may_close(Lookahead *ahead, const char *quote, bool in_arguments);

/* The next quote that could end a name; the text's end; or NULL once the event is surely over, so
 * that damage of another kind never swallows the events after it. */
const char *name_close_next(Lookahead *ahead, const char *at, bool in_arguments);

/* Whether the text after `from` ends as a whole trace of that form does. */
bool text_ends_whole(const char *from, const char *end, bool is_array);

#endif
