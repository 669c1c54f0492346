/* The reference stage, which finds the operation's groups and positions in the signal. */
#include "ops/reference/reference.h"
#include "base/memory.h"
#include "pipeline/health.h"
#include "pipeline/stages/matrix.h"

#include <string.h>

#define MOST_NUMBER_LENGTH 63

static const sgm_stage_option exclude_option = {
    "exclude", "LIST", NULL,
    "channels that enter no reference, by position, as in 1+10-12; bad finds them"};
static const sgm_stage_option by_option = {"by", "all|shank", "all",
                                           "the channels that a reference is taken from"};
static const sgm_stage_option ring_option = {
    "ring", "INNER-OUTER", NULL,
    "take each channel's reference from those over INNER and at most OUTER micrometres away"};

typedef struct referencing {
    sgm_reference_options options; /* which point to these: */
    int64_t *groups;
    bool *excluded;
    double *positions;
    sgm_reference *reference; /* until the plan takes it over */
    sgm_inspector inspector;  /* for exclude=bad */
} referencing;

static void release(void *parameters)
{
    referencing *own = parameters;
    free(own->groups);
    free(own->excluded);
    free(own->positions);
    free(own->reference);
    sgm_inspector_release(&own->inspector);
}

static sgm_status prepare(sgm_stage *stage, const sgm_setting *setting)
{
    const sgm_signal *signal = stage->output;
    const sgm_array chunk = sgm_planar(NULL, sgm_real_type(signal->type), signal->channel_count,
                                       setting->chunk.size[1] * sgm_part_count(signal->type));
    referencing *own = stage->parameters;
    sgm_problem problem = sgm_reference_problem(&chunk, own->reference);
    own->reference = NULL;
    return sgm_stage_make_plan(stage, setting, &problem);
}

static sgm_status learn(sgm_stage *stage, sgm_queue *queue, const sgm_view *chunk)
{
    return sgm_inspector_add(&((referencing *)stage->parameters)->inspector, queue, chunk);
}

static sgm_status blame_bad(sgm_status status)
{
    return status == SGM_OK ? SGM_OK
                            : sgm_fail(status, "reference with exclude=bad: %s", sgm_last_error());
}

static sgm_status conclude(sgm_stage *stage)
{
    referencing *own = stage->parameters;
    sgm_channel_health health = SGM_CHANNEL_HEALTH_DEFAULTS;
    health.states = sgm_allocate(stage->fit_columns, sizeof *health.states);
    if (!health.states)
        return SGM_ERROR_MEMORY;
    const sgm_status status = sgm_inspector_judge(&own->inspector, stage->output, NULL, &health);
    for (int64_t c = 0; c < stage->fit_columns; c++)
        stage->fit[c] = own->excluded[c] || health.states[c] >= SGM_CHANNEL_DEAD;
    free(health.states);
    sgm_inspector_release(&own->inspector);
    return blame_bad(status);
}

static sgm_status prepare_fitted(sgm_stage *stage, const sgm_setting *setting)
{
    referencing *own = stage->parameters;
    for (int64_t c = 0; c < stage->fit_columns; c++)
        own->excluded[c] |= stage->fit[c] != 0;
    free(own->reference);
    own->reference = NULL;
    SGM_TRY(blame_bad(sgm_reference_create(&own->options, stage->fit_columns, &own->reference)));
    return prepare(stage, setting);
}

/* It leaves `excluded` false. */
static sgm_status find_groups(const sgm_signal *signal, bool by_shank, referencing *own)
{
    bool *is_main = own->excluded;
    SGM_TRY(sgm_find_main_channels(signal, is_main));
    for (int64_t c = 0; c < signal->channel_count; c++) {
        const sgm_channel *channel = &signal->channels[c];
        if (by_shank && channel->shank < 0)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "channel %" PRId64 " is on shank %" PRId64 "; shanks count from 0", c,
                            channel->shank);
        own->groups[c] = !is_main[c] ? SGM_NO_GROUP : by_shank ? channel->shank : 0;
        is_main[c] = false;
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

static sgm_status find_positions(const sgm_signal *signal, referencing *own)
{
    for (int64_t c = 0; c < signal->channel_count; c++) {
        const sgm_channel *channel = &signal->channels[c];
        if (own->groups[c] != SGM_NO_GROUP && !channel->has_position)
            return sgm_fail(
                SGM_ERROR_ARGUMENT,
                "a ring needs positions, and channel %" PRId64
                " (%.40s) has none; put positions:@FILE before it, or leave out the ring",
                c, channel->name);
        memcpy(own->positions + 3 * c, channel->position, sizeof channel->position);
    }
    own->options.positions = own->positions;
    return SGM_OK;
}

static sgm_status read_options(const sgm_signal *signal, const sgm_arguments *arguments,
                               const char *list, referencing *own)
{
    const int64_t channels = signal->channel_count;
    own->options = (sgm_reference_options)SGM_REFERENCE_DEFAULTS;
    own->options.statistic = (sgm_reference_statistic)arguments->numbers[0];
    own->options.groups = own->groups = sgm_allocate(channels, sizeof *own->groups);
    own->options.excluded = own->excluded = sgm_allocate(channels, sizeof *own->excluded);
    own->positions = sgm_allocate(3 * channels, sizeof *own->positions);
    if (!own->groups || !own->excluded || !own->positions)
        return SGM_ERROR_MEMORY;
    int by_shank = 0;
    SGM_TRY(sgm_option_choice(arguments, &by_option, &by_shank));
    SGM_TRY(find_groups(signal, by_shank, own));
    SGM_TRY(sgm_read_excluded(list, channels, own->excluded));
    const char *ring = sgm_option_text(arguments, &ring_option);
    if (!ring)
        return SGM_OK;
    SGM_TRY(read_ring(ring, &own->options));
    return find_positions(signal, own);
}

/* Takes "bad" or "bad+" from the start of the list. */
static bool take_bad(const char **list)
{
    const char *text = *list;
    if (!text || strncmp(text, "bad", 3) != 0 || (text[3] && text[3] != '+'))
        return false;
    *list = text[3] ? text + 4 : NULL;
    return true;
}

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    static const sgm_stage_methods fixed = {
        .prepare = prepare, .run = sgm_stage_run_matrix, .release = release, .takes_complex = true};
    static const sgm_stage_methods fitted = {.learn = learn,
                                             .conclude = conclude,
                                             .prepare = prepare_fitted,
                                             .run = sgm_stage_run_matrix,
                                             .release = release};
    const char *list = sgm_option_text(arguments, &exclude_option);
    stage->methods = take_bad(&list) ? &fitted : &fixed;
    referencing *own = stage->parameters = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    const int64_t channels = stage->output->channel_count;
    stage->fit_rows = 1;
    stage->fit_columns = channels;
    SGM_TRY(read_options(stage->output, arguments, list, own));
    SGM_TRY(sgm_reference_create(&own->options, channels, &own->reference));
    stage->operations = sgm_reference_operations(own->reference, channels);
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
