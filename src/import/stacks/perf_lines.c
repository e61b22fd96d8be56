/* A command and a function may hold spaces, so each is found by what stands around it. */
#include "import/stacks/perf_lines.h"

#include "import/stacks/samples.h"

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static Text text_trim(Text text) {
    while (text.length && is_blank(text.bytes[0]))
        text = text_after(text, 1);
    while (text.length && is_blank(text.bytes[text.length - 1]))
        text.length--;
    return text;
}

/* Cuts the first word off `text`, which starts with no blank and is left so. */
static Text word_take(Text *text) {
    Text word = {text->bytes, 0};
    while (word.length < text->length && !is_blank(word.bytes[word.length]))
        word.length++;
    *text = text_trim(text_after(*text, word.length));
    return word;
}

static char last_byte(Text text) {
    return text.length ? text.bytes[text.length - 1] : 0;
}

/* Splits at the last `separator`. */
static bool text_split(Text text, char separator, Text *before, Text *after) {
    const char *found = memrchr(text.bytes, separator, text.length);
    if (!found)
        return false;
    *before = (Text){text.bytes, (size_t)(found - text.bytes)};
    *after = text_after(text, before->length + 1);
    return true;
}

/* perf prints -1 for a thread that it could not tell. */
static bool id_parse(Text word, int64_t *id) {
    *id = 0;
    return text_is(word, "-1") || text_to_count(word, id);
}

static bool thread_parse(Text word, PerfHeading *heading) {
    Text pid, tid;
    heading->pid = -1;
    return text_split(word, '/', &pid, &tid)
               ? id_parse(pid, &heading->pid) && id_parse(tid, &heading->tid)
               : id_parse(word, &heading->tid);
}

static bool time_parse(Text word, int64_t *time_ns) {
    Text whole, fraction;
    int64_t seconds, part_ns;
    if (last_byte(word) != ':' ||
        !text_split((Text){word.bytes, word.length - 1}, '.', &whole, &fraction) ||
        !text_to_count(whole, &seconds) || seconds > 9000000000 || fraction.length > 9 ||
        !text_to_count(fraction, &part_ns))
        return false;
    for (size_t digits = fraction.length; digits < 9; digits++)
        part_ns *= 10;
    *time_ns = seconds * 1000000000 + part_ns;
    return true;
}

/* What follows the thread: a CPU, a time, a period and an event. A time or an event must be there.
 */
static bool heading_finish(Text rest, PerfHeading *heading) {
    heading->time_ns = -1;
    heading->event = TEXT_EMPTY;
    heading->rest = rest;
    Text word = word_take(&rest);
    if (text_starts_with(word, "[") && last_byte(word) == ']')
        word = word_take(&rest);
    if (time_parse(word, &heading->time_ns)) {
        heading->rest = rest;
        word = word_take(&rest);
    }
    if (text_to_count(word, &heading->period)) {
        heading->rest = rest;
        word = word_take(&rest);
    } else {
        heading->period = 0;
    }
    if (word.length > 1 && last_byte(word) == ':' && !is_digit(word.bytes[0])) {
        heading->event = (Text){word.bytes, word.length - 1};
        heading->rest = rest;
    }
    return heading->time_ns >= 0 || heading->event.length;
}

bool perf_heading_parse(Text line, PerfHeading *heading) {
    enum { COMMAND_WORDS_MAX = 8 }; /* the kernel keeps 15 bytes of a command */
    line = text_trim(line);
    Text rest = line;
    for (int words = 0; rest.length && words <= COMMAND_WORDS_MAX; words++) {
        Text word = word_take(&rest);
        if (thread_parse(word, heading) && heading_finish(rest, heading)) {
            heading->command = text_trim((Text){line.bytes, (size_t)(word.bytes - line.bytes)});
            return true;
        }
    }
    return false;
}

static bool is_hexadecimal(Text word) {
    for (size_t i = 0; i < word.length; i++)
        if (!is_digit(word.bytes[i]) && (word.bytes[i] < 'a' || word.bytes[i] > 'f'))
            return false;
    return word.length > 0;
}

/* The start of the parentheses that end the text, as in "(/tmp/app (deleted))"; or its length. */
static size_t library_start(Text text) {
    size_t depth = 0;
    for (size_t at = text.length; last_byte(text) == ')' && at-- > 0;) {
        depth += text.bytes[at] == ')';
        if (text.bytes[at] == '(' && --depth == 0)
            return !at || text.bytes[at - 1] == ' ' ? at : text.length;
    }
    return text.length;
}

bool perf_frame_parse(Text line, PerfFrame *frame) {
    Text rest = text_trim(line), before, after;
    if (!is_hexadecimal(word_take(&rest)))
        return false;
    size_t start = library_start(rest);
    frame->function = text_trim((Text){rest.bytes, start});
    frame->library =
        start < rest.length ? (Text){rest.bytes + start + 1, rest.length - start - 2} : TEXT_EMPTY;
    if (text_split(frame->library, '/', &before, &after))
        frame->library = after;
    if (text_is(frame->library, "inlined") || text_is(frame->library, "[unknown]"))
        frame->library = TEXT_EMPTY;
    if (text_split(frame->function, '+', &before, &after) && text_starts_with(after, "0x"))
        frame->function = before;
    if (!frame->function.length)
        frame->function = text_of("[unknown]");
    return true;
}

bool perf_place_parse(Text line, Text *file, uint32_t *number) {
    Text rest;
    int64_t count;
    if (!text_split(text_trim(line), ':', file, &rest) ||
        !text_to_count(word_take(&rest), &count) || !count || count > UINT32_MAX)
        return false;
    *number = (uint32_t)count;
    return true;
}
