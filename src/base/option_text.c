/* Options given as one string, split as a shell would split words and quotes. */
#include <string.h>

#include "base/option.h"

static const char spaces[] = " \t\r\n";

/* Ends the next word in place and moves past it. *word is NULL at the end of the text. */
static bool next_word(char **text, char **word, Error *error) {
    char *from = *text + strspn(*text, spaces), *to = from, quote = 0;
    *word = *from ? from : NULL;
    for (; *from && (quote || !strchr(spaces, *from)); from++) {
        if (quote ? *from == quote : *from == '"' || *from == '\'')
            quote = quote ? 0 : *from;
        else
            *to++ = *from;
    }
    *text = from + (*from != 0);
    *to = 0;
    return !quote || error_set(error, "a quote is not closed in the options");
}

bool option_is_listed(const Option *option, const char *names) {
    for (const char *word = names; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (length == strlen(option->name) && memcmp(word, option->name, length) == 0)
            return true;
        word += length;
    }
    return false;
}

static const Option *word_find(const Option *const *tables, const char *word) {
    const Option *option = NULL;
    for (; strncmp(word, "--", 2) == 0 && !option && *tables; tables++)
        option = option_find(*tables, word + 2);
    return option;
}

bool options_from_text(const Option *const *tables, void *target, const char *text, Arena *arena,
                       Error *error) {
    char *word, *rest = arena_text(arena, text, text ? strlen(text) : 0);
    if (!rest)
        return error_memory(error);
    while (next_word(&rest, &word, error)) {
        if (!word)
            return true;
        char *value = strchr(word, '=');
        if (value)
            *value++ = 0;
        const Option *option = word_find(tables, word);
        if (!option)
            return error_set(error, "unknown option '%s'", word);
        if (!option->argument && value)
            return error_set(error, "%s takes no value", word);
        if (option->argument && !value && !next_word(&rest, &value, error))
            return false;
        if (option->argument && !value)
            return error_set(error, "%s needs a value: %s", word, option->argument);
        if (!option_apply(option, target, value, error))
            return false;
    }
    return false;
}
