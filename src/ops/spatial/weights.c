/* Reading a channel matrix in either form. */
#include "base/memory.h"
#include "ops/spatial/spatial.h"
#include "sigmill/signal.h"

#include <float.h>
#include <math.h>

/* The caller's matrix, whose sizes are checked. */
typedef struct given_matrix {
    const sgm_channel_matrix_options *options;
    int64_t rows, channels;
    sgm_type precision;
} given_matrix;

static int64_t start_of(const given_matrix *matrix, int64_t row)
{
    return matrix->options->starts ? matrix->options->starts[row] : row * matrix->channels;
}

static int64_t channel_at(const given_matrix *matrix, int64_t row, int64_t place)
{
    return matrix->options->starts ? matrix->options->columns[place]
                                   : place - row * matrix->channels;
}

static sgm_status check_channel(const given_matrix *matrix, int64_t row, int64_t place)
{
    const int64_t channel = channel_at(matrix, row, place);
    if (channel < 0 || channel >= matrix->channels)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "row %" PRId64 " has a weight for channel %" PRId64
                        "; the channels are 0 to %" PRId64,
                        row, channel, matrix->channels - 1);
    return SGM_OK;
}

static sgm_status count_weights(const given_matrix *matrix, int64_t *count)
{
    for (int64_t row = 0; row < matrix->rows; row++) {
        const sgm_range places = {start_of(matrix, row), start_of(matrix, row + 1)};
        if (places.begin < 0 || places.end < places.begin)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "row %" PRId64 " has the weights from %" PRId64 " up to %" PRId64
                            "; starts must be 0 or more, and never fall",
                            row, places.begin, places.end);
        for (int64_t place = places.begin; place < places.end; place++) {
            SGM_TRY(check_channel(matrix, row, place));
            *count += matrix->options->weights[place] != 0;
        }
        if (*count > SGM_MAX_WEIGHTS)
            return sgm_fail(SGM_ERROR_LIMIT,
                            "the matrix has more than the %d weights other than 0 that are allowed",
                            SGM_MAX_WEIGHTS);
    }
    return SGM_OK;
}

/* Appends a row, in the order that its channels first come in. `sums` has a 0 for each channel, and
 * is left so. */
static sgm_status add_row(const given_matrix *matrix, int64_t row, double *sums, sgm_weights *made)
{
    const sgm_range places = {start_of(matrix, row), start_of(matrix, row + 1)};
    for (int64_t place = places.begin; place < places.end; place++)
        sums[channel_at(matrix, row, place)] += matrix->options->weights[place];
    for (int64_t place = places.begin; place < places.end; place++) {
        const int64_t channel = channel_at(matrix, row, place);
        if (!(fabs(sums[channel]) <= (matrix->precision == SGM_F32 ? FLT_MAX : DBL_MAX)))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "row %" PRId64 " has %g as its weight for channel %" PRId64
                            "; weights must be finite in %s",
                            row, sums[channel], channel, sgm_type_name(matrix->precision));
        if (sums[channel] != 0) {
            made->table[made->rows + 1 + made->count] = (uint32_t)channel;
            made->values[made->count++] = sums[channel];
        }
        sums[channel] = 0;
    }
    made->table[row + 1] = (uint32_t)made->count;
    return SGM_OK;
}

static void find_core(sgm_weights *weights)
{
    const uint32_t *starts = weights->table;
    sgm_range rows = {0, weights->rows};
    while (rows.begin < rows.end && starts[rows.begin + 1] - starts[rows.begin] <= 1)
        rows.begin++;
    while (rows.begin < rows.end && starts[rows.end] - starts[rows.end - 1] <= 1)
        rows.end--;
    sgm_range channels = {rows.begin < rows.end ? weights->channels : 0, 0};
    for (int64_t place = starts[rows.begin]; place < starts[rows.end]; place++) {
        const int64_t channel = weights->table[weights->rows + 1 + place];
        channels =
            (sgm_range){sgm_min(channels.begin, channel), sgm_max(channels.end, channel + 1)};
    }
    weights->core_rows = rows;
    weights->core_channels = channels;
    weights->core_count = starts[rows.end] - starts[rows.begin];
}

static sgm_status copy_weights(const given_matrix *matrix, sgm_weights *made)
{
    double *sums = sgm_allocate(matrix->channels, sizeof *sums);
    sgm_status status = sums ? SGM_OK : SGM_ERROR_MEMORY;
    for (int64_t row = 0; status == SGM_OK && row < matrix->rows; row++)
        status = add_row(matrix, row, sums, made);
    free(sums);
    return status;
}

sgm_status sgm_weights_create(const sgm_channel_matrix_options *options, int64_t channels,
                              sgm_type precision, sgm_weights **weights)
{
    const given_matrix matrix = {options, options->rows ? options->rows : channels, channels,
                                 precision};
    SGM_REQUIRE(options->weights);
    if (!options->starts != !options->columns)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "only one of `starts` and `columns` is given; a sparse matrix needs both");
    if (matrix.rows < 0 || matrix.rows > SGM_MAX_CHANNELS)
        return sgm_fail(matrix.rows < 0 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "rows is %" PRId64 "; a channel matrix has 1 to %d", matrix.rows,
                        SGM_MAX_CHANNELS);
    int64_t room = 0;
    SGM_TRY(count_weights(&matrix, &room));
    sgm_weights *made = sgm_allocate(1, sizeof *made + (size_t)room * sizeof(double) +
                                            (size_t)(matrix.rows + 1 + room) * sizeof(uint32_t));
    if (!made)
        return SGM_ERROR_MEMORY;
    made->rows = matrix.rows;
    made->channels = channels;
    made->tune = options->tune;
    made->table = (uint32_t *)(made->values + room);
    const sgm_status status = copy_weights(&matrix, made);
    if (status != SGM_OK) {
        free(made);
        return status;
    }
    find_core(made);
    *weights = made;
    return SGM_OK;
}
