/* The stages that are fitted to the channels' covariance: whiten and pca. */
#include "pipeline/stages/whiten.h"

#include "base/memory.h"
#include "ops/covariance/covariance.h"
#include "ops/covariance/eigen.h"
#include "pipeline/stages/matrix.h"

#include <math.h>
#include <string.h>

/* A whitened value counts standard deviations. */
#define WHITE_UNIT "sd"

static const sgm_stage_option neighbours_option = {
    "neighbours", "N", NULL, "whiten each channel among only the N nearest, counting itself"};
static const sgm_stage_option epsilon_option = {
    "epsilon", "E", "1e-6", "the share of the mean variance that is added to each eigenvalue"};
static const sgm_stage_option exclude_option = {
    "exclude", "LIST", NULL, "channels that pass through unmixed, by position, as in 1+10-12"};

typedef struct fitting {
    bool is_pca;
    sgm_whitening_options whitening;
    sgm_covariance *covariance; /* of the spanned channels; only while the stage learns */
    double positions[];         /* of the mixed channels, if they have neighbours */
} fitting;

/* From the first mixed channel to the last. */
static sgm_range span_of(const sgm_mixing *mixing)
{
    return (sgm_range){mixing->channels[0], mixing->channels[mixing->columns - 1] + 1};
}

static sgm_status learn(sgm_stage *stage, sgm_queue *queue, const sgm_view *chunk)
{
    fitting *own = stage->parameters;
    const sgm_view span =
        sgm_view_part(chunk, span_of(stage->mixing), (sgm_range){0, chunk->samples});
    const sgm_array block = sgm_view_array(&span);
    if (!own->covariance)
        SGM_TRY(sgm_covariance_create(queue->device, &block, NULL, &own->covariance));
    return sgm_covariance_add(own->covariance, queue, &block);
}

static sgm_status check_count(const fitting *own, const sgm_mixing *mixing)
{
    const int64_t count = own->covariance ? sgm_covariance_count(own->covariance) : 0;
    const int64_t neighbours = own->whitening.neighbours;
    const int64_t together = neighbours > 0 ? sgm_min(neighbours, mixing->rows) : mixing->rows;
    if (count <= together)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "too few samples: there are %" PRId64 ", and %" PRId64
                        " %s need more than that many; give a longer signal, or ask for fewer",
                        count, together, own->is_pca ? "components" : "channels");
    return SGM_OK;
}

/* Leaves the covariance of the mixed channels at the start of room for that of the spanned ones. */
static sgm_status read_mixed(const fitting *own, const sgm_mixing *mixing, double *covariance)
{
    SGM_TRY(sgm_covariance_read(own->covariance, covariance, NULL));
    const sgm_range span = span_of(mixing);
    for (int64_t i = 0; i < mixing->columns; i++) {
        const double *row = covariance + (mixing->channels[i] - span.begin) * sgm_range_size(span);
        if (!isfinite(row[mixing->channels[i] - span.begin]))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "channel %" PRId64 " holds a NaN, an infinity or too large a value, so "
                            "it has no variance; leave it out with exclude=%" PRId64,
                            mixing->channels[i], mixing->channels[i]);
        for (int64_t j = 0; j < mixing->columns; j++)
            covariance[i * mixing->columns + j] = row[mixing->channels[j] - span.begin];
    }
    return SGM_OK;
}

static sgm_status fit(const fitting *own, const sgm_mixing *mixing, double *covariance,
                      double *weights)
{
    if (!covariance)
        return SGM_ERROR_MEMORY;
    SGM_TRY(check_count(own, mixing));
    SGM_TRY(read_mixed(own, mixing, covariance));
    if (own->is_pca)
        return sgm_pca(covariance, mixing->columns, mixing->rows, weights, NULL, NULL);
    return sgm_whitening_matrix(covariance, mixing->columns, &own->whitening, weights);
}

/* Fills in the [rows, columns] of the stage's mixing. */
static sgm_status find_weights(const sgm_stage *stage, double *weights)
{
    const fitting *own = stage->parameters;
    const int64_t spanned = sgm_range_size(span_of(stage->mixing));
    double *covariance = sgm_allocate(spanned * spanned, sizeof *covariance);
    const sgm_status status = fit(own, stage->mixing, covariance, weights);
    free(covariance);
    if (status != SGM_OK)
        sgm_set_error("stage '%s': %s", own->is_pca ? "pca" : "whiten", sgm_last_error());
    return status;
}

static void release(void *parameters)
{
    fitting *own = parameters;
    sgm_covariance_free(own->covariance);
    own->covariance = NULL;
}

static sgm_status conclude(sgm_stage *stage)
{
    const sgm_status status = find_weights(stage, stage->fit);
    release(stage->parameters);
    return status;
}

static sgm_status prepare(sgm_stage *stage, const sgm_setting *setting)
{
    return sgm_stage_prepare_matrix(stage, setting, stage->fit);
}

static const sgm_stage_methods methods = {.learn = learn,
                                          .conclude = conclude,
                                          .prepare = prepare,
                                          .run = sgm_stage_run_matrix,
                                          .release = release};

bool sgm_stage_fits_matrix(const sgm_stage *stage)
{
    return stage->methods == &methods;
}

static void spread(const sgm_mixing *mixing, const double *weights, double *matrix)
{
    const int64_t inputs = mixing->input_count;
    const int64_t outputs = mixing->rows + inputs - mixing->columns;
    memset(matrix, 0, (size_t)(outputs * inputs) * sizeof *matrix);
    for (int64_t r = 0; r < outputs; r++) {
        double *row = matrix + (mixing->in_place ? mixing->channels[r] : r) * inputs;
        if (r >= mixing->rows)
            row[mixing->channels[mixing->columns + r - mixing->rows]] = 1;
        for (int64_t c = 0; r < mixing->rows && c < mixing->columns; c++)
            row[mixing->channels[c]] = weights[r * mixing->columns + c];
    }
}

sgm_status sgm_stage_fitted_matrix(const sgm_stage *stage, double *matrix)
{
    double *weights = sgm_allocate(stage->fit_rows * stage->fit_columns, sizeof *weights);
    const sgm_status status = weights ? find_weights(stage, weights) : SGM_ERROR_MEMORY;
    if (status == SGM_OK)
        spread(stage->mixing, weights, matrix);
    free(weights);
    return status;
}

/* `mixed` has room for twice the channels. */
static sgm_status choose_channels(const sgm_signal *signal, const sgm_arguments *arguments,
                                  bool *mixed, int64_t *count)
{
    bool *excluded = mixed + signal->channel_count;
    SGM_TRY(sgm_find_main_channels(signal, mixed));
    SGM_TRY(sgm_read_excluded(sgm_option_text(arguments, &exclude_option), signal->channel_count,
                              excluded));
    for (int64_t c = 0; c < signal->channel_count; c++) {
        mixed[c] = mixed[c] && !excluded[c];
        *count += mixed[c];
    }
    if (*count == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "every channel is excluded; exclude fewer");
    return SGM_OK;
}

static sgm_status read_positions(const sgm_signal *signal, const bool *mixed, double *positions)
{
    for (int64_t c = 0; c < signal->channel_count; c++) {
        if (!mixed[c])
            continue;
        SGM_TRY(sgm_check_position(signal, c));
        memcpy(positions, signal->channels[c].position, 3 * sizeof *positions);
        positions += 3;
    }
    return SGM_OK;
}

static sgm_status become_whitening(sgm_stage *stage, const sgm_arguments *arguments,
                                   const bool *mixed, int64_t count)
{
    fitting *own = stage->parameters;
    sgm_whitening_options *options = &own->whitening;
    SGM_TRY(sgm_option_number(arguments, &epsilon_option, &options->epsilon));
    if (options->epsilon < 0 || options->epsilon > 1)
        return sgm_fail(SGM_ERROR_ARGUMENT, "epsilon is %g; it must be from 0 to 1",
                        options->epsilon);
    if (sgm_option_is_given(arguments, &neighbours_option)) {
        SGM_TRY(sgm_option_count(arguments, &neighbours_option, SGM_MAX_WHITENING_NEIGHBOURS,
                                 &options->neighbours));
        SGM_TRY(read_positions(stage->output, mixed, own->positions));
        options->positions = own->positions;
    }
    options->precision = sgm_real_type(stage->output->type);
    return sgm_stage_become_matrix(stage, &(sgm_matrix_shape){mixed, NULL, count, WHITE_UNIT});
}

static sgm_status become_pca(sgm_stage *stage, const sgm_arguments *arguments, const bool *mixed,
                             int64_t count)
{
    const double wanted = arguments->count > 0 ? arguments->numbers[0] : (double)count;
    if (wanted < 1 || wanted > (double)count || wanted != floor(wanted))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%g components were asked for; give a whole number from 1 to %" PRId64,
                        wanted, count);
    return sgm_stage_become_matrix(stage, &(sgm_matrix_shape){mixed, "pc", (int64_t)wanted, NULL});
}

static sgm_status set_up(sgm_stage *stage, const sgm_arguments *arguments, bool *mixed)
{
    int64_t count = 0;
    SGM_TRY(choose_channels(stage->output, arguments, mixed, &count));
    fitting *own = sgm_allocate(1, sizeof *own + (size_t)(3 * count) * sizeof(double));
    if (!own)
        return SGM_ERROR_MEMORY;
    own->is_pca = arguments->class->variant;
    own->whitening = (sgm_whitening_options)SGM_WHITENING_DEFAULTS;
    stage->parameters = own;
    stage->methods = &methods;
    SGM_TRY((own->is_pca ? become_pca : become_whitening)(stage, arguments, mixed, count));
    SGM_TRY(sgm_check_covariance_channels(sgm_range_size(span_of(stage->mixing))));
    stage->fit_rows = stage->mixing->rows;
    stage->fit_columns = stage->mixing->columns;
    return sgm_eigen_load();
}

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    bool *mixed = sgm_allocate(2 * stage->output->channel_count, sizeof *mixed);
    const sgm_status status = mixed ? set_up(stage, arguments, mixed) : SGM_ERROR_MEMORY;
    free(mixed);
    return status;
}

static const sgm_stage_option *const whiten_options[] = {&neighbours_option, &epsilon_option,
                                                         &exclude_option, NULL};
static const sgm_stage_option *const pca_options[] = {&exclude_option, NULL};

const sgm_stage_class sgm_whiten_stage = {
    {"whiten", "", "make the channels uncorrelated and of variance 1, by ZCA", whiten_options},
    0,
    0,
    false,
    configure};

const sgm_stage_class sgm_pca_stage = {
    {"pca", "[N]", "project the channels on their first N principal components, or on all",
     pca_options},
    0,
    1,
    true,
    configure};
