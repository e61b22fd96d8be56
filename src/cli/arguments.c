/* getopt_long over a command's options and the report options, and the help for both. */
#include "cli/arguments.h"

#include <getopt.h>
#include <string.h>

#include "cli/cli.h"
#include "session/options.h"
#include "write/report.h"

enum { FIRST_LONG_CODE = 256, OPTIONS_MAX = 160 };

/* All options of one command, in the order of its help, and getopt's form of them. */
typedef struct Syntax {
    struct Accepted {
        const Option *option;
        void *target;
        bool exported; /* its value also goes into its environment variable */
    } accepted[OPTIONS_MAX];
    struct option words[OPTIONS_MAX + 1];
    char letters[2 * OPTIONS_MAX + 3];
    size_t count;
} Syntax;

static const Option help_option = {"help", NULL, "Show this help", .letter = 'h'};
static const Option help_all_option = {"help-all", NULL, "Show the help with every option",
                                       .set = NULL};

static bool is_taken(const CommandLine *line, const Option *option) {
    if (option_find(line->own, option->name))
        return false;
    return !line->taken || option_is_listed(option, line->taken);
}

/* One entry of the help, such as ("-o FILE", "Write to FILE"). */
static void print_entry(const char *term, const char *help) {
    enum { INDENT = 28 };
    int used = printf("  %s", term);
    do {
        int length = (int)strcspn(help, "\n");
        printf("%*s%.*s\n", used < INDENT ? INDENT - used : 1, "", length, help);
        used = 0;
        help += length;
    } while (*help++);
}

static void print_option(const Option *option) {
    char term[128];
    int used = option->letter ? snprintf(term, sizeof term, "-%c, ", option->letter) : 0;
    snprintf(term + used, sizeof term - (size_t)used, "--%s%s%s", option->name,
             option->argument ? " " : "", option->argument ? option->argument : "");
    print_entry(term, option->help);
}

static void print_views_and_formats(void) {
    puts("\nViews:");
    for (const View *view = views; view->name; view++)
        print_entry(view->name, view->summary);
    puts("\nFormats:");
    for (const Format *format = formats; format->name; format++)
        print_entry(format->name, format->summary);
}

static void print_view_names(void) {
    enum { WIDTH = 100 };
    int used = printf("\nViews:") - 1;
    for (const View *view = views; view->name; view++) {
        if (used + strlen(view->name) + 2 > WIDTH)
            used = printf("\n      ") - 1;
        used += printf(" %s%s", view->name, view[1].name ? "," : "\n");
    }
}

/* A command that marks none of its own options as common has few, and always shows them all. */
static bool has_short_help(const CommandLine *line) {
    for (const Option *option = line->own; option && option->name; option++)
        if (option->common)
            return true;
    return false;
}

static int print_help(const CommandLine *line, const Syntax *syntax, bool all) {
    bool shortens = has_short_help(line);
    all |= !shortens;
    printf("%s\nOptions:\n", line->usage);
    for (size_t at = 0; at < syntax->count; at++) {
        const Option *option = syntax->accepted[at].option;
        if (option == &help_all_option ? shortens : all || option->common)
            print_option(option);
    }
    if (!line->taken)
        (all ? print_views_and_formats : print_view_names)();
    if (all && line->details)
        printf("\n%s", line->details);
    if (line->epilogue)
        printf("\n%s", line->epilogue);
    return fflush(stdout) == 0 ? EXIT_DONE : cli_fail("cannot write standard output");
}

static void syntax_add(Syntax *syntax, const Option *option, void *target, bool exported) {
    if (syntax->count == OPTIONS_MAX)
        return;
    int code = option->letter ? option->letter : FIRST_LONG_CODE + (int)syntax->count;
    syntax->accepted[syntax->count] = (struct Accepted){option, target, exported};
    syntax->words[syntax->count++] =
        (struct option){option->name, option->argument != NULL, NULL, code};
    if (option->letter)
        sprintf(strchr(syntax->letters, 0), "%c%s", code, option->argument ? ":" : "");
}

/* NULL for the codes with which getopt refuses a word. */
static const struct Accepted *syntax_find(const Syntax *syntax, int code) {
    for (size_t at = 0; at < syntax->count; at++)
        if (syntax->words[at].val == code)
            return &syntax->accepted[at];
    return NULL;
}

static bool accepted_apply(const struct Accepted *accepted, const char *given, Error *error) {
    const Option *option = accepted->option;
    const char *value = option->argument ? given : "1";
    if (!option_apply(option, accepted->target, value, error))
        return false;
    return !accepted->exported || setenv(option->variable, value, 1) == 0 || error_memory(error);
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
    sctab_options checked = SCTAB_OPTIONS_INIT;
    for (const Option *option = line->own; option && option->name; option++)
        syntax_add(&syntax, option, context, false);
    for (const Option *option = record_options; line->records && option->name; option++)
        syntax_add(&syntax, option, &checked, true);
    for (const Option *option = report_options; option->name; option++)
        if (is_taken(line, option))
            syntax_add(&syntax, option, options, false);
    syntax_add(&syntax, &help_option, NULL, false);
    syntax_add(&syntax, &help_all_option, NULL, false);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, syntax.letters, syntax.words, NULL)) != -1;) {
        Error error;
        const struct Accepted *accepted = syntax_find(&syntax, code);
        bool all = accepted && accepted->option == &help_all_option;
        if (code == 'h' || all) {
            *status = print_help(line, &syntax, all);
            return -1;
        }
        if (!accepted)
            describe_refusal(code, argv[optind - 1], &error);
        else if (accepted_apply(accepted, optarg, &error))
            continue;
        *status = cli_usage(line->command, "%s", error.message);
        return -1;
    }
    return optind;
}
