/* The scopetab command: finds the subcommand and runs it. */
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "collect/symbols/symbols.h"

#define COMMAND(name, summary) Command command_##name;
#include "cli/commands.def" // NOLINT(readability-duplicate-include)
#undef COMMAND

static const struct {
    const char *name, *summary;
    Command *run;
} commands[] = {
#define COMMAND(name, summary) {#name, summary, command_##name},
#include "cli/commands.def" // NOLINT(readability-duplicate-include)
#undef COMMAND
    {NULL, NULL, NULL},
};

static void print_help(FILE *out) {
    fputs("Usage: scopetab COMMAND [OPTION...]\n\n"
          "Where CPU and GPU time went, by name, with figures that add up.\n\nCommands:\n",
          out);
    for (size_t i = 0; commands[i].name; i++)
        fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
    fputs(
        "\n'scopetab COMMAND --help' lists a command's common options, and --help-all every one.\n"
        "'scopetab --version' gives the version.\n"
        "Exit status: 0 done, 1 failed, 2 wrong usage, 3 diff found a regression.\n",
        out);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    symbols_install();
    bool help = strcmp(argv[1], "help") == 0;
    const char *word = help && argc > 2 ? argv[2] : argv[1];
    for (size_t i = 0; commands[i].name; i++)
        if (strcmp(word, commands[i].name) == 0)
            return help ? commands[i].run(2, (char *[]){argv[2], "--help", NULL})
                        : commands[i].run(argc - 1, argv + 1);
    if (strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 ||
        strcmp(word, "--help-all") == 0 || strcmp(word, "-h") == 0)
        print_help(stdout);
    else if (strcmp(word, "--version") == 0)
        puts("scopetab " SCOPETAB_VERSION);
    else
        return cli_usage("", "unknown command '%s'", word);
    return fflush(stdout) == 0 ? EXIT_DONE : cli_fail("cannot write standard output");
}
