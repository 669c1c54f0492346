#include "pipeline/health.h"

#include "base/memory.h"
#include "ops/reference/reference.h"
#include "pipeline/channels.h"
#include "pipeline/flow.h"
#include "sigmill/statistics.h"

/* The samples of all channels that are gathered at most. */
#define MOST_GATHERED ((int64_t)1 << 24)

/* Fewer samples than the first give no level to speak of. A last stretch with fewer than the second
 * would only add noise to the others' levels. */
#define LEAST_SAMPLES 16
#define LEAST_LAST_STRETCH 1000

/* With fewer channels, nothing tells which of them is the odd one. */
#define LEAST_COMPARED 3

static sgm_status open_inspector(sgm_inspector *own, sgm_device *device, const sgm_view *chunk)
{
    const sgm_view shape = {
        .type = chunk->type,
        .width = 1,
        .rows = chunk->rows,
        .samples = sgm_min(SGM_FIT_SAMPLES, MOST_GATHERED / chunk->rows),
    };
    own->results = sgm_allocate(shape.rows * SGM_MOMENT_FIELDS, sizeof(double));
    own->levels = sgm_allocate(shape.rows * SGM_FIT_STRETCHES, sizeof *own->levels);
    own->has_gaps = sgm_allocate(shape.rows, sizeof *own->has_gaps);
    if (!own->results || !own->levels || !own->has_gaps)
        return SGM_ERROR_MEMORY;
    SGM_TRY(sgm_buffer_take(device, sgm_view_bytes(&shape), &own->buffer));
    own->stretch = sgm_buffer_view(own->buffer, &shape, SGM_PLANAR);
    const sgm_array array = sgm_view_array(&own->stretch);
    sgm_quantile_options options = SGM_QUANTILE_DEFAULTS;
    options.kind = SGM_MAD;
    SGM_TRY(sgm_quantile_plan(device, &array, &options, &own->deviations));
    return sgm_moments_plan(device, &array, NULL, &own->moments);
}

static sgm_array gathered(const sgm_inspector *own, sgm_range instants)
{
    const sgm_view part = sgm_view_part(&own->stretch, (sgm_range){0, own->stretch.rows}, instants);
    return sgm_view_array(&part);
}

static double result_at(const sgm_inspector *own, int64_t index)
{
    return own->stretch.type == SGM_F32 ? ((const float *)own->results)[index]
                                        : ((const double *)own->results)[index];
}

static sgm_status measure_stretch(sgm_inspector *own)
{
    const int64_t channels = own->stretch.rows;
    const int64_t count = sgm_min(own->filled, own->stretch.samples);
    const bool gives_level = own->stretches == 0 || own->filled >= LEAST_LAST_STRETCH;
    const sgm_array samples = gathered(own, (sgm_range){0, count});
    own->filled = 0;
    sgm_array results = sgm_planar(own->results, samples.type, channels, SGM_MOMENT_FIELDS);
    SGM_TRY(sgm_run(own->moments, &samples, &results));
    for (int64_t c = 0; c < channels; c++)
        own->has_gaps[c] |=
            result_at(own, c * SGM_MOMENT_FIELDS + SGM_MOMENT_COUNT) < (double)count;
    if (!gives_level || own->stretches == SGM_FIT_STRETCHES)
        return SGM_OK;
    results = sgm_planar(own->results, samples.type, channels, 1);
    SGM_TRY(sgm_run(own->deviations, &samples, &results));
    for (int64_t c = 0; c < channels; c++)
        own->levels[c * SGM_FIT_STRETCHES + own->stretches] = result_at(own, c) / SGM_NOISE_DIVISOR;
    own->stretches++;
    return SGM_OK;
}

sgm_status sgm_inspector_add(sgm_inspector *own, sgm_queue *queue, const sgm_view *chunk)
{
    if (!own->moments)
        SGM_TRY(open_inspector(own, queue->device, chunk));
    for (int64_t first = 0; first < chunk->samples;) {
        const int64_t count = sgm_min(chunk->samples - first, SGM_FIT_SAMPLES - own->filled);
        const int64_t kept = sgm_min(count, own->stretch.samples - own->filled);
        if (kept > 0) {
            const sgm_view part =
                sgm_view_part(chunk, (sgm_range){0, chunk->rows}, (sgm_range){first, first + kept});
            const sgm_array from = sgm_view_array(&part);
            const sgm_array to = gathered(own, (sgm_range){own->filled, own->filled + kept});
            /* The stretch is measured on another queue, and the last after this one is gone. */
            SGM_TRY(sgm_queue_finish(queue, sgm_copy(queue->device, queue, &from, &to)));
        }
        first += count;
        own->seen += count;
        own->filled += count;
        if (own->filled == SGM_FIT_SAMPLES)
            SGM_TRY(measure_stretch(own));
    }
    return SGM_OK;
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of those that are not NaN, which it gathers at the start. */
static double median_of(double *values, int64_t count)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            values[kept++] = values[i];
    qsort(values, (size_t)kept, sizeof *values, compare_numbers);
    return kept > 0 ? values[(kept - 1) / 2] / 2 + values[kept / 2] / 2 : NAN;
}

static sgm_channel_state state_of(double level, double ratio, const sgm_health_options *limits)
{
    if (level == 0 || ratio < limits->dead_below)
        return SGM_CHANNEL_DEAD;
    return ratio > limits->noisy_above ? SGM_CHANNEL_NOISY : SGM_CHANNEL_GOOD;
}

/* Each channel's level takes the place of the stretches' own, and a copy is sorted behind them. */
static void compare_levels(sgm_inspector *own, const bool *is_main,
                           const sgm_health_options *limits, const sgm_channel_health *health)
{
    const int64_t channels = own->stretch.rows;
    double *levels = own->levels;
    for (int64_t c = 0; c < channels; c++)
        levels[c] = median_of(levels + c * SGM_FIT_STRETCHES, own->stretches);
    int64_t live = 0;
    for (int64_t c = 0; c < channels; c++)
        if (is_main[c] && levels[c] > 0)
            levels[channels + live++] = levels[c];
    const double typical = median_of(levels + channels, live);
    for (int64_t c = 0; c < channels; c++) {
        const double ratio = is_main[c] ? levels[c] / typical : NAN;
        if (health->levels)
            health->levels[c] = levels[c];
        if (health->ratios)
            health->ratios[c] = ratio;
        if (health->states)
            health->states[c] =
                !is_main[c] ? SGM_CHANNEL_SKIPPED
                : own->has_gaps[c]
                    ? SGM_CHANNEL_NON_FINITE
                    : state_of(levels[c], live >= LEAST_COMPARED ? ratio : 1, limits);
    }
}

sgm_status sgm_read_health_options(const sgm_health_options *given, sgm_health_options *options)
{
    *options = (sgm_health_options)SGM_HEALTH_DEFAULTS;
    SGM_TRY(sgm_read_options(options, sizeof *options, given));
    if (!(options->dead_below >= 0 && options->dead_below < 1 && options->noisy_above > 1))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "dead_below is %g and noisy_above %g; "
                        "both are ratios to the usual level, so the first "
                        "must be from 0 to under 1, and the second over 1",
                        options->dead_below, options->noisy_above);
    return SGM_OK;
}

sgm_status sgm_inspector_judge(sgm_inspector *own, const sgm_signal *signal,
                               const sgm_health_options *options, const sgm_channel_health *health)
{
    sgm_health_options limits;
    SGM_TRY(sgm_read_health_options(options, &limits));
    sgm_channel_health wanted = SGM_CHANNEL_HEALTH_DEFAULTS;
    SGM_TRY(sgm_read_options(&wanted, sizeof wanted, health));
    if (own->seen < LEAST_SAMPLES)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "there are %" PRId64
                        " samples, and judging channels takes %d; give a longer part",
                        own->seen, LEAST_SAMPLES);
    if (own->filled > 0)
        SGM_TRY(measure_stretch(own));
    bool *is_main = sgm_allocate(signal->channel_count, sizeof *is_main);
    const sgm_status status = is_main ? sgm_find_main_channels(signal, is_main) : SGM_ERROR_MEMORY;
    if (status == SGM_OK)
        compare_levels(own, is_main, &limits, &wanted);
    free(is_main);
    return status;
}

void sgm_inspector_release(sgm_inspector *own)
{
    sgm_buffer_return(own->buffer);
    sgm_plan_free(own->deviations);
    sgm_plan_free(own->moments);
    free(own->results);
    free(own->levels);
    free(own->has_gaps);
    *own = (sgm_inspector){0};
}

static sgm_status inspect_view(sgm_inspector *own, sgm_device *device, const sgm_view *view)
{
    const double bytes =
        (double)sgm_view_bytes(view) *
        fmin(1, (double)SGM_FIT_STRETCHES * SGM_FIT_SAMPLES / (double)view->samples);
    const sgm_cost cost = {
        .bytes = bytes, .transfer_bytes = bytes, .float64 = view->type == SGM_F64};
    if (!device->backend && view->buffer)
        device = view->buffer->device;
    SGM_TRY(sgm_device_resolve(device, &cost, &device));
    sgm_queue *queue = NULL;
    SGM_TRY(sgm_queue_take(device, &queue));
    sgm_status status = SGM_OK;
    for (int i = 0; status == SGM_OK && i < SGM_FIT_STRETCHES; i++) {
        const sgm_view stretch = sgm_view_part(view, (sgm_range){0, view->rows},
                                               sgm_fit_stretch((sgm_range){0, view->samples}, i));
        status = sgm_inspector_add(own, queue, &stretch);
    }
    sgm_queue_return(queue);
    return status;
}

sgm_status sgm_judge_channels(sgm_device *device, const sgm_array *samples,
                              const sgm_signal *signal, const sgm_health_options *options,
                              const sgm_channel_health *health)
{
    SGM_REQUIRE(device);
    SGM_REQUIRE(health);
    SGM_TRY(sgm_check_across_channels(samples, "judging channels"));
    sgm_view view;
    SGM_TRY(sgm_block_view(samples, "the input", SGM_NO_TYPE,
                           signal ? signal->channel_count : samples->size[0], &view));
    sgm_signal *plain = NULL;
    if (!signal)
        SGM_TRY(sgm_signal_create(view.type, view.rows, view.samples, 0, &plain));
    sgm_inspector own = {0};
    sgm_status status = inspect_view(&own, device, &view);
    if (status == SGM_OK)
        status = sgm_inspector_judge(&own, signal ? signal : plain, options, health);
    sgm_inspector_release(&own);
    sgm_signal_free(plain);
    return status;
}
