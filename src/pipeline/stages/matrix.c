/* The matrix stage. Most of its work is to find out which channels a user's matrix is for. */
#include "pipeline/stages/matrix.h"

#include "base/memory.h"
#include "sigmill/spatial.h"

static const sgm_stage_option columns_option = {
    "columns", "N", NULL,
    "the numbers in a row; @FILE sets it, and else it follows from the channels"};
static const sgm_stage_option unit_option = {"unit", "NAME", NULL,
                                             "the results' unit, if it is not the input's"};

#define NO_COLUMN (-1)
#define NO_ROW (-1)

typedef struct given_matrix {
    const sgm_signal *signal;
    const double *numbers;
    int64_t rows, columns;
    /* For each channel: */
    int64_t *column_of;
    int64_t
        *copy_of; /* the row that only copies it, if it is no main channel and has no other use */
    bool *is_main, *mixed;
    bool *dropped; /* for each row: it only passes a channel through, which needs no row */
} given_matrix;

static double weight_of(const given_matrix *matrix, int64_t row, int64_t channel)
{
    return matrix->numbers[row * matrix->columns + matrix->column_of[channel]];
}

static int64_t weights_in_row(const given_matrix *matrix, int64_t row)
{
    int64_t count = 0;
    for (int64_t i = 0; i < matrix->columns; i++)
        count += matrix->numbers[row * matrix->columns + i] != 0;
    return count;
}

/* The columns are for all channels, for all but the digital ones, or for the main ones. */
static sgm_status find_columns(given_matrix *matrix, const sgm_arguments *arguments)
{
    const sgm_signal *signal = matrix->signal;
    int64_t analog = signal->channel_count;
    int64_t mains = 0;
    for (int64_t c = 0; c < signal->channel_count; c++) {
        analog -= signal->channels[c].kind == SGM_CHANNEL_DIGITAL;
        mains += matrix->is_main[c];
    }
    const bool suits_analog = arguments->count % sgm_max(analog, 1) == 0;
    matrix->columns = suits_analog ? analog : signal->channel_count;
    if (sgm_option_is_given(arguments, &columns_option))
        SGM_TRY(sgm_option_count(arguments, &columns_option, SGM_MAX_WEIGHTS, &matrix->columns));
    const bool takes_all = matrix->columns == signal->channel_count;
    if (!takes_all && matrix->columns != analog && matrix->columns != mains)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the matrix has %" PRId64 " columns, and %" PRId64
                        " channels can be mixed; give a row for each output and a column for each",
                        matrix->columns, analog);
    matrix->rows = arguments->count / sgm_max(matrix->columns, 1);
    if (matrix->rows * matrix->columns != arguments->count)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%" PRId64 " numbers do not make rows of %" PRId64
                        "; give a row for each output and a column for each channel",
                        arguments->count, matrix->columns);
    for (int64_t c = 0, next = 0; c < signal->channel_count; c++) {
        const bool is_analog = signal->channels[c].kind != SGM_CHANNEL_DIGITAL;
        matrix->mixed[c] =
            takes_all || (matrix->columns == analog ? is_analog : matrix->is_main[c]);
        matrix->column_of[c] = matrix->mixed[c] ? next++ : NO_COLUMN;
    }
    return SGM_OK;
}

/* A digital channel passes through in any case, so it may have no other use than to be copied. */
static sgm_status find_copy(given_matrix *matrix, int64_t channel)
{
    const bool is_digital = matrix->signal->channels[channel].kind == SGM_CHANNEL_DIGITAL;
    int64_t uses = 0;
    int64_t row = 0;
    for (int64_t i = 0; i < matrix->rows; i++) {
        if (weight_of(matrix, i, channel) != 0) {
            uses++;
            row = i;
        }
    }
    if (uses == 1 && weight_of(matrix, row, channel) == 1 && weights_in_row(matrix, row) == 1) {
        matrix->copy_of[channel] = row;
    } else if (is_digital && uses > 0) {
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "row %" PRId64 " mixes channel %" PRId64
                        " (%.40s), which is digital and only passes through; leave out its column",
                        row, channel, matrix->signal->channels[channel].name);
    } else if (is_digital && matrix->rows == matrix->columns &&
               weights_in_row(matrix, channel) == 0) {
        matrix->copy_of[channel] = channel;
    }
    matrix->mixed[channel] = !is_digital;
    return SGM_OK;
}

/* Whether it is square, with each copy at its channel's place. A column of zeros for a digital
 * channel without a row does not count. */
static bool copies_stay(const given_matrix *matrix)
{
    int64_t place = 0;
    for (int64_t c = 0; c < matrix->signal->channel_count; c++) {
        if (matrix->copy_of[c] != NO_ROW && matrix->copy_of[c] != place)
            return false;
        place += matrix->mixed[c] || matrix->copy_of[c] != NO_ROW;
    }
    return place == matrix->rows;
}

/* Whether the copies are the last rows, in their channels' order. */
static bool copies_follow(const given_matrix *matrix)
{
    int64_t place = matrix->rows;
    for (int64_t c = matrix->signal->channel_count - 1; c >= 0; c--)
        if (matrix->copy_of[c] != NO_ROW && matrix->copy_of[c] != --place)
            return false;
    return true;
}

/* A copied channel passes through, and so keeps its description, unless that would put the outputs
 * in another order than the rows. */
static sgm_matrix_shape pass_copies(given_matrix *matrix)
{
    const bool stay = copies_stay(matrix);
    const bool follow = !stay && copies_follow(matrix);
    sgm_matrix_shape shape = {.mixed = matrix->mixed, .rows = matrix->rows};
    int64_t columns = 0;
    for (int64_t c = 0; c < matrix->signal->channel_count; c++) {
        if (matrix->copy_of[c] != NO_ROW && (stay || follow || !matrix->mixed[c])) {
            matrix->dropped[matrix->copy_of[c]] = true;
            matrix->mixed[c] = false;
            shape.rows--;
        }
        columns += matrix->mixed[c];
    }
    shape.prefix = shape.rows == columns && !follow ? NULL : "mix";
    return shape;
}

static sgm_status copy_rows(sgm_stage *stage, const given_matrix *matrix)
{
    const sgm_mixing *mixing = stage->mixing;
    int64_t count = 0;
    for (int64_t row = 0; row < matrix->rows; row++)
        count += weights_in_row(matrix, row);
    sgm_sparse_rows *rows = NULL;
    SGM_TRY(sgm_stage_make_rows(stage, count, &rows));
    count = 0;
    for (int64_t row = 0, kept = 0; row < matrix->rows; row++) {
        if (matrix->dropped[row])
            continue;
        for (int64_t i = 0; i < mixing->columns; i++) {
            const double weight = weight_of(matrix, row, mixing->channels[i]);
            if (weight != 0) {
                rows->columns[count] = i;
                rows->weights[count++] = weight;
            }
        }
        rows->starts[++kept] = count;
    }
    return SGM_OK;
}

static sgm_status read_matrix(sgm_stage *stage, const sgm_arguments *arguments,
                              given_matrix *matrix)
{
    SGM_TRY(sgm_find_main_channels(matrix->signal, matrix->is_main));
    SGM_TRY(find_columns(matrix, arguments));
    for (int64_t c = 0; c < matrix->signal->channel_count; c++) {
        matrix->copy_of[c] = NO_ROW;
        if (matrix->mixed[c] && !matrix->is_main[c])
            SGM_TRY(find_copy(matrix, c));
    }
    sgm_matrix_shape shape = pass_copies(matrix);
    shape.unit = sgm_option_text(arguments, &unit_option);
    SGM_TRY(sgm_stage_become_matrix(stage, &shape));
    return copy_rows(stage, matrix);
}

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    const int64_t channels = stage->output->channel_count;
    given_matrix matrix = {
        .signal = stage->output,
        .numbers = arguments->numbers,
        .column_of = sgm_allocate(channels, sizeof(int64_t)),
        .copy_of = sgm_allocate(channels, sizeof(int64_t)),
        .is_main = sgm_allocate(channels, sizeof(bool)),
        .mixed = sgm_allocate(channels, sizeof(bool)),
        .dropped = sgm_allocate(arguments->count, sizeof(bool)),
    };
    const sgm_status status =
        matrix.column_of && matrix.copy_of && matrix.is_main && matrix.mixed && matrix.dropped
            ? read_matrix(stage, arguments, &matrix)
            : SGM_ERROR_MEMORY;
    free(matrix.column_of);
    free(matrix.copy_of);
    free(matrix.is_main);
    free(matrix.mixed);
    free(matrix.dropped);
    return status;
}

static const sgm_stage_option *const options[] = {&columns_option, &unit_option, NULL};

const sgm_stage_class sgm_matrix_stage = {
    {"matrix", "W00,W01,...", "multiply the channels by this matrix, a row for each output",
     options},
    1,
    SGM_MAX_WEIGHTS,
    0,
    configure};
