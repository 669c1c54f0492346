#include "shell/help.h"

#include <string.h>

enum {
    LINE_WIDTH = 80,
    OPTION_COLUMN = 4,
    HELP_COLUMN = 26
};

/* Prints the words of `text` between two columns; the line so far reaches the first. */
static void print_wrapped(const char *text, int indent)
{
    int column = indent;
    while (*text) {
        const int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_entry(phrase term, const char *help, const char *fallback)
{
    if (text_length(term.text) + 4 > HELP_COLUMN)
        printf("  %s\n%*s", term.text, HELP_COLUMN, "");
    else
        printf("  %-*s", HELP_COLUMN - 2, term.text);
    print_wrapped(fallback ? phrase_of("%s (default %s)", help, fallback).text : help, HELP_COLUMN);
}

bool appears_before(const sgm_stage_option *option, int stage)
{
    for (int i = 0; i < stage; i++)
        for (const sgm_stage_option *const *other = sgm_stage_describe(i)->options; *other; other++)
            if (*other == option)
                return true;
    return false;
}

phrase stage_usage(const sgm_stage_info *stage)
{
    return phrase_of("%s%s%s", stage->name, *stage->arguments ? ":" : "", stage->arguments);
}

static void print_stage(int index)
{
    const sgm_stage_info *stage = sgm_stage_describe(index);
    print_entry(stage_usage(stage), stage->help, NULL);
    phrase repeated = {""};
    for (int i = 0; stage->options[i]; i++) {
        const sgm_stage_option *option = stage->options[i];
        if (appears_before(option, index))
            repeated = phrase_of("%s%s= ", repeated.text, option->name);
        else
            print_entry(phrase_of("  %s=%s", option->name, option->values), option->help,
                        option->fallback);
    }
    if (*repeated.text) {
        printf("%*s", OPTION_COLUMN, "");
        print_wrapped(phrase_of("%sas above", repeated.text).text, OPTION_COLUMN);
    }
}

static void print_stages(void)
{
    puts("\nStages, written name:arg,arg,key=value and applied in order. Frequencies are in\n"
         "Hz (300, 48k, 2.4M), and @FILE stands for the numbers in a text or .npy file.");
    for (int i = 0; sgm_stage_describe(i); i++)
        print_stage(i);
}

void print_overview(void)
{
    puts("Usage: sigmill COMMAND [OPERAND...] [OPTION...]\n\n"
         "Filters and draws multi-channel recordings, on the CPU or a GPU.\n\nCommands:");
    for (int i = 0; commands[i]; i++)
        print_entry(phrase_of("%s", commands[i]->name), commands[i]->summary, NULL);
    print_stages();
    puts("\n'sigmill COMMAND --help' lists a command's options; --version gives the version.\n"
         "Exit status: 0 done, 1 bad input or a failure, 2 wrong usage.");
}

void print_command_help(const command *subject)
{
    const bool has_options = option_at(subject, 0);
    printf("Usage: sigmill %s%s%s%s\n\n", subject->name, *subject->usage ? " " : "", subject->usage,
           has_options ? " [OPTION...]" : "");
    print_wrapped(subject->details, 0);
    printf("\n  %s\n%s", subject->example, has_options ? "\nOptions:\n" : "");
    for (int i = 0; option_at(subject, i); i++) {
        const command_option *option = option_at(subject, i);
        print_entry(phrase_of("--%s %s", option->name, option->value ? option->value : ""),
                    option->help, option->fallback);
    }
    if (subject->takes_stages)
        print_stages();
}
