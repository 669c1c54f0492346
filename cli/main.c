/* Reads the command line, and runs the command that it names. */
#include "shell/help.h"
#include "shell/options.h"
#include "shell/progress.h"
#include "shell/text.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What getopt_long returns for a word that is no option, and for the first long option. */
enum {
    OPERAND = 1,
    FIRST_OPTION = 256
};

/* The words, sorted out before the command is known, since options may come before it. */
typedef struct command_line {
    struct option *known; /* the options of all commands */
    given_option *options;
    int option_count;
    const char **words;
    int word_count;
    bool help;
    bool version;
} command_line;

static void add_known(struct option *known, const char *name, bool takes_value)
{
    int i = 0;
    while (known[i].name && strcmp(known[i].name, name) != 0)
        i++;
    known[i] = (struct option){name, takes_value ? required_argument : no_argument, NULL,
                               FIRST_OPTION + i};
}

static struct option *list_known_options(void)
{
    int room = 3; /* --help, --version and the end */
    for (int c = 0; commands[c]; c++)
        for (int i = 0; option_at(commands[c], i); i++)
            room++;
    struct option *known = allocate(room, sizeof *known);
    if (!known)
        return NULL;
    add_known(known, "help", false);
    add_known(known, "version", false);
    for (int c = 0; commands[c]; c++)
        for (int i = 0; option_at(commands[c], i); i++)
            add_known(known, option_at(commands[c], i)->name, option_at(commands[c], i)->value);
    return known;
}

static void add_option(command_line *line, const char *name, const char *value)
{
    if (strcmp(name, "help") == 0)
        line->help = true;
    else if (strcmp(name, "version") == 0)
        line->version = true;
    else
        line->options[line->option_count++] = (given_option){name, value};
}

static outcome split(int count, char **words, command_line *line)
{
    for (;;) {
        const char *word = words[optind];
        const int found = getopt_long(count, words, "-:h", line->known, NULL);
        if (found == -1)
            break;
        if (found == OPERAND)
            line->words[line->word_count++] = optarg;
        else if (found == 'h')
            line->help = true;
        else if (found >= FIRST_OPTION)
            add_option(line, line->known[found - FIRST_OPTION].name, optarg);
        else if (found == ':')
            return misuse("%s needs a value after it", word);
        else if (optopt >= FIRST_OPTION)
            return misuse("%s takes no value; leave out the '=' and what follows", word);
        else
            return misuse("%s is not an option; see 'sigmill COMMAND --help'", word);
    }
    while (optind < count) /* after "--" */
        line->words[line->word_count++] = words[optind++];
    return DONE;
}

static outcome apply(const command *chosen, given_option given, settings *asked)
{
    for (int i = 0; option_at(chosen, i); i++)
        if (strcmp(option_at(chosen, i)->name, given.name) == 0)
            return set_option(option_at(chosen, i), given.value, asked);
    return misuse("--%s is not an option of %s; see 'sigmill %s --help'", given.name, chosen->name,
                  chosen->name);
}

static outcome check_operands(const command *chosen, const settings *asked)
{
    if (asked->operand_count < chosen->operands)
        return misuse("%s lacks an operand; write 'sigmill %s %s'", chosen->name, chosen->name,
                      chosen->usage);
    if (asked->operand_count > chosen->operands && !chosen->takes_more)
        return misuse("%s does not expect '%s'; see 'sigmill %s --help'", chosen->name,
                      asked->operands[chosen->operands], chosen->name);
    return DONE;
}

static outcome start(const command *chosen, const command_line *line)
{
    settings asked = {.operands = line->words + 1,
                      .operand_count = line->word_count - 1,
                      .given = line->options,
                      .given_count = line->option_count};
    for (int i = 0; option_at(chosen, i); i++)
        if (option_at(chosen, i)->fallback)
            TRY(set_option(option_at(chosen, i), option_at(chosen, i)->fallback, &asked));
    for (int i = 0; i < line->option_count; i++)
        TRY(apply(chosen, line->options[i], &asked));
    TRY(check_operands(chosen, &asked));
    if (chosen->takes_stages) {
        asked.stages = asked.operands + chosen->operands;
        asked.stage_count = asked.operand_count - chosen->operands;
        asked.output = chosen->operands > 1 ? asked.operands[1] : NULL;
    }
    return chosen->run(&asked);
}

static outcome dispatch(const command_line *line)
{
    const bool says_help = line->word_count > 0 && strcmp(line->words[0], "help") == 0;
    const char *name = line->word_count > says_help ? line->words[says_help] : NULL;
    const command *chosen = name ? find_command(name) : NULL;
    const bool help = line->help || says_help;
    if (name && !chosen)
        return misuse("'%s' is not a command; 'sigmill --help' lists them", name);
    if (line->version)
        printf("sigmill %s\n", sgm_version());
    else if (help && chosen)
        print_command_help(chosen);
    else if (help)
        print_overview();
    else if (chosen)
        return start(chosen, line);
    else
        return misuse("no command was given; 'sigmill --help' lists them");
    return DONE;
}

int main(int count, char **words)
{
    /* A limit on the size of files then fails the write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
    watch_json_memory();
    command_line line = {.known = list_known_options(),
                         .options = allocate(count, sizeof *line.options),
                         .words = allocate(count, sizeof *line.words)};
    outcome result = line.known && line.options && line.words ? split(count, words, &line) : FAILED;
    if (result == DONE)
        result = dispatch(&line);
    free(line.known);
    free(line.options);
    free(line.words);
    if (result == DONE && (fflush(stdout) != 0 || ferror(stdout)))
        result = fail("cannot write to the standard output: %s", strerror(errno));
    obey_interrupt();
    return (int)result;
}
