#include "shell/options.h"

#include "shell/text.h"
#include "sigmill/recording.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static outcome set_choice(const command_option *option, const char *text, const char **field)
{
    if (strchr(text, '|') ||
        !strstr(phrase_of("|%s|", option->value).text, phrase_of("|%s|", text).text))
        return misuse("--%s is '%s'; it must be %s", option->name, text, option->value);
    *field = text;
    return DONE;
}

static outcome set_integer(const command_option *option, const char *text, int64_t *field)
{
    double number = 0;
    const bool parsed = sgm_parse_number(text, &number) == SGM_OK;
    /* A suffix multiplies, so "1.001k" misses 1001 by a rounding error. */
    const double whole = round(number);
    if (!parsed || fabs(number - whole) > 1e-15 * fabs(whole) || whole < (double)option->least ||
        whole > (double)option->most) {
        const phrase bound =
            option->most == MAX_INTEGER ? phrase_of("2^53") : phrase_of("%" PRId64, option->most);
        return misuse("--%s is '%s'; it must be a whole number from %" PRId64 " to %s",
                      option->name, text, option->least, bound.text);
    }
    *field = (int64_t)whole;
    return DONE;
}

static outcome set_number(const command_option *option, const char *text, double *field)
{
    const bool positive = option->kind == OPTION_POSITIVE;
    if (sgm_parse_number(text, field) != SGM_OK || *field < 0 || (positive && *field == 0))
        return misuse("--%s is '%s'; it must be a number %s, written like 0.5, 1e-3 or 48k",
                      option->name, text, positive ? "above 0" : "of 0 or more");
    return DONE;
}

static outcome set_range(const command_option *option, const char *text, double *ends)
{
    const char *comma = strchr(text, ',');
    if (!comma ||
        sgm_parse_number(phrase_of("%.*s", (int)(comma - text), text).text, &ends[0]) != SGM_OK ||
        sgm_parse_number(comma + 1, &ends[1]) != SGM_OK || !isnormal(ends[1] - ends[0]) ||
        ends[0] > ends[1])
        return misuse("--%s is '%s'; it must be two numbers, the lower first, as in -20,40",
                      option->name, text);
    return DONE;
}

static outcome set_file_type(const command_option *option, const char *text, file_type *field)
{
    *field = (file_type){.datatype = sgm_is_datatype(text) ? text : NULL};
    if (!field->datatype && sgm_type_parse(text, &field->type) != SGM_OK)
        return misuse("--%s: %s; or for IQ cu8, cs8, cs16, cf32 or another of SigMF's datatypes",
                      option->name, sgm_last_error());
    return DONE;
}

outcome set_option(const command_option *option, const char *text, settings *asked)
{
    void *field = (char *)asked + option->field;
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)field = true;
        break;
    case OPTION_TEXT:
        *(const char **)field = text;
        break;
    case OPTION_CHOICE:
        return set_choice(option, text, field);
    case OPTION_INTEGER:
        return set_integer(option, text, field);
    case OPTION_NUMBER:
    case OPTION_POSITIVE:
        return set_number(option, text, field);
    case OPTION_RANGE:
        return set_range(option, text, field);
    case OPTION_STORED:
        return set_file_type(option, text, field);
    case OPTION_TYPE:
        return check_about(phrase_of("--%s", option->name).text, sgm_type_parse(text, field));
    }
    return DONE;
}
