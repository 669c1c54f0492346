/* The reference stage, which finds the operation's groups and positions in the signal. */
#include "ops/reference/reference.h"
#include "base/memory.h"
#include "pipeline/parser.h"

#include <ctype.h>
#include <string.h>

#define MOST_NUMBER_LENGTH 63

static const sgm_stage_option exclude_option = {
    "exclude", "LIST", NULL, "channels that enter no reference, by position, as in 1+10-12"};
static const sgm_stage_option by_option = {"by", "all|shank", "all",
                                           "the channels that a reference is taken from"};
static const sgm_stage_option ring_option = {
    "ring", "INNER-OUTER", NULL,
    "take each channel's reference from those over INNER and at most OUTER micrometres away"};

/* What the options point to. */
typedef struct channel_lists {
    int64_t *groups;
    bool *excluded;
    double *positions;
} channel_lists;

/* A planar complex row is a real one of twice the length, whose instants are the parts in turn. */
static sgm_view as_real(const sgm_view *view)
{
    const int64_t parts = sgm_part_count(view->type);
    sgm_view real = *view;
    real.type = sgm_real_type(view->type);
    real.samples *= parts;
    real.row_stride *= parts;
    real.offset *= parts;
    return real;
}

static sgm_status prepare(sgm_stage *stage, const sgm_setting *setting)
{
    const sgm_signal *signal = stage->output;
    const sgm_array chunk = sgm_planar(NULL, sgm_real_type(signal->type), signal->channel_count,
                                       setting->chunk.size[1] * sgm_part_count(signal->type));
    const sgm_reference *own = stage->parameters;
    const size_t size = sizeof *own + (size_t)own->words * sizeof *own->table;
    sgm_reference *copy = sgm_allocate(1, size);
    if (!copy)
        return SGM_ERROR_MEMORY;
    memcpy(copy, own, size);
    sgm_problem problem = sgm_reference_problem(&chunk, copy);
    return sgm_stage_make_plan(stage, setting, &problem);
}

static sgm_status run(const sgm_stage *stage, const sgm_step *step)
{
    sgm_step real = *step;
    real.input = as_real(&step->input);
    real.output = as_real(&step->output);
    return sgm_stage_run_plan(stage, &real);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The unit that most signal channels have; of several such, the first in the alphabet. */
static sgm_status find_main_unit(const sgm_signal *signal, const char **unit)
{
    const char **units = (const char **)sgm_allocate(signal->channel_count, sizeof *units);
    if (!units)
        return SGM_ERROR_MEMORY;
    int64_t count = 0;
    for (int64_t c = 0; c < signal->channel_count; c++)
        if (signal->channels[c].kind == SGM_CHANNEL_SIGNAL)
            units[count++] = signal->channels[c].unit;
    qsort((void *)units, (size_t)count, sizeof *units, compare_texts);
    for (int64_t i = 0, most = 0; i < count; i++) {
        if (strcmp(units[i], units[i - most]) == 0) {
            *unit = units[i];
            most++;
        }
    }
    free((void *)units);
    if (count == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "it has only auxiliary and digital channels, which "
                                            "enter no reference; leave the stage out");
    return SGM_OK;
}

static sgm_status find_groups(const sgm_signal *signal, bool by_shank, int64_t *groups)
{
    const char *unit = "";
    SGM_TRY(find_main_unit(signal, &unit));
    for (int64_t c = 0; c < signal->channel_count; c++) {
        const sgm_channel *channel = &signal->channels[c];
        if (by_shank && channel->shank < 0)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "channel %" PRId64 " is on shank %" PRId64 "; shanks count from 0", c,
                            channel->shank);
        groups[c] = by_shank ? channel->shank : 0;
        if (channel->kind != SGM_CHANNEL_SIGNAL || strcmp(channel->unit, unit) != 0)
            groups[c] = SGM_NO_GROUP;
    }
    return SGM_OK;
}

static bool read_position(const char **text, int64_t *position)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    *position = strtoll(*text, &end, 10);
    *text = end;
    return true;
}

/* Reads "7" or "10-12", and stops at the '+' or the end that follows it. */
static bool read_range(const char **text, int64_t *first, int64_t *last)
{
    if (!read_position(text, first))
        return false;
    *last = *first;
    if (**text == '-') {
        ++*text;
        if (!read_position(text, last))
            return false;
    }
    return *first <= *last && (**text == '+' || **text == '\0');
}

static sgm_status read_excluded(const char *list, int64_t channels, bool *excluded)
{
    for (const char *next = list; next; next = *next ? next + 1 : NULL) {
        int64_t first = 0;
        int64_t last = 0;
        if (!read_range(&next, &first, &last))
            return sgm_fail(SGM_ERROR_SYNTAX, "exclude is '%.40s'; write it like 1+10-12", list);
        if (last >= channels)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "exclude has channel %" PRId64 "; the channels are 0 to %" PRId64, last,
                            channels - 1);
        memset(excluded + first, true, (size_t)(last - first + 1));
    }
    return SGM_OK;
}

static sgm_status read_ring(const char *text, sgm_reference_options *options)
{
    char inner[MOST_NUMBER_LENGTH + 1] = "";
    const size_t length = strcspn(text, "-");
    memcpy(inner, text, length <= MOST_NUMBER_LENGTH ? length : 0);
    if (!text[length] || sgm_parse_number(inner, &options->inner) != SGM_OK ||
        sgm_parse_number(text + length + 1, &options->outer) != SGM_OK)
        return sgm_fail(SGM_ERROR_SYNTAX, "ring is '%.40s'; write two radii, like 30-100", text);
    return SGM_OK;
}

static sgm_status find_positions(const sgm_signal *signal, const channel_lists *lists)
{
    for (int64_t c = 0; c < signal->channel_count; c++) {
        const sgm_channel *channel = &signal->channels[c];
        if (lists->groups[c] != SGM_NO_GROUP && !channel->has_position)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "a ring needs positions, and channel %" PRId64
                            " (%.40s) has none; leave out the ring or the channel",
                            c, channel->name);
        memcpy(lists->positions + 3 * c, channel->position, sizeof channel->position);
    }
    return SGM_OK;
}

static sgm_status make_reference(const sgm_signal *signal, const sgm_arguments *arguments,
                                 const channel_lists *lists, sgm_reference **reference)
{
    if (!lists->groups || !lists->excluded || !lists->positions)
        return SGM_ERROR_MEMORY;
    sgm_reference_options options = SGM_REFERENCE_DEFAULTS;
    options.statistic = (sgm_reference_statistic)arguments->numbers[0];
    options.groups = lists->groups;
    options.excluded = lists->excluded;
    int by_shank = 0;
    SGM_TRY(sgm_option_choice(arguments, &by_option, &by_shank));
    SGM_TRY(find_groups(signal, by_shank, lists->groups));
    SGM_TRY(read_excluded(sgm_option_text(arguments, &exclude_option), signal->channel_count,
                          lists->excluded));
    const char *ring = sgm_option_text(arguments, &ring_option);
    if (ring) {
        SGM_TRY(read_ring(ring, &options));
        SGM_TRY(find_positions(signal, lists));
        options.positions = lists->positions;
    }
    return sgm_reference_create(&options, signal->channel_count, reference);
}

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    static const sgm_stage_methods methods = {
        .prepare = prepare, .run = run, .takes_complex = true};
    const int64_t channels = stage->output->channel_count;
    const channel_lists lists = {
        .groups = sgm_allocate(channels, sizeof *lists.groups),
        .excluded = sgm_allocate(channels, sizeof *lists.excluded),
        .positions = sgm_allocate(3 * channels, sizeof *lists.positions),
    };
    sgm_reference *reference = NULL;
    const sgm_status status = make_reference(stage->output, arguments, &lists, &reference);
    free(lists.groups);
    free(lists.excluded);
    free(lists.positions);
    SGM_TRY(status);
    stage->methods = &methods;
    stage->parameters = reference;
    stage->operations = sgm_reference_operations(reference, channels);
    return SGM_OK;
}

static const sgm_stage_option *const options[] = {&exclude_option, &by_option, &ring_option, NULL};

/* The words are in the order of sgm_reference_statistic. */
const sgm_stage_class sgm_reference_stage = {
    {"reference", "mean|median", "subtract the channels' mean or median at each instant", options},
    1,
    1,
    0,
    configure};
