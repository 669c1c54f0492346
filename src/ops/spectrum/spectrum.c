/* The options of spectra: checking them, and the segments, window and recipe that they mean. */
#include "ops/spectrum/spectrum.h"

#include "base/memory.h"
#include "ops/fft/fft.h"
#include "sigmill/design.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* A GPU's batch is this many of its staging pieces, so that a launch costs nothing beside it. */
#define GPU_BATCH_PIECES 16

static sgm_status check_choice(const char *name, unsigned value, unsigned last)
{
    if (value > last)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s is %d, which is not an sgm_%s", name, (int)value,
                        name);
    return SGM_OK;
}

static sgm_status check_sizes(const sgm_spectrum_options *options)
{
    const int64_t segment = options->segment;
    if (segment < 1 || segment > SGM_MAX_FFT_LENGTH)
        return sgm_fail(segment < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "the segment has %" PRId64 " samples; 1 to %d (2^28) are allowed", segment,
                        SGM_MAX_FFT_LENGTH);
    if (options->overlap < -1 || options->overlap >= segment)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the overlap is %" PRId64 " samples; with a segment of %" PRId64
                        " it must be 0 to %" PRId64 ", or -1 for half a segment",
                        options->overlap, segment, segment - 1);
    if (options->fft_length == 0)
        return SGM_OK;
    if (options->fft_length < segment)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "fft_length is %" PRId64 "; it must be at least the segment's %" PRId64
                        ", or 0 for just that",
                        options->fft_length, segment);
    return sgm_fft_check_length(options->fft_length);
}

sgm_status sgm_spectrum_read_options(const sgm_array *signal, const char *name,
                                     const sgm_spectrum_options *given,
                                     sgm_spectrum_options *chosen)
{
    SGM_TRY(sgm_read_options(chosen, sizeof *chosen, given));
    SGM_TRY(check_sizes(chosen));
    if (!(chosen->rate > 0 && chosen->rate <= DBL_MAX))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the rate is %g; it must be positive and finite",
                        chosen->rate);
    SGM_TRY(check_choice("detrend", chosen->detrend, SGM_DETREND_LINEAR));
    SGM_TRY(check_choice("scaling", chosen->scaling, SGM_SCALING_NONE));
    SGM_TRY(check_choice("average", chosen->average, SGM_AVERAGE_MEDIAN));
    SGM_TRY(check_choice("edge", chosen->edge, SGM_EDGE_ODD));
    SGM_TRY(sgm_check_shape(signal, name));
    if (sgm_type_is_integer(signal->type))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s is %s; spectra are of float32, float64, complex64 or complex128 "
                        "signals, so convert it",
                        name, sgm_type_name(signal->type));
    return SGM_OK;
}

sgm_status sgm_spectrum_check_length(int64_t segment, int64_t samples)
{
    if (samples < segment)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the segment's window of %" PRId64
                        " samples is longer than the signal, which has %" PRId64
                        "; use a shorter segment",
                        segment, samples);
    return SGM_OK;
}

static sgm_segments segments_of(sgm_type type, const sgm_spectrum_options *options)
{
    const int64_t size = options->segment;
    const int64_t length = options->fft_length > 0 ? options->fft_length : size;
    const bool one_sided = !options->two_sided && !sgm_type_is_complex(type);
    return (sgm_segments){
        .size = size,
        .hop = size - (options->overlap < 0 ? size / 2 : options->overlap),
        .margin = options->centred ? size / 2 : 0,
        .padded = options->padded,
        .edge = options->centred ? options->edge : SGM_EDGE_ZEROS,
        .fft_length = length,
        .bins = one_sided ? length / 2 + 1 : length,
        .one_sided = one_sided,
    };
}

int64_t sgm_segment_count(const sgm_segments *segments, int64_t samples)
{
    const int64_t rest = samples + 2 * segments->margin - segments->size;
    return 1 + (segments->padded ? sgm_divide_up(rest, segments->hop) : rest / segments->hop);
}

sgm_status sgm_spectrum_shape(const sgm_array *input, const sgm_spectrum_options *options,
                              int64_t *segments, int64_t *bins)
{
    SGM_REQUIRE(segments);
    SGM_REQUIRE(bins);
    sgm_spectrum_options chosen = SGM_SPECTRUM_DEFAULTS;
    SGM_TRY(sgm_spectrum_read_options(input, "the input", options, &chosen));
    const int64_t samples = input->size[input->axes - 1];
    SGM_TRY(sgm_spectrum_check_length(chosen.segment, samples));
    const sgm_segments own = segments_of(input->type, &chosen);
    *segments = sgm_segment_count(&own, samples);
    *bins = own.bins;
    return SGM_OK;
}

static sgm_status fill_window(const sgm_spectrum_options *options, sgm_type precision,
                              double *window)
{
    if (!options->window)
        return sgm_window(SGM_WINDOW_HANN, 0, true, options->segment, window);
    const double largest = precision == SGM_F32 ? FLT_MAX : DBL_MAX;
    for (int64_t i = 0; i < options->segment; i++)
        if (!(fabs(options->window[i]) <= largest))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "value %" PRId64 " of the window is %g; all must be finite in %s", i,
                            options->window[i], sgm_type_name(precision));
    memcpy(window, options->window, (size_t)options->segment * sizeof *window);
    return SGM_OK;
}

/* In halves, since a window may have 2^28 values. */
static double sum_of(const double *values, int64_t count, bool squared)
{
    if (count > 32)
        return sum_of(values, count / 2, squared) +
               sum_of(values + count / 2, count - count / 2, squared);
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += squared ? values[i] * values[i] : values[i];
    return sum;
}

static sgm_status find_scale(const sgm_spectrum_options *options, const double *window,
                             double *scale)
{
    *scale = 1;
    if (options->scaling == SGM_SCALING_NONE)
        return SGM_OK;
    const bool density = options->scaling == SGM_SCALING_DENSITY;
    const double sum = sum_of(window, options->segment, density);
    const double divisor = density ? sqrt(options->rate) * sqrt(sum) : fabs(sum);
    if (!isnormal(divisor))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the window's %s sum to %g, which this scaling cannot divide by; use "
                        "another window or scaling",
                        density ? "squares" : "values", sum);
    *scale = 1 / divisor;
    return SGM_OK;
}

static sgm_recipe forward_recipe(const sgm_spectrum *spectrum, const sgm_array *signal,
                                 sgm_detrend detrend)
{
    const sgm_segments *segments = &spectrum->segments;
    const int time = signal->axes - 1;
    return (sgm_recipe){
        .precision = sgm_real_type(signal->type),
        .length = segments->fft_length,
        .scale = spectrum->scale,
        .source = sgm_type_is_complex(signal->type) ? SGM_FORM_COMPLEX : SGM_FORM_REAL,
        .inputs = segments->size,
        .hop = segments->hop,
        .detrend = detrend,
        .window = spectrum->window,
        .sink = SGM_FORM_COMPLEX,
        .outputs = segments->bins,
        .rows = sgm_max(sgm_array_count(signal, time), 1),
        .frames = sgm_segment_count(segments, sgm_max(signal->size[time], segments->size)),
    };
}

sgm_status sgm_spectrum_create(const sgm_array *signal, const sgm_spectrum_options *options,
                               sgm_spectrum **spectrum)
{
    sgm_spectrum *made = sgm_allocate(1, sizeof *made + (size_t)options->segment * sizeof(double));
    if (!made)
        return SGM_ERROR_MEMORY;
    sgm_status status = fill_window(options, sgm_real_type(signal->type), made->window);
    if (status == SGM_OK)
        status = find_scale(options, made->window, &made->scale);
    if (status != SGM_OK) {
        free(made);
        return status;
    }
    made->segments = segments_of(signal->type, options);
    made->work.recipes[0] = forward_recipe(made, signal, options->detrend);
    *spectrum = made;
    return SGM_OK;
}

void sgm_spectrum_describe(sgm_problem *problem, double transforms)
{
    const sgm_spectrum *spectrum = problem->parameters;
    const sgm_segments *segments = &spectrum->segments;
    const sgm_recipe *recipe = &spectrum->work.recipes[0];
    sgm_problem_set_cost(problem, 0, recipe->precision);
    problem->cost.operations =
        transforms * sgm_transform_operations(segments->fft_length) / (segments->one_sided ? 2 : 1);
    snprintf(problem->key, sizeof problem->key, "%" PRId64 " 2^%d 2^%d %d %d %d",
             segments->fft_length, sgm_log2_up(segments->size), sgm_log2_up(segments->hop),
             segments->one_sided, (int)recipe->detrend, (int)recipe->sink);
}

/* On the CPU, each thread's share stays in its cache. */
int64_t sgm_spectrum_batch_bytes(const sgm_device *device)
{
    const int64_t piece = device->limits.staging_bytes;
    if (sgm_device_is_cpu(device))
        return piece * sgm_pool_threads(device->pool);
    return sgm_min(GPU_BATCH_PIECES * piece, sgm_binding_limit(device, SGM_U8));
}

sgm_status sgm_spectrum_scratch(sgm_queue *queue, int slot, sgm_view shape, sgm_view *view)
{
    sgm_buffer *buffer = NULL;
    SGM_TRY(sgm_queue_scratch(queue, slot, sgm_view_bytes(&shape), &buffer));
    *view = sgm_buffer_view(buffer, &shape, SGM_PLANAR);
    return SGM_OK;
}
