/* The options of peaks and of crossings, and their plans. */
#include "ops/peaks/search.h"

#include "base/memory.h"

#include <string.h>

static sgm_status check_bounds(const char *name, sgm_bounds bounds)
{
    if (!(bounds.least <= bounds.most))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s is from %g to %g; give the lesser first, and an infinity for no bound",
                        name, bounds.least, bounds.most);
    return SGM_OK;
}

static sgm_status check_whole(const char *name, int64_t value, int64_t least, int64_t most)
{
    if (value < least || value > most)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s is %" PRId64 "; it must be %" PRId64 " to %" PRId64,
                        name, value, least, most);
    return SGM_OK;
}

static sgm_status check_exclusion(const sgm_peak_options *options)
{
    SGM_TRY(check_whole("exclusion", options->exclusion, -1, SGM_MAX_EVENT_POSITION));
    SGM_TRY(check_whole("neighbours", options->neighbours, 0, SGM_MAX_EVENT_POSITION));
    if (!(options->radius >= 0))
        return sgm_fail(SGM_ERROR_ARGUMENT, "radius is %g; it must be 0 or more", options->radius);
    if (options->radius > 0 && options->neighbours > 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "radius and neighbours are both set; leave one at 0");
    if ((options->radius > 0 || options->neighbours > 0) && options->exclusion < 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "nearby channels are set, but exclusion is -1; give it in samples");
    if (options->radius > 0 && !options->positions)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "a radius needs the channels' positions; give them, or use neighbours");
    return SGM_OK;
}

static sgm_status check_peak_options(const sgm_peak_options *options)
{
    SGM_TRY(check_whole("polarity", options->polarity, 0, SGM_POLARITY_BOTH));
    SGM_TRY(check_whole("fields", options->fields, 2, SGM_PEAK_FIELDS));
    SGM_TRY(check_bounds("plateau_size", options->plateau_size));
    SGM_TRY(check_bounds("height", options->height));
    SGM_TRY(check_bounds("threshold", options->threshold));
    SGM_TRY(check_bounds("prominence", options->prominence));
    SGM_TRY(check_bounds("width", options->width));
    SGM_TRY(check_whole("distance", options->distance, 1, SGM_MAX_EVENT_POSITION));
    if (options->wlen != 0)
        SGM_TRY(check_whole("wlen", options->wlen, 2, SGM_MAX_EVENT_POSITION));
    if (!(options->rel_height >= 0) || isinf(options->rel_height))
        return sgm_fail(SGM_ERROR_ARGUMENT, "rel_height is %g; it must be finite, and 0 or more",
                        options->rel_height);
    return check_exclusion(options);
}

static sgm_status check_input(const sgm_array *input)
{
    SGM_TRY(sgm_check_shape(input, "the input"));
    if (input->type != SGM_F32 && input->type != SGM_F64)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input is %s; events are found in float32 or float64, so convert it "
                        "first",
                        sgm_type_name(input->type));
    return SGM_OK;
}

/* A row has all the fields that are found together with one that is needed. */
static int64_t row_width(const sgm_peak_options *options)
{
    if (options->fields > SGM_PEAK_WIDTH || sgm_is_bounded(options->width))
        return SGM_PEAK_FIELDS;
    if (options->fields > SGM_PEAK_PROMINENCE || sgm_is_bounded(options->prominence))
        return SGM_PEAK_WIDTH;
    if (options->fields > SGM_PEAK_PLATEAU_SIZE || sgm_is_bounded(options->plateau_size) ||
        sgm_is_bounded(options->threshold))
        return SGM_PEAK_PROMINENCE;
    return SGM_PEAK_PLATEAU_SIZE;
}

static void watch(sgm_search *search, int64_t channel, sgm_watch_kind kind, double low, double high)
{
    double *fields = search->watches + channel * SGM_WATCH_FIELDS;
    if (isnan(low) || isnan(high))
        return;
    fields[SGM_WATCH_KIND] = kind;
    fields[SGM_WATCH_LOW] = low;
    fields[SGM_WATCH_HIGH] = high;
}

static sgm_status keep_positions(sgm_search *search, const double *positions)
{
    for (int64_t i = 0; i < 3 * search->channels; i++)
        if (!isfinite(positions[i]))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "the position of channel %" PRId64 " holds %g; it must be finite",
                            i / 3, positions[i]);
    search->positions = sgm_allocate(3 * search->channels, sizeof *positions);
    if (!search->positions)
        return SGM_ERROR_MEMORY;
    memcpy(search->positions, positions, 3 * (size_t)search->channels * sizeof *positions);
    return SGM_OK;
}

static sgm_status watch_peaks(sgm_search *search, sgm_type type, const void *given)
{
    const sgm_peak_options *options = given;
    search->options = *options;
    search->options.candidate = NULL;
    search->options.heights = NULL;
    search->options.positions = NULL;
    search->width = row_width(options);
    for (int64_t channel = 0; channel < search->channels; channel++) {
        const sgm_bounds height = options->heights ? options->heights[channel] : options->height;
        if (height.least > height.most)
            return check_bounds("one of the heights", height);
        watch(search, channel, (sgm_watch_kind)(SGM_WATCH_PEAKS + options->polarity),
              sgm_rounded_up(height.least, type), sgm_rounded_down(height.most, type));
    }
    return options->radius > 0 ? keep_positions(search, options->positions) : SGM_OK;
}

static sgm_status watch_crossings(sgm_search *search, sgm_type type, const void *given)
{
    const sgm_crossing_options *options = given;
    search->options = (sgm_peak_options)SGM_PEAK_DEFAULTS;
    search->options.polarity = options->polarity;
    search->options.fields = options->fields;
    search->width = SGM_CROSSING_FIELDS;
    search->bits = sgm_allocate(search->channels, sizeof *search->bits);
    if (!search->bits)
        return SGM_ERROR_MEMORY;
    for (int64_t channel = 0; channel < search->channels; channel++) {
        const sgm_trigger trigger =
            options->triggers ? options->triggers[channel] : options->trigger;
        search->bits[channel] = trigger.bits;
        if (trigger.bits)
            watch(search, channel, SGM_WATCH_CHANGES, 0, 0);
        else if (trigger.low > trigger.high)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "a trigger's low is %g and its high %g; the low must not be above",
                            trigger.low, trigger.high);
        else
            watch(search, channel, SGM_WATCH_LEVELS, sgm_rounded_up(trigger.low, type),
                  sgm_rounded_up(trigger.high, type));
    }
    return SGM_OK;
}

static sgm_status watch_nothing(sgm_search *search, sgm_type type, const void *given)
{
    (void)type;
    const sgm_peak_measure_options *options = given;
    search->options = (sgm_peak_options)SGM_PEAK_DEFAULTS;
    search->options.fields = options->fields;
    search->options.wlen = options->wlen;
    search->options.rel_height = options->rel_height;
    search->width = options->fields > SGM_PEAK_MEASURE_WIDTH ? SGM_PEAK_FIELDS : SGM_PEAK_WIDTH;
    search->given = options->has_bases ? SGM_GIVEN_BASES : SGM_GIVEN_SAMPLES;
    return check_peak_options(&search->options);
}

/* The tuner's table has room for about one event in so many samples. */
#define TYPICAL_SPACING 1024

/* `describe` fills the search from the options. */
static sgm_status describe_problem(const sgm_array *input,
                                   sgm_status (*describe)(sgm_search *, sgm_type, const void *),
                                   const void *options, sgm_problem *problem)
{
    SGM_TRY(check_input(input));
    sgm_search *search = sgm_allocate(1, sizeof *search);
    if (!search)
        return SGM_ERROR_MEMORY;
    search->channels = sgm_array_count(input, input->axes - 1);
    search->watches = sgm_allocate(search->channels, SGM_WATCH_FIELDS * sizeof(double));
    const sgm_status status =
        search->watches ? describe(search, input->type, options) : SGM_ERROR_MEMORY;
    if (status != SGM_OK) {
        sgm_search_operation.release(search);
        free(search);
        return status;
    }
    *problem = (sgm_problem){.operation = &sgm_search_operation, .parameters = search};
    sgm_problem_add(problem, input, false);
    sgm_problem_add_output(problem, SGM_F64, (int)search->options.fields,
                           sgm_divide_up(input->size[input->axes - 1], TYPICAL_SPACING),
                           SGM_PLANAR);
    sgm_problem_set_cost(problem, 0, input->type);
    return SGM_OK;
}

sgm_status sgm_peak_plan(sgm_device *device, const sgm_array *input,
                         const sgm_peak_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_peak_options chosen = SGM_PEAK_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(check_peak_options(&chosen));
    sgm_problem problem;
    SGM_TRY(describe_problem(input, watch_peaks, &chosen, &problem));
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}

sgm_status sgm_peak_measure_plan(sgm_device *device, const sgm_array *input,
                                 const sgm_peak_measure_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_peak_measure_options chosen = SGM_PEAK_MEASURE_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    const int64_t first_measured =
        chosen.has_bases ? SGM_PEAK_MEASURE_WIDTH : SGM_PEAK_MEASURE_PROMINENCE;
    SGM_TRY(check_whole("fields", chosen.fields, first_measured + 1, SGM_PEAK_MEASURE_FIELDS));
    sgm_problem problem;
    SGM_TRY(describe_problem(input, watch_nothing, &chosen, &problem));
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}

sgm_status sgm_crossing_plan(sgm_device *device, const sgm_array *input,
                             const sgm_crossing_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_crossing_options chosen = SGM_CROSSING_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(check_whole("polarity", chosen.polarity, 0, SGM_POLARITY_BOTH));
    SGM_TRY(check_whole("fields", chosen.fields, 2, SGM_CROSSING_FIELDS));
    sgm_problem problem;
    SGM_TRY(describe_problem(input, watch_crossings, &chosen, &problem));
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
