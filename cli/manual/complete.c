#include "manual/complete.h"

#include "shell/command.h"
#include "shell/text.h"
#include "sigmill/device.h"
#include "sigmill/pipeline.h"

#include <string.h>

/* What the words before the last one have settled. */
typedef struct context {
    const command *chosen;
    const command_option *waiting; /* the option whose value the last word is */
    int operands;
    bool says_help;
    bool names_command; /* also one that does not exist */
    bool options_ended;
} context;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_named(const char *name, const char *text, size_t length)
{
    return strlen(name) == length && strncmp(name, text, length) == 0;
}

/* `rest` points into `word`, at what is to be completed. */
static void begin(const char *kind, const char *word, const char *rest)
{
    printf("%s\n%.*s\n", kind, (int)(rest - word), word);
}

static void offer(const char *rest, const char *text, const char *help)
{
    if (starts_with(text, rest))
        printf("%s\t%s\n", text, help);
}

/* Where `values` is choices, as in "causal|zero". */
static void offer_choices(const char *rest, const char *values)
{
    if (!strchr(values, '|'))
        return;
    while (*values) {
        const int length = (int)strcspn(values, "|");
        offer(rest, phrase_of("%.*s", length, values).text, "");
        values += length + (values[length] == '|');
    }
}

static void offer_device(void *user, const sgm_device_info *info)
{
    const char *rest = *(const char **)user;
    if (info->unavailable)
        return;
    offer(rest, info->backend, "");
    offer(rest, phrase_of("%s", info->name).text, phrase_of("%s", info->model).text);
}

static void offer_types(const char *rest, bool with_datatypes)
{
    for (sgm_type type = SGM_I8; type <= SGM_C128; type++)
        offer(rest, sgm_type_name(type), "");
    if (with_datatypes)
        offer_choices(rest, "cu8|cs8|cs16|cf32");
}

static void complete_value(const command_option *option, const char *word, const char *rest)
{
    const bool is_file = starts_with(option->value, "FILE");
    begin(is_file ? "files" : starts_with(option->value, "DIR") ? "folders" : "words", word, rest);
    offer_choices(rest, option->value);
    if (option->kind == OPTION_TYPE || option->kind == OPTION_STORED)
        offer_types(rest, option->kind == OPTION_STORED);
    if (strcmp(option->name, "device") == 0) {
        offer(rest, "auto", "");
        sgm_device_list(offer_device, (void *)&rest);
    }
}

/* The option that "--name" or "--name=..." names, if it takes a value. Before the command is known,
 * any command's will do. */
static const command_option *find_valued(const command *chosen, const char *word)
{
    if (!starts_with(word, "--"))
        return NULL;
    const char *name = word + 2;
    for (int c = 0; commands[c]; c++) {
        if (chosen && chosen != commands[c])
            continue;
        const command_option *option = NULL;
        for (int i = 0; (option = option_at(commands[c], i)) != NULL; i++)
            if (option->value && is_named(option->name, name, strcspn(name, "=")))
                return option;
    }
    return NULL;
}

static void complete_option(const command *chosen, const char *word)
{
    const command_option *named = strchr(word, '=') ? find_valued(chosen, word) : NULL;
    if (named) {
        complete_value(named, word, strchr(word, '=') + 1);
        return;
    }
    begin("words", word, word);
    offer(word, "--help", "print the help");
    if (!chosen)
        offer(word, "--version", "print the version");
    for (int i = 0; chosen && option_at(chosen, i); i++)
        offer(word, phrase_of("--%s", option_at(chosen, i)->name).text, option_at(chosen, i)->help);
}

static bool needs_arguments(const sgm_stage_info *stage)
{
    return *stage->arguments && *stage->arguments != '[';
}

static void complete_stage_option(const sgm_stage_info *stage, const char *word, const char *field)
{
    const char *equals = strchr(field, '=');
    begin("words", word, equals ? equals + 1 : field);
    for (const sgm_stage_option *const *at = stage->options; *at; at++)
        if (!equals)
            offer(field, phrase_of("%s=", (*at)->name).text, (*at)->help);
        else if (is_named((*at)->name, field, (size_t)(equals - field)))
            offer_choices(equals + 1, (*at)->values);
}

static void complete_stage_name(const char *word)
{
    begin("words", word, word);
    const sgm_stage_info *stage = NULL;
    for (int i = 0; (stage = sgm_stage_describe(i)) != NULL; i++)
        offer(word, phrase_of("%s%s", stage->name, needs_arguments(stage) ? ":" : "").text,
              stage->help);
}

/* The stage whose name is before the word's colon; NULL if there is none. */
static const sgm_stage_info *find_stage(const char *word)
{
    const size_t length = strcspn(word, ":");
    for (int i = 0; word[length] && sgm_stage_describe(i); i++)
        if (is_named(sgm_stage_describe(i)->name, word, length))
            return sgm_stage_describe(i);
    return NULL;
}

static void complete_stage(const char *word)
{
    const sgm_stage_info *stage = find_stage(word);
    if (!stage) {
        complete_stage_name(word);
        return;
    }
    const char *comma = strrchr(word, ',');
    const char *field = (comma ? comma : strchr(word, ':')) + 1;
    if (*field == '@') {
        begin("files", word, field + 1);
    } else if (!comma && needs_arguments(stage)) {
        begin("words", word, field);
        offer_choices(field, stage->arguments);
    } else {
        complete_stage_option(stage, word, field);
    }
}

static void complete_operand(const context *so_far, const char *word)
{
    const command *chosen = so_far->chosen;
    const bool is_needed = so_far->operands < chosen->operands;
    const bool takes_files = starts_with(chosen->usage, "IN") || starts_with(chosen->usage, "OUT");
    if (chosen->takes_stages && !is_needed) {
        complete_stage(word);
    } else if (takes_files && (is_needed || chosen->takes_more)) {
        begin("files", word, word);
    } else {
        begin("words", word, word);
        if (is_needed)
            offer_choices(word, chosen->usage);
    }
}

static void read_word(context *so_far, const char *word)
{
    if (so_far->waiting) {
        so_far->waiting = NULL;
    } else if (!so_far->options_ended && word[0] == '-' && word[1]) {
        so_far->options_ended = strcmp(word, "--") == 0;
        so_far->waiting = strchr(word, '=') ? NULL : find_valued(so_far->chosen, word);
    } else if (so_far->names_command) {
        so_far->operands++;
    } else if (strcmp(word, "help") == 0) {
        so_far->says_help = true;
    } else {
        so_far->names_command = true;
        so_far->chosen = so_far->says_help ? NULL : find_command(word);
    }
}

void print_completions(const char *const *words, int count)
{
    context so_far = {0};
    for (int i = 0; i < count - 1; i++)
        read_word(&so_far, words[i]);
    const char *word = words[count - 1];
    if (so_far.waiting) {
        complete_value(so_far.waiting, word, word);
    } else if (!so_far.options_ended && *word == '-') {
        complete_option(so_far.chosen, word);
    } else if (so_far.chosen) {
        complete_operand(&so_far, word);
    } else {
        begin("words", word, word);
        for (int i = 0; !so_far.names_command && commands[i]; i++)
            offer(word, commands[i]->name, commands[i]->summary);
    }
}
