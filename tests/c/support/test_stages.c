#include "support/test_stages.h"

#include "support/unit.h"

#include <math.h>
#include <stdlib.h>

#define MOST_CLASSES 64

int64_t rims_steps;

static sgm_array host_like(const sgm_view *view)
{
    sgm_array array = sgm_planar(NULL, SGM_F64, view->rows, view->samples);
    array.data = calloc((size_t)(view->rows * view->samples), sizeof(double));
    return array;
}

static double *fetch(sgm_queue *queue, const sgm_view *view)
{
    const sgm_array from = sgm_view_array(view);
    const sgm_array to = host_like(view);
    assert_ok(sgm_copy(queue->device, queue, &from, &to));
    return to.data;
}

static void send(sgm_queue *queue, double *values, const sgm_view *view)
{
    const sgm_array from = sgm_planar(values, SGM_F64, view->rows, view->samples);
    const sgm_array to = sgm_view_array(view);
    assert_ok(sgm_copy(queue->device, queue, &from, &to));
    free(values);
}

static sgm_status prepare_nothing(sgm_stage *stage, const sgm_setting *setting)
{
    (void)stage, (void)setting;
    return SGM_OK;
}

static sgm_status run_leak(const sgm_stage *stage, const sgm_step *step)
{
    const sgm_view shape = {.type = SGM_F64, .width = 1, .rows = step->input.rows, .samples = 1};
    const sgm_view state = sgm_buffer_view(step->state, &shape, SGM_PLANAR);
    double *last = step->fresh ? host_like(&state).data : fetch(step->queue, &state);
    double *x = fetch(step->queue, &step->input);
    assert_int_equal(step->input.samples, step->output.samples);
    for (int64_t i = 0; i < shape.rows * step->input.samples; i++) {
        double *own = &last[i / step->input.samples];
        x[i] = *own = x[i] + *(double *)stage->parameters * *own;
    }
    send(step->queue, x, &step->output);
    send(step->queue, last, &state);
    return SGM_OK;
}

static sgm_status configure_leak(sgm_stage *stage, const sgm_arguments *arguments)
{
    static const sgm_stage_methods methods = {
        .prepare = prepare_nothing, .run = run_leak, .by_channel = true};
    stage->methods = &methods;
    stage->parameters = malloc(sizeof(double));
    *(double *)stage->parameters = arguments->numbers[0];
    stage->state_bytes = stage->output->channel_count * (int64_t)sizeof(double);
    stage->warm_up = (int64_t)(log(1e-17) / log(arguments->numbers[0]));
    return SGM_OK;
}

static sgm_status run_ratio(const sgm_stage *stage, const sgm_step *step)
{
    double *x = fetch(step->queue, &step->input);
    double *y = host_like(&step->output).data;
    for (int64_t c = 0; c < step->output.rows; c++) {
        const double *row = x + c * step->input.samples;
        for (int64_t j = 0; j < step->output.samples; j++) {
            const int64_t i = (step->output_position + j) * stage->reach.down / stage->reach.up -
                              step->input_position;
            assert_in_range(i, 0, step->input.samples - 1);
            y[c * step->output.samples + j] =
                row[i] + (i + 1 < step->input.samples ? 2 * row[i + 1] : 0);
        }
    }
    send(step->queue, y, &step->output);
    free(x);
    return SGM_OK;
}

static sgm_status configure_ratio(sgm_stage *stage, const sgm_arguments *arguments)
{
    static const sgm_stage_methods methods = {
        .prepare = prepare_nothing, .run = run_ratio, .by_channel = true};
    stage->methods = &methods;
    stage->reach = (sgm_reach){0, 1, (int64_t)arguments->numbers[0], (int64_t)arguments->numbers[1],
                               SGM_EDGE_ZEROS};
    return SGM_OK;
}

static sgm_status run_rims(const sgm_stage *stage, const sgm_step *step)
{
    const int64_t inputs = step->input.samples;
    const int64_t reach = stage->reach.after;
    double *x = fetch(step->queue, &step->input);
    double *y = host_like(&step->output).data;
    for (int64_t c = 0; c < step->output.rows; c++) {
        for (int64_t j = 0; j < step->output.samples; j++) {
            const int64_t i = step->output_position + j - step->input_position;
            y[c * step->output.samples + j] = (i >= reach ? x[c * inputs + i - reach] : 0) -
                                              (i + reach < inputs ? x[c * inputs + i + reach] : 0);
        }
    }
    send(step->queue, y, &step->output);
    free(x);
    rims_steps++;
    return SGM_OK;
}

static sgm_status configure_rims(sgm_stage *stage, const sgm_arguments *arguments)
{
    static const sgm_stage_methods methods = {
        .prepare = prepare_nothing, .run = run_rims, .by_channel = true, .repeats_reach = true};
    stage->methods = &methods;
    stage->reach.before = stage->reach.after = (int64_t)arguments->numbers[0];
    return SGM_OK;
}

/* The parameters are the number of samples seen, then each channel's sum. */
static sgm_status learn_means(sgm_stage *stage, sgm_queue *queue, const sgm_view *chunk)
{
    double *sums = stage->parameters;
    double *x = fetch(queue, chunk);
    sums[0] += (double)chunk->samples;
    for (int64_t i = 0; i < chunk->rows * chunk->samples; i++)
        sums[1 + i / chunk->samples] += x[i];
    free(x);
    return SGM_OK;
}

static sgm_status conclude_means(sgm_stage *stage)
{
    const double *sums = stage->parameters;
    for (int64_t c = 0; c < stage->fit_columns; c++)
        stage->fit[c] = sums[1 + c] / sums[0];
    return SGM_OK;
}

static sgm_status run_centre(const sgm_stage *stage, const sgm_step *step)
{
    double *x = fetch(step->queue, &step->input);
    for (int64_t i = 0; i < step->input.rows * step->input.samples; i++)
        x[i] -= stage->fit[i / step->input.samples];
    send(step->queue, x, &step->output);
    return SGM_OK;
}

static sgm_status configure_centre(sgm_stage *stage, const sgm_arguments *arguments)
{
    (void)arguments;
    static const sgm_stage_methods methods = {.learn = learn_means,
                                              .conclude = conclude_means,
                                              .prepare = prepare_nothing,
                                              .run = run_centre};
    stage->methods = &methods;
    stage->fit_rows = 1;
    stage->fit_columns = stage->output->channel_count;
    stage->parameters = calloc((size_t)stage->output->channel_count + 1, sizeof(double));
    return SGM_OK;
}

sgm_status create_test_pipeline(sgm_device *device, const sgm_signal *input, const char *stages,
                                sgm_pipeline **pipeline)
{
    static const sgm_stage_option *const none[] = {NULL};
    static const sgm_stage_class leak = {{"leak", "A", "", none}, 1, 1, 0, configure_leak};
    static const sgm_stage_class ratio = {{"ratio", "U,D", "", none}, 2, 2, 0, configure_ratio};
    static const sgm_stage_class centre = {{"centre", "", "", none}, 0, 0, 0, configure_centre};
    static const sgm_stage_class rims = {{"rims", "N", "", none}, 1, 1, 0, configure_rims};
    static const sgm_stage_class *classes[MOST_CLASSES] = {&leak, &ratio, &centre, &rims};
    for (int i = 0; sgm_stage_classes[i]; i++)
        classes[4 + i] = sgm_stage_classes[i];
    return sgm_pipeline_create_from(classes, device, input, stages, NULL, pipeline);
}
