/* Pipelines, fitting, designs and cytometry, when an allocation, a thread or a driver fails. */
#include "faults/sweep.h"
#include "support/stage_menu.h"

#include <string.h>

enum {
    CHANNELS = 7,
    SAMPLES = 1500,
    EVENTS = 6000,
};

static sgm_status read_array(void *user, int64_t first, const sgm_array *block)
{
    const sgm_array *all = user;
    const int16_t *from = all->data;
    for (int64_t c = 0; c < block->size[0]; c++)
        for (int64_t t = 0; t < block->size[1]; t++)
            ((int16_t *)block->data)[block->offset + c * block->stride[0] + t * block->stride[1]] =
                from[c * all->size[1] + first + t];
    return SGM_OK;
}

static sgm_status push_all(sgm_stream *stream, const sgm_array *input, const sgm_array *output)
{
    sgm_stream_reset(stream);
    sgm_status status = SGM_OK;
    int64_t done = 0;
    for (int64_t first = 0; status == SGM_OK && first <= SAMPLES; first += SAMPLES / 2) {
        const sgm_array block = sgm_slice(*input, 1, first, SAMPLES / 2);
        const sgm_array room = sgm_slice(*output, 1, done, output->size[1] - done);
        int64_t produced = 0;
        status = first < SAMPLES ? sgm_stream_push(stream, &block, &room, &produced)
                                 : sgm_stream_flush(stream, &room, &produced);
        done += produced;
    }
    return status;
}

static sgm_array room_for(const sgm_pipeline *pipeline)
{
    const sgm_signal *result = sgm_pipeline_output(pipeline);
    return with_zeros(sgm_planar(NULL, sgm_signal_type(result), sgm_signal_channels(result),
                                 sgm_signal_length(result)));
}

static void push_read_and_run(const sgm_pipeline *pipeline, const sgm_source *source)
{
    const sgm_array output = room_for(pipeline);
    const sgm_array part = sgm_slice(output, 1, 0, 100);
    const sgm_call call = {sizeof call, source->user, &output, 1, .output_count = 1};
    sgm_stream *stream = NULL;
    STEP(sgm_stream_create(pipeline, NULL, &stream));
    STEP(push_all(stream, source->user, &output));
    witness_array(&output);
    STEP((sgm_stream_reset(stream), sgm_stream_read(stream, source, 200, &part)));
    witness_array(&output);
    STEP((sgm_stream_reset(stream), sgm_stream_run(stream, &call)));
    witness_array(&output);
    sgm_stream_free(stream);
}

static void pass_on_fits(const sgm_pipeline *from, sgm_pipeline *to)
{
    for (int stage; is_going() && (stage = sgm_pipeline_next_to_fit(to)) >= 0;) {
        int64_t rows = 0;
        int64_t columns = 0;
        const double *fit = sgm_pipeline_get_fit(from, stage, &rows, &columns);
        LAST_CHANCE(sgm_pipeline_set_fit(to, stage, fit, rows, columns));
    }
}

static void run_stages(sgm_device *device, const void *stages)
{
    sgm_array input = with_noise(sgm_planar(NULL, SGM_I16, CHANNELS, SAMPLES));
    const sgm_source source = {sizeof source, read_array, &input, SGM_PLANAR};
    sgm_signal *signal = NULL;
    sgm_pipeline *pipeline = NULL;
    describe_probe(SGM_I16, CHANNELS, SAMPLES, &signal);
    STEP(sgm_pipeline_create(device, signal, stages, NULL, &pipeline));
    if (is_going() && sgm_pipeline_next_to_fit(pipeline) >= 0) {
        sgm_pipeline *fitted[2] = {NULL, NULL};
        for (int i = 0; i < 2; i++)
            STEP(sgm_pipeline_create(device, signal, stages, NULL, &fitted[i]));
        LAST_CHANCE(sgm_pipeline_fit_array(fitted[0], &input));
        LAST_CHANCE(sgm_pipeline_fit(fitted[1], &source));
        pass_on_fits(fitted[0], pipeline);
        sgm_pipeline_free(fitted[0]);
        sgm_pipeline_free(fitted[1]);
    }
    if (is_going())
        push_read_and_run(pipeline, &source);
    sgm_pipeline_free(pipeline);
    sgm_signal_free(signal);
}

static void each_stage(void **state)
{
    static const char *const more[] = {
        "bipolar:pairs=0-1+2-3",
        "matrix:1,0,2,0,0,1,0,1,0,0,3,0",
        "positions:0,0,1,5,2,1,3,7,4,2,5,9 laplacian",
        "reference:median,exclude=bad",
    };
    if (!is_cpu(*state))
        sweep(*state, run_stages, "gain:2", "gain:2");
    for (int i = 0; stage_menu[i] && is_affordable(*state, false); i++)
        sweep(*state, run_stages, stage_menu[i], "%s", stage_menu[i]);
    for (int i = 0; i < SGM_COUNT_OF(more) && is_affordable(*state, false); i++)
        sweep(*state, run_stages, more[i], "%s", more[i]);
    finish_sweeps();
}

/* The memory limit makes it read groups of channels. */
static void read_in_groups(sgm_device *device, const void *stages)
{
    sgm_array input = with_noise(sgm_planar(NULL, SGM_I16, 32, 30000));
    const sgm_source source = {sizeof source, read_array, &input, SGM_PLANAR};
    const sgm_array output = with_zeros(sgm_planar(NULL, SGM_F32, 32, 100));
    const sgm_pipeline_options options = {sizeof options, .memory_limit = 2 * SGM_MIB};
    sgm_signal *signal = NULL;
    sgm_pipeline *pipeline = NULL;
    sgm_stream *stream = NULL;
    STEP(sgm_signal_create(SGM_I16, 32, 30000, 1000, &signal));
    STEP(sgm_pipeline_create(device, signal, stages, &options, &pipeline));
    STEP(sgm_stream_create(pipeline, NULL, &stream));
    STEP((sgm_stream_reset(stream), sgm_stream_read(stream, &source, 15000, &output)));
    witness_array(&output);
    sgm_stream_free(stream);
    sgm_pipeline_free(pipeline);
    sgm_signal_free(signal);
}

static void accumulate(sgm_device *device, const void *subject)
{
    (void)subject;
    const sgm_array block = with_noise(sgm_planar(NULL, SGM_F32, CHANNELS, SAMPLES));
    double matrix[CHANNELS * CHANNELS] = {0};
    sgm_moments moments[CHANNELS] = {0};
    const sgm_channel_health health = {sizeof health, NULL, (double[CHANNELS]){0},
                                       (double[CHANNELS]){0}};
    sgm_covariance *sums[2] = {NULL, NULL};
    sgm_plan *plan = NULL;
    for (int i = 0; i < 2; i++) {
        STEP(sgm_covariance_create(device, &block, NULL, &sums[i]));
        LAST_CHANCE(sgm_covariance_add(sums[i], NULL, &block));
    }
    LAST_CHANCE(sgm_covariance_merge(sums[0], sums[1]));
    STEP(sgm_covariance_read(sums[0], matrix, NULL));
    STEP(sgm_moments_plan(device, &block, NULL, &plan));
    STEP(sgm_moments_add(plan, NULL, &block, moments));
    STEP(sgm_judge_channels(device, &block, NULL, NULL, &health));
    witness(matrix, sizeof matrix);
    witness(moments, sizeof moments);
    witness(&health.ratios[1], sizeof(double));
    sgm_plan_free(plan);
    sgm_covariance_free(sums[0]);
    sgm_covariance_free(sums[1]);
}

static void long_reaches_and_sums(void **state)
{
    if (is_affordable(*state, false)) {
        sweep(*state, read_in_groups, "highpass:1,order=2 reference:mean", "groups");
        sweep(*state, accumulate, NULL, "sums");
    }
    finish_sweeps();
}

static void stages_that_need_lapacke(void **state)
{
    static const char *const all[] = {"whiten", "highpass:100 whiten:neighbours=3 pca:2",
                                      "laplacian:method=spline"};
    if (sgm_symmetric_eigen(&(double){1}, 1, &(double){0}, &(double){0}) == SGM_ERROR_UNSUPPORTED)
        absent("lapacke", sgm_last_error());
    for (int i = 0; i < SGM_COUNT_OF(all) && is_affordable(*state, false); i++)
        sweep(*state, run_stages, all[i], "%s", all[i]);
    finish_sweeps();
}

static void prepare_events(sgm_device *device, const void *subject)
{
    (void)subject;
    sgm_array events = with_noise(sgm_interleaved(NULL, SGM_F32, 2, EVENTS));
    const sgm_array good = with_zeros(sgm_planar(NULL, SGM_U8, 1, EVENTS));
    STEP(sgm_remove_margins(&events, NULL, good.data));
    witness_array(&good);
    STEP(sgm_remove_doublets(&events, 0, 1, NULL, good.data));
    STEP(sgm_keep_events(&events, good.data));
    STEP(sgm_compensate(device, &events, NULL, 2, (const double[]){1, 0.1, 0.2, 1}));
    STEP(sgm_arcsinh(device, &events, NULL, 2, 5));
    STEP(sgm_logicle(device, &events, NULL, 2, NULL));
    witness_array(&events);
}

/* The first channel jumps for a while, and the last is constant, which gives a warning. */
static void judge_events(sgm_device *device, const void *subject)
{
    (void)subject;
    const sgm_array events = with_noise(sgm_planar(NULL, SGM_F64, 3, EVENTS));
    double *values = events.data;
    for (int i = 0; i < EVENTS; i++) {
        values[i] += values[2 * EVENTS + i] + (i / 600 == 4 ? 30 : 0);
        values[2 * EVENTS + i] = 1;
    }
    sgm_peacoqc_options options = SGM_PEACOQC_DEFAULTS;
    options.force_it = 5;
    sgm_peacoqc_result *result = NULL;
    STEP(sgm_peacoqc(device, &events, &options, &result));
    if (is_going()) {
        witness(result->good, EVENTS);
        witness(&result->node_count, sizeof result->node_count);
        for (int i = 0; i < result->warning_count; i++)
            witness_text(result->warnings[i]);
    }
    sgm_peacoqc_result_free(result);
}

static void cytometry(void **state)
{
    const sgm_device *device = *state;
    if (is_cpu(device))
        sweep(*state, prepare_events, NULL, "preparing events");
    if (is_affordable(device, false) && sgm_device_describe(device)->has_float64)
        sweep(*state, judge_events, NULL, "PeacoQC");
    finish_sweeps();
}

static void design(sgm_device *device, const void *subject)
{
    (void)device;
    (void)subject;
    double values[6 * SGM_MAX_SECTIONS] = {0};
    int count = 0;
    sgm_firwin_options fir = SGM_FIRWIN_DEFAULTS;
    fir.cutoffs = &(double){0.2};
    fir.cutoff_count = 1;
    STEP(sgm_firwin(&fir, 31, values));
    witness(values, sizeof values);
    STEP(sgm_tf2sos((const double[]){1, 2, 3, 1}, 4, (const double[]){4, 1, 1}, 3, &count, values));
    witness(values, sizeof values);
}

static void export_kernel(sgm_device *device, const void *subject)
{
    (void)device;
    sgm_kernel_source *source = NULL;
    STEP(sgm_kernel_export("fir_direct", subject, NULL, &source));
    witness_text(source ? source->text : NULL);
    sgm_kernel_source_free(source);
}

static void designs_and_exports(void **state)
{
    if (is_cpu(*state)) {
        sweep(*state, design, NULL, "designs");
        sweep(*state, export_kernel, "cuda", "an export");
    }
    finish_sweeps();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stage),
        cmocka_unit_test(long_reaches_and_sums),
        cmocka_unit_test(stages_that_need_lapacke),
        cmocka_unit_test(cytometry),
        cmocka_unit_test(designs_and_exports),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
