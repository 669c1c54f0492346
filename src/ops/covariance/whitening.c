/* ZCA whitening: the inverse square root of a covariance, or rows of its neighbourhoods'. */
#include "base/memory.h"
#include "base/sizes.h"
#include "ops/covariance/eigen.h"
#include "plan/call.h"
#include "sigmill/matmul.h"

#include <math.h>
#include <string.h>

/* An eigenvalue under this share of the mean variance may be only the covariance's rounding. */
#define FLOAT32_NOISE 5e-7
#define FLOAT64_NOISE 1e-13

typedef struct member {
    int64_t channel;
    double distance; /* squared, from the channel whose neighbour it may be */
} member;

typedef struct whitener {
    sgm_whitening_options options;
    const double *covariance;
    int64_t channels;
    member *live; /* the channels that have a variance */
    int64_t live_count;
    int64_t side; /* the first so many of those are whitened together */
    /* [side, side]: the eigenvectors over the fourth roots of their values, so that the whitening
     * is the transpose of this times this. */
    double *factor;
    double *values;
} whitener;

static double covariance_of(const whitener *own, int64_t a, int64_t b)
{
    return own->covariance[sgm_min(a, b) * own->channels + sgm_max(a, b)];
}

static sgm_status factorise(const whitener *own)
{
    const int64_t side = own->side;
    double mean = 0;
    for (int64_t i = 0; i < side; i++) {
        for (int64_t j = i; j < side; j++)
            own->factor[i * side + j] =
                covariance_of(own, own->live[i].channel, own->live[j].channel);
        mean += own->factor[i * side + i] / (double)side;
    }
    SGM_TRY(sgm_symmetric_eigen(own->factor, side, own->values, own->factor));
    const double least = fmax(own->values[0], 0) / mean;
    const double noise = own->options.precision == SGM_F32 ? FLOAT32_NOISE : FLOAT64_NOISE;
    if (least + own->options.epsilon <= noise)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the covariance is singular, as after a mean reference: its least "
                        "eigenvalue is %.2g of the mean; give an epsilon of %g or more",
                        least, 2 * noise);
    for (int64_t i = 0; i < side; i++) {
        const double gain = pow(fmax(own->values[i], 0) + own->options.epsilon * mean, -0.25);
        for (int64_t j = 0; j < side; j++)
            own->factor[i * side + j] *= gain;
    }
    return SGM_OK;
}

static sgm_status square_factor(const whitener *own, double *product)
{
    const sgm_array factor = sgm_planar(own->factor, SGM_F64, own->side, own->side);
    const sgm_array inputs[] = {factor, factor};
    const sgm_array output = sgm_planar(product, SGM_F64, own->side, own->side);
    sgm_matmul_options options = SGM_MATMUL_DEFAULTS;
    options.a = SGM_MATRIX_TRANSPOSED;
    options.tune = SGM_TUNE_OFF;
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = inputs;
    call.input_count = 2;
    call.outputs = &output;

    sgm_device *device = NULL;
    sgm_plan *plan = NULL;
    SGM_TRY(sgm_device_open("cpu", &device));
    sgm_status status = sgm_matmul_plan(device, &factor, &factor, &output, &options, &plan);
    if (status == SGM_OK)
        status = sgm_submit(plan, &call);
    sgm_plan_free(plan);
    sgm_device_close(device);
    return status;
}

static sgm_status whiten_together(const whitener *own, double *matrix)
{
    const int64_t side = own->side;
    SGM_TRY(factorise(own));
    SGM_TRY(square_factor(own, matrix));
    memcpy(own->factor, matrix, (size_t)(side * side) * sizeof *matrix);
    memset(matrix, 0, (size_t)(side * side) * sizeof *matrix);
    for (int64_t i = 0; i < side; i++)
        for (int64_t j = 0; j < side; j++)
            matrix[own->live[i].channel * own->channels + own->live[j].channel] =
                own->factor[i * side + j];
    return SGM_OK;
}

static int compare_members(const void *first, const void *second)
{
    const member *a = first;
    const member *b = second;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return (a->channel > b->channel) - (a->channel < b->channel);
}

/* The channel itself comes first, even before others at its very place. */
static void sort_around(const whitener *own, int64_t channel)
{
    const double *here = own->options.positions + 3 * channel;
    for (member *other = own->live; other < own->live + own->live_count; other++) {
        const double *there = own->options.positions + 3 * other->channel;
        other->distance = other->channel == channel ? -1 : 0;
        for (int axis = 0; axis < 3; axis++)
            other->distance += (there[axis] - here[axis]) * (there[axis] - here[axis]);
    }
    qsort(own->live, (size_t)own->live_count, sizeof *own->live, compare_members);
}

static sgm_status whiten_locally(const whitener *own, double *matrix)
{
    const int64_t side = own->side;
    for (int64_t channel = 0; channel < own->channels; channel++) {
        if (covariance_of(own, channel, channel) == 0)
            continue;
        sort_around(own, channel);
        SGM_TRY(factorise(own));
        double *row = matrix + channel * own->channels;
        for (int64_t k = 0; k < side; k++)
            for (int64_t j = 0; j < side; j++)
                row[own->live[j].channel] += own->factor[k * side] * own->factor[k * side + j];
    }
    return SGM_OK;
}

static sgm_status whiten(whitener *own, double *matrix)
{
    if (!own->live || !own->values)
        return SGM_ERROR_MEMORY;
    for (int64_t c = 0; c < own->channels; c++) {
        const double variance = covariance_of(own, c, c);
        if (variance < 0)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "channel %" PRId64 " has a variance of %g, so this is no covariance", c,
                            variance);
        if (variance > 0)
            own->live[own->live_count++].channel = c;
    }
    if (own->live_count == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "every channel is constant, so there is nothing to whiten");
    const int64_t neighbours = own->options.neighbours;
    own->side = neighbours > 0 ? sgm_min(neighbours, own->live_count) : own->live_count;
    own->factor = sgm_allocate(own->side * own->side, sizeof *own->factor);
    if (!own->factor)
        return SGM_ERROR_MEMORY;
    memset(matrix, 0, (size_t)(own->channels * own->channels) * sizeof *matrix);
    return own->side == own->live_count ? whiten_together(own, matrix)
                                        : whiten_locally(own, matrix);
}

static sgm_status check_options(const sgm_whitening_options *options, int64_t channels)
{
    if (!(options->epsilon >= 0 && options->epsilon <= 1))
        return sgm_fail(SGM_ERROR_ARGUMENT, "epsilon is %g; it must be from 0 to 1",
                        options->epsilon);
    if (options->precision != SGM_F32 && options->precision != SGM_F64)
        return sgm_fail(SGM_ERROR_ARGUMENT, "precision must be SGM_F32 or SGM_F64");
    if (options->neighbours < 0 || options->neighbours > SGM_MAX_WHITENING_NEIGHBOURS)
        return sgm_fail(options->neighbours < 0 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "neighbours is %" PRId64 "; it must be 1 to %d, or 0 for all channels",
                        options->neighbours, SGM_MAX_WHITENING_NEIGHBOURS);
    if (options->neighbours > 0 && !options->positions)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "neighbours need the channels' positions; give them, or set it to 0");
    for (int64_t i = 0; options->neighbours > 0 && i < 3 * channels; i++)
        if (!isfinite(options->positions[i]))
            return sgm_fail(SGM_ERROR_ARGUMENT, "channel %" PRId64 "'s position is not finite",
                            i / 3);
    return SGM_OK;
}

sgm_status sgm_whitening_matrix(const double *covariance, int64_t channels,
                                const sgm_whitening_options *options, double *matrix)
{
    SGM_REQUIRE(matrix);
    whitener own = {SGM_WHITENING_DEFAULTS, .covariance = covariance, .channels = channels};
    SGM_TRY(sgm_read_options(&own.options, sizeof own.options, options));
    SGM_TRY(sgm_check_symmetric(covariance, channels));
    SGM_TRY(check_options(&own.options, channels));
    const sgm_array from = sgm_planar((void *)covariance, SGM_F64, channels, channels);
    const sgm_array to = sgm_planar(matrix, SGM_F64, channels, channels);
    if (sgm_arrays_overlap(&from, &to))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the matrix overlaps the covariance; give it memory of its own");
    own.live = sgm_allocate(channels, sizeof *own.live);
    own.values = sgm_allocate(channels, sizeof *own.values);
    const sgm_status status = whiten(&own, matrix);
    free(own.live);
    free(own.values);
    free(own.factor);
    return status;
}
