#include "pipeline/parser.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void append_name(char *list, size_t size, const char *name)
{
    const size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used ? ", " : "", name);
}

static sgm_status find_class(const sgm_stage_class *const *classes, const char *name,
                             const sgm_stage_class **found)
{
    char known[512] = "";
    for (; *classes; classes++) {
        *found = *classes;
        if (strcmp(name, (*found)->info.name) == 0)
            return SGM_OK;
        append_name(known, sizeof known, (*found)->info.name);
    }
    return sgm_fail(SGM_ERROR_SYNTAX, "there is no such stage; the stages are %s", known);
}

static sgm_status take_option(sgm_arguments *arguments, const char *key, const char *value)
{
    const sgm_stage_info *info = &arguments->class->info;
    char known[256] = "";
    for (int i = 0; info->options[i]; i++) {
        append_name(known, sizeof known, info->options[i]->name);
        if (strcmp(key, info->options[i]->name) != 0)
            continue;
        if (arguments->values[i])
            return sgm_fail(SGM_ERROR_SYNTAX, "%s is given twice; give it once", key);
        arguments->values[i] = value;
        return SGM_OK;
    }
    return sgm_fail(SGM_ERROR_SYNTAX, "%s has no option '%.40s'; it has %s", info->name, key,
                    known[0] ? known : "none");
}

static bool takes_a_word(const sgm_stage_class *class)
{
    return strchr(class->info.arguments, '|');
}

static sgm_status wrong_count(const sgm_stage_class *class, int64_t count)
{
    if (takes_a_word(class))
        return sgm_fail(SGM_ERROR_SYNTAX, "it takes one word; write %s:%s", class->info.name,
                        class->info.arguments);
    const bool past_limit =
        count > class->most_numbers && class->least_numbers < class->most_numbers;
    if (past_limit)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "it has more than the %" PRId64 " numbers that are allowed",
                        class->most_numbers);
    return sgm_fail(SGM_ERROR_SYNTAX, "it has too %s numbers; write %s%s%s",
                    count < class->least_numbers ? "few" : "many", class->info.name,
                    class->most_numbers > 0 ? ":" : "", class->info.arguments);
}

/* A stage whose usage is a choice of words gets the word's place as its number. */
static sgm_status take_word(sgm_arguments *arguments, const char *field)
{
    const char *choices = arguments->class->info.arguments;
    const int index = sgm_choice_index(choices, field);
    if (index < 0)
        return sgm_fail(SGM_ERROR_SYNTAX, "'%.40s' is not one of %s", field, choices);
    arguments->numbers[arguments->count++] = index;
    return SGM_OK;
}

static sgm_status take_field(sgm_arguments *arguments, char *field)
{
    char *equals = strchr(field, '=');
    if (equals) {
        *equals = '\0';
        return take_option(arguments, field, equals + 1);
    }
    if (arguments->count == arguments->class->most_numbers)
        return wrong_count(arguments->class, arguments->count + 1);
    if (takes_a_word(arguments->class))
        return take_word(arguments, field);
    return sgm_parse_number(field, &arguments->numbers[arguments->count++]);
}

sgm_status sgm_parse_stage(const sgm_stage_class *const *classes, char *text,
                           sgm_arguments *arguments)
{
    *arguments = (sgm_arguments){0};
    SGM_TRY(find_class(classes, strsep(&text, ":"), &arguments->class));
    int64_t fields = 1;
    for (const char *c = text; c && *c; c++)
        fields += *c == ',';
    if (fields > arguments->class->most_numbers + SGM_MAX_STAGE_OPTIONS)
        return wrong_count(arguments->class, fields);
    arguments->numbers = sgm_allocate(fields, sizeof(double));
    if (!arguments->numbers)
        return SGM_ERROR_MEMORY;
    while (text)
        SGM_TRY(take_field(arguments, strsep(&text, ",")));
    if (arguments->count < arguments->class->least_numbers)
        return wrong_count(arguments->class, arguments->count);
    return SGM_OK;
}

const char *sgm_option_text(const sgm_arguments *arguments, const sgm_stage_option *option)
{
    const sgm_stage_option *const *options = arguments->class->info.options;
    for (int i = 0; options[i]; i++)
        if (options[i] == option && arguments->values[i])
            return arguments->values[i];
    return option->fallback;
}

bool sgm_option_is_given(const sgm_arguments *arguments, const sgm_stage_option *option)
{
    return sgm_option_text(arguments, option) != option->fallback;
}

sgm_status sgm_option_forbid(const sgm_arguments *arguments, const sgm_stage_option *option,
                             const char *purpose)
{
    if (sgm_option_is_given(arguments, option))
        return sgm_fail(SGM_ERROR_SYNTAX, "%s is only for %s; leave it out", option->name, purpose);
    return SGM_OK;
}

sgm_status sgm_option_number(const sgm_arguments *arguments, const sgm_stage_option *option,
                             double *value)
{
    const char *text = sgm_option_text(arguments, option);
    if (!text)
        return sgm_fail(SGM_ERROR_SYNTAX, "it needs %s=%s (%s)", option->name, option->values,
                        option->help);
    if (sgm_parse_number(text, value) != SGM_OK)
        return sgm_fail(SGM_ERROR_SYNTAX, "%s: %s", option->name, sgm_last_error());
    return SGM_OK;
}

sgm_status sgm_option_whole(const sgm_arguments *arguments, const sgm_stage_option *option,
                            int64_t least, int64_t most, int64_t *value)
{
    double number = 0;
    SGM_TRY(sgm_option_number(arguments, option, &number));
    if (number < (double)least || number > (double)most || number != floor(number))
        return sgm_fail(number > (double)most ? SGM_ERROR_LIMIT : SGM_ERROR_ARGUMENT,
                        "%s is %.40s; it must be a whole number from %" PRId64 " to %" PRId64,
                        option->name, sgm_option_text(arguments, option), least, most);
    *value = (int64_t)number;
    return SGM_OK;
}

sgm_status sgm_option_count(const sgm_arguments *arguments, const sgm_stage_option *option,
                            int64_t most, int64_t *value)
{
    return sgm_option_whole(arguments, option, 1, most, value);
}

sgm_status sgm_option_choice(const sgm_arguments *arguments, const sgm_stage_option *option,
                             int *index)
{
    const char *text = sgm_option_text(arguments, option);
    *index = sgm_choice_index(option->values, text);
    if (*index < 0)
        return sgm_fail(SGM_ERROR_SYNTAX, "%s is '%.40s'; it must be one of %s", option->name, text,
                        option->values);
    return SGM_OK;
}
