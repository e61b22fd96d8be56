/* Importing folded stacks: a line for each stack, as in "main;parse;read 12". */
#include "import/io/pieces.h"
#include "import/stacks/samples.h"

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static Text text_trim_end(Text text) {
    while (text.length && is_blank(text.bytes[text.length - 1]))
        text.length--;
    return text;
}

/* Splits a line at its last blank. A count with a fraction is rounded. */
static bool line_split(Text line, Text *stack, int64_t *count) {
    size_t at = line.length;
    while (at && !is_blank(line.bytes[at - 1]))
        at--;
    *stack = text_trim_end((Text){line.bytes, at});
    Text number = text_after(line, at);
    const char *point = memchr(number.bytes, '.', number.length);
    if (!point)
        return at && text_to_count(number, count);
    Text fraction = text_after(number, (size_t)(point - number.bytes) + 1);
    int64_t unused;
    if (!at || !text_to_count((Text){number.bytes, (size_t)(point - number.bytes)}, count) ||
        !text_to_count(fraction, &unused))
        return false;
    *count += fraction.bytes[0] >= '5';
    return true;
}

/* A frame may start with a bracket too, as "[unknown]" does. */
static bool starts_like_json(Text text) {
    size_t at = 0;
    while (at < text.length && strchr("[ \t\r\n", text.bytes[at]))
        at++;
    return at == text.length || strchr("{\"]", text.bytes[at]) ||
           (text.bytes[0] == '[' && is_digit(text.bytes[at]));
}

static bool folded_recognises(const ByteSource *source) {
    Text head = source_head_text(source), line, stack = TEXT_EMPTY;
    int64_t count;
    if (starts_like_json(head) || text_starts_with(head, "<!") || text_starts_with(head, "<?"))
        return false;
    bool has_stack = memchr(head.bytes, ';', head.length) != NULL;
    size_t lines = 0;
    while (head.length) {
        /* One stack can be longer than the head. */
        if (!text_take_line(&head, &line) && source->head_bytes == sizeof source->head)
            return lines || has_stack;
        line = text_trim_end(line);
        if (!line.length || line.bytes[0] == '#')
            continue;
        if (!line_split(line, &stack, &count))
            return false;
        if (has_stack)
            return true;
        lines++;
    }
    /* A lone sentence can end in a number too. */
    return lines > 1 || (lines && !memchr(stack.bytes, ' ', stack.length));
}

/* Neighbouring lines are sorted, and so share most of their frames. */
typedef struct PathStep {
    size_t end; /* of its name in the line */
    NodeId node;
} PathStep;

typedef struct Folded {
    Samples samples;
    NodeId root;
    VEC(char) last_stack;
    VEC(PathStep) path;
} Folded;

static NodeId stack_find(Folded *folded, Text stack) {
    size_t shared = 0, steps = 0;
    while (shared < stack.length && shared < folded->last_stack.count &&
           stack.bytes[shared] == folded->last_stack.items[shared])
        shared++;
    while (steps < folded->path.count && folded->path.items[steps].end < shared)
        steps++;
    folded->path.count = steps;
    NodeId node = steps ? folded->path.items[steps - 1].node : folded->root;
    Profile *stacks = folded->samples.stacks;
    for (size_t at = steps ? folded->path.items[steps - 1].end + 1 : 0; at < stack.length; at++) {
        const char *end = memchr(stack.bytes + at, ';', stack.length - at);
        size_t length = end ? (size_t)(end - stack.bytes) - at : stack.length - at;
        NameId name = length ? names_intern(&stacks->names, stack.bytes + at, length)
                             : names_intern_text(&stacks->names, "[unnamed]");
        node = profile_node(stacks, (NodeKey){.parent = node, .name = name, .kind = NODE_SCOPE});
        at += length;
        if (!vec_push(&folded->path, (PathStep){at, node}))
            return NODE_NONE;
    }
    if (!vec_reserve(&folded->last_stack, stack.length + 1))
        return NODE_NONE;
    memcpy(folded->last_stack.items, stack.bytes, stack.length);
    folded->last_stack.count = stack.length;
    return node;
}

static Profile *folded_read(ByteSource *source, const ReadOptions *options, Content *content,
                            Error *error) {
    (void)options;
    /* A log's line can end in a number too, so in a folder only a file with whole stacks counts. */
    if (!memchr(source->head, ';', source->head_bytes))
        *content = CONTENT_UNKNOWN;
    Folded folded = {0};
    Pieces pieces = {.source = source, .error = error};
    BadLines bad = {0};
    uint64_t good = 0;
    bool ok = samples_open(&folded.samples, STACKS_CPU);
    folded.root = ok ? samples_add_thread(&folded.samples, 0, 0, TEXT_EMPTY) : NODE_NONE;
    ok = folded.root != NODE_NONE;
    for (Text line, stack; ok && pieces_next_line(&pieces, &line);) {
        int64_t count;
        line = text_trim_end(line);
        /* The last line of a stream that was cut may have lost digits. */
        if (line_split(line, &stack, &count) && !text_starts_with(line, "# ") &&
            !(pieces.cut && source->cut)) {
            good++;
            ok = samples_add(&folded.samples, stack_find(&folded, stack), (uint64_t)count, count);
        } else if (line.length && line.bytes[0] != '#') {
            bad_lines_add(&bad, pieces.number);
        }
    }
    ok = (ok && bad_lines_warn(&bad, &folded.samples, "a stack and a count") &&
          profile_warn(folded.samples.profile, "truncated", source->cut,
                       "the compressed data is cut off; every whole line before that counts")) ||
         error_memory(error);
    if (ok && !pieces.failed && bad.count > good) {
        *content = CONTENT_UNKNOWN;
        ok = error_set(error,
                       "it starts like folded stacks, but most lines are not a stack and a "
                       "count; first: line %llu",
                       (unsigned long long)bad.first);
    }
    vec_free(&folded.last_stack);
    vec_free(&folded.path);
    vec_free(&pieces.buffer);
    return samples_finish(&folded.samples, ok && !pieces.failed, 0, (Interval){0, 0}, error);
}

const Importer folded_importer = {folded_recognises, folded_read};
