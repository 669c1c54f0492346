/* Making a stage a channel matrix. Channels that pass through are rows with one weight of 1. */
#include "base/memory.h"
#include "ops/spatial/spatial.h"
#include "pipeline/stages/matrix.h"

#include <string.h>

static sgm_status list_channels(sgm_stage *stage, const sgm_matrix_shape *shape, const bool *mixed)
{
    const int64_t count = stage->output->channel_count;
    sgm_mixing *mixing = stage->mixing =
        sgm_allocate(1, sizeof *mixing + (size_t)count * sizeof *mixing->channels);
    if (!mixing)
        return SGM_ERROR_MEMORY;
    for (int64_t c = 0; c < count; c++)
        if (mixed[c])
            mixing->channels[mixing->columns++] = c;
    for (int64_t c = 0, next = mixing->columns; c < count; c++)
        if (!mixed[c])
            mixing->channels[next++] = c;
    mixing->input_count = count;
    mixing->in_place = !shape->prefix;
    mixing->rows = mixing->in_place ? mixing->columns : shape->rows;
    if (mixing->rows < 1 || mixing->columns < 1)
        return sgm_fail(SGM_ERROR_ARGUMENT, "it has no channel to mix; leave the stage out");
    return SGM_OK;
}

static int64_t output_count(const sgm_mixing *mixing)
{
    return mixing->rows + mixing->input_count - mixing->columns;
}

/* "" if the mixed channels differ in it. */
static const char *common_unit(const sgm_signal *input, const sgm_mixing *mixing)
{
    const char *unit = input->channels[mixing->channels[0]].unit;
    for (int64_t i = 1; i < mixing->columns; i++)
        if (strcmp(input->channels[mixing->channels[i]].unit, unit) != 0)
            return "";
    return unit;
}

static sgm_status describe_new(const sgm_signal *input, const sgm_mixing *mixing,
                               const sgm_matrix_shape *shape, sgm_signal *output)
{
    sgm_channel channel = SGM_CHANNEL_DEFAULTS;
    channel.unit = shape->unit ? shape->unit : common_unit(input, mixing);
    for (int64_t row = 0; row < mixing->rows; row++) {
        char *name = sgm_format("%s%" PRId64, shape->prefix, row);
        channel.name = name;
        const sgm_status status =
            name ? sgm_signal_set_channel(output, row, &channel) : SGM_ERROR_MEMORY;
        free(name);
        SGM_TRY(status);
    }
    for (int64_t i = mixing->columns; i < mixing->input_count; i++)
        SGM_TRY(sgm_signal_set_channel(output, mixing->rows + i - mixing->columns,
                                       &input->channels[mixing->channels[i]]));
    return SGM_OK;
}

static sgm_status replace_channels(sgm_stage *stage, const sgm_matrix_shape *shape)
{
    sgm_signal *input = stage->output;
    sgm_status status = sgm_signal_create(input->type, output_count(stage->mixing), input->length,
                                          input->rate, &stage->output);
    if (status == SGM_OK) {
        stage->output->centre = input->centre;
        status = describe_new(input, stage->mixing, shape, stage->output);
    }
    sgm_signal_free(input);
    return status;
}

sgm_status sgm_stage_change_unit(sgm_stage *stage, const char *unit)
{
    for (int64_t i = 0; unit && i < stage->mixing->columns; i++) {
        sgm_channel channel = stage->output->channels[stage->mixing->channels[i]];
        channel.unit = unit;
        SGM_TRY(sgm_signal_set_channel(stage->output, stage->mixing->channels[i], &channel));
    }
    return SGM_OK;
}

sgm_status sgm_stage_become_matrix(sgm_stage *stage, const sgm_matrix_shape *shape)
{
    bool *is_main = sgm_allocate(stage->output->channel_count, sizeof *is_main);
    if (!is_main)
        return SGM_ERROR_MEMORY;
    sgm_status status = shape->mixed ? SGM_OK : sgm_find_main_channels(stage->output, is_main);
    if (status == SGM_OK)
        status = list_channels(stage, shape, shape->mixed ? shape->mixed : is_main);
    free(is_main);
    SGM_TRY(status);
    stage->operations = 2 * (double)stage->mixing->columns;
    return shape->prefix ? replace_channels(stage, shape)
                         : sgm_stage_change_unit(stage, shape->unit);
}

/* The sparse matrix of all outputs and all inputs, while it is filled. */
typedef struct whole_matrix {
    double *weights;
    int64_t *starts, *columns;
    int64_t rows, count;
} whole_matrix;

static void add_weight(whole_matrix *whole, int64_t channel, double weight)
{
    whole->columns[whole->count] = channel;
    whole->weights[whole->count++] = weight;
}

/* A dense matrix has neither `starts` nor `columns`. */
static void fill_whole(const sgm_mixing *mixing, const sgm_channel_matrix_options *own,
                       whole_matrix *whole)
{
    int64_t row = 0;
    int64_t passing = mixing->columns;
    while (whole->rows < output_count(mixing)) {
        if (row == mixing->rows || (mixing->in_place && mixing->channels[row] != whole->rows)) {
            add_weight(whole, mixing->channels[passing++], 1);
        } else {
            const int64_t start = own->starts ? own->starts[row] : row * mixing->columns;
            const int64_t end = own->starts ? own->starts[row + 1] : start + mixing->columns;
            for (int64_t i = start; i < end; i++)
                add_weight(whole, mixing->channels[own->starts ? own->columns[i] : i - start],
                           own->weights[i]);
            row++;
        }
        whole->starts[++whole->rows] = whole->count;
    }
}

static sgm_status plan_whole(sgm_stage *stage, const sgm_setting *setting,
                             const whole_matrix *whole)
{
    const sgm_type type = stage->output->type;
    const sgm_array chunk = sgm_planar(NULL, sgm_real_type(type), stage->mixing->input_count,
                                       setting->chunk.size[1] * sgm_part_count(type));
    sgm_channel_matrix_options options = SGM_CHANNEL_MATRIX_DEFAULTS;
    options.rows = whole->rows;
    options.weights = whole->weights;
    options.starts = whole->starts;
    options.columns = whole->columns;
    sgm_weights *weights = NULL;
    SGM_TRY(sgm_weights_create(&options, chunk.size[0], chunk.type, &weights));
    sgm_problem problem = sgm_channel_matrix_problem(&chunk, weights);
    return sgm_stage_make_plan(stage, setting, &problem);
}

/* The rows are as sgm_channel_matrix_options has them: dense if there are no `starts`. */
static sgm_status prepare_weights(sgm_stage *stage, const sgm_setting *setting,
                                  const double *weights, const int64_t *starts,
                                  const int64_t *columns)
{
    const sgm_mixing *mixing = stage->mixing;
    const sgm_channel_matrix_options own = {
        .weights = weights, .starts = starts, .columns = columns};
    const int64_t room =
        (starts ? starts[mixing->rows] : mixing->rows * mixing->columns) + mixing->input_count;
    whole_matrix whole = {
        .weights = sgm_allocate(room, sizeof *whole.weights),
        .starts = sgm_allocate(output_count(mixing) + 1, sizeof *whole.starts),
        .columns = sgm_allocate(room, sizeof *whole.columns),
    };
    sgm_status status = SGM_ERROR_MEMORY;
    if (whole.weights && whole.starts && whole.columns) {
        fill_whole(mixing, &own, &whole);
        status = plan_whole(stage, setting, &whole);
    }
    free(whole.weights);
    free(whole.starts);
    free(whole.columns);
    return status;
}

sgm_status sgm_stage_prepare_matrix(sgm_stage *stage, const sgm_setting *setting,
                                    const double *weights)
{
    return prepare_weights(stage, setting, weights, NULL, NULL);
}

static sgm_status prepare_rows(sgm_stage *stage, const sgm_setting *setting)
{
    const sgm_sparse_rows *rows = stage->parameters;
    return prepare_weights(stage, setting, rows->weights, rows->starts, rows->columns);
}

sgm_status sgm_stage_make_rows(sgm_stage *stage, int64_t count, sgm_sparse_rows **rows)
{
    static const sgm_stage_methods methods = {
        .prepare = prepare_rows, .run = sgm_stage_run_matrix, .takes_complex = true};
    if (count > SGM_MAX_WEIGHTS)
        return sgm_fail(SGM_ERROR_LIMIT, "it has %" PRId64 " weights, and the limit is %d", count,
                        SGM_MAX_WEIGHTS);
    const int64_t row_count = stage->mixing->rows;
    sgm_sparse_rows *made = sgm_allocate(1, sizeof *made + (size_t)count * sizeof(double) +
                                                (size_t)(count + row_count + 1) * sizeof(int64_t));
    if (!made)
        return SGM_ERROR_MEMORY;
    made->columns = (int64_t *)(made->weights + count);
    made->starts = made->columns + count;
    stage->methods = &methods;
    stage->parameters = *rows = made;
    stage->operations = 2 * (double)count / (double)row_count;
    return SGM_OK;
}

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

sgm_status sgm_stage_run_matrix(const sgm_stage *stage, const sgm_step *step)
{
    sgm_step real = *step;
    real.input = as_real(&step->input);
    real.output = as_real(&step->output);
    return sgm_stage_run_plan(stage, &real);
}
