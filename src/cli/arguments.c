/* getopt_long over a command's options and the report options, and the help for both. */
#include "cli/arguments.h"

#include <getopt.h>
#include <string.h>

#include "cli/cli.h"
#include "write/report.h"

enum { FIRST_REPORT_CODE = 1000, OPTIONS_MAX = 96 };

static bool is_taken(const CommandLine *line, const Option *option) {
    for (const CommandOption *own = line->own; own && own->name; own++)
        if (strcmp(own->name, option->name) == 0)
            return false;
    for (const char *word = line->taken; word && *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (length == strlen(option->name) && memcmp(word, option->name, length) == 0)
            return true;
        word += length;
    }
    return !line->taken;
}

static void print_option(int letter, const char *name, const char *argument, const char *help) {
    char term[128];
    int used = letter < 256 ? snprintf(term, sizeof term, "-%c, ", letter) : 0;
    snprintf(term + used, sizeof term - (size_t)used, "--%s%s%s", name, argument ? " " : "",
             argument ? argument : "");
    help_print_entry(stdout, term, help);
}

static int print_help(const CommandLine *line) {
    printf("%s\nOptions:\n", line->usage);
    for (const CommandOption *own = line->own; own && own->name; own++)
        print_option(own->code, own->name, own->argument, own->help);
    for (const Option *option = report_options; option->name; option++)
        if (is_taken(line, option))
            print_option(FIRST_REPORT_CODE, option->name, option->argument, option->help);
    print_option('h', "help", NULL, "Show this help");
    if (!line->taken) {
        puts("\nViews:");
        for (const View *view = views; view->name; view++)
            help_print_entry(stdout, view->name, view->summary);
        puts("\nFormats:");
        for (const Format *format = formats; format->name; format++)
            help_print_entry(stdout, format->name, format->summary);
    }
    if (line->epilogue)
        printf("\n%s", line->epilogue);
    return fflush(stdout) == 0 ? EXIT_DONE : cli_fail("cannot write standard output");
}

typedef struct Syntax {
    struct option words[OPTIONS_MAX + 1];
    char letters[2 * OPTIONS_MAX + 3];
    size_t count;
} Syntax;

static void syntax_add(Syntax *syntax, const char *name, int code, bool has_value) {
    if (syntax->count == OPTIONS_MAX)
        return;
    syntax->words[syntax->count++] = (struct option){name, has_value, NULL, code};
    if (code < 256)
        sprintf(strchr(syntax->letters, 0), "%c%s", code, has_value ? ":" : "");
}

static void describe_refusal(int code, const char *word, Error *error) {
    if (code == ':')
        error_format(error, "%s needs a value", word);
    else if (strncmp(word, "--", 2) != 0)
        error_format(error, "unknown option '-%c'", optopt);
    else if (optopt)
        error_format(error, "%.*s takes no value", (int)strcspn(word, "="), word);
    else
        error_format(error, "unknown option '%s'", word);
}

int arguments_read(const CommandLine *line, int argc, char **argv, void *context,
                   ReportOptions *options, int *status) {
    Syntax syntax = {0};
    strcpy(syntax.letters, line->stop_at_operand ? "+:" : ":");
    syntax_add(&syntax, "help", 'h', false);
    for (const CommandOption *own = line->own; own && own->name; own++)
        syntax_add(&syntax, own->name, own->code, own->argument != NULL);
    for (int at = 0; report_options[at].name; at++)
        if (is_taken(line, &report_options[at]))
            syntax_add(&syntax, report_options[at].name, FIRST_REPORT_CODE + at, true);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, syntax.letters, syntax.words, NULL)) != -1;) {
        Error error;
        if (code == 'h') {
            *status = print_help(line);
            return -1;
        }
        if (code == ':' || code == '?')
            describe_refusal(code, argv[optind - 1], &error);
        else if (code < FIRST_REPORT_CODE ? line->take(context, code, optarg, &error)
                                          : option_apply(&report_options[code - FIRST_REPORT_CODE],
                                                         options, optarg, &error))
            continue;
        *status = cli_usage(line->command, "%s", error.message);
        return -1;
    }
    return optind;
}
