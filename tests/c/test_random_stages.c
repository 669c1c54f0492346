/* Random pipelines of the library's own stages, in random blocks, ranges and chunks, against each
 * stage run once over the whole signal on the CPU. tests/python/test_cli_random_stages.py has SciPy
 * judge such results. */
#include "pipeline/pipeline.h"
#include "support/reference.h"
#include "support/stage_menu.h"
#include "support/stream_case.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RATE 1000
#define CHANNELS 6

/* A stage that cannot follow the ones before it is left out. */
static bool try_stage(stream_case *own, sgm_device *cpu, const sgm_signal *signal, const char *text)
{
    const size_t length = strlen(own->text);
    SAY(own, " %s", text);
    sgm_pipeline *pipeline = NULL;
    if (sgm_pipeline_create(cpu, signal, own->text, NULL, &pipeline) != SGM_OK)
        own->text[length] = '\0';
    sgm_pipeline_free(pipeline);
    return own->text[length];
}

static sgm_view whole_view(const sgm_signal *signal)
{
    const sgm_view shape = {
        .type = signal->type, .width = 1, .rows = signal->channel_count, .samples = signal->length};
    return sgm_view_packed(&shape, SGM_PLANAR, calloc((size_t)sgm_view_bytes(&shape) + 1, 1));
}

static int64_t value_count(const sgm_view *view)
{
    return view->rows * view->samples * sgm_part_count(view->type);
}

static void put_values(const exact *values, const sgm_view *view)
{
    for (int64_t i = 0; i < value_count(view); i++) {
        if (view->type == SGM_F32)
            ((float *)view->data)[i] = (float)values[i];
        else
            ((double *)view->data)[i] = (double)values[i];
    }
}

/* Takes a stage's output as what is wanted, and returns its peak outside the digital channel. */
static double take_values(stream_case *own, const sgm_view *view)
{
    const int64_t filtered = value_count(view) / view->rows * (view->rows - (own->digital != NULL));
    double peak = 0;
    replace_wanted(own, noise_values(value_count(view), 0));
    for (int64_t i = 0; i < filtered; i++) {
        own->wanted[i] = sgm_real_type(view->type) == SGM_F32 ? ((const float *)view->data)[i]
                                                              : ((const double *)view->data)[i];
        peak = fmax(peak, fabs((double)own->wanted[i]));
    }
    return peak;
}

static sgm_view run_once(sgm_device *cpu, const sgm_stage *stage, const sgm_view *input)
{
    sgm_step step = {.input = *input, .output = whole_view(stage->output), .fresh = true};
    assert_ok(sgm_queue_create(cpu, &step.queue));
    assert_ok(sgm_buffer_create(cpu, (size_t)stage->state_bytes, &step.state));
    if (input->samples > 0)
        assert_ok(stage->methods->run(stage, &step));
    sgm_buffer_free(step.state);
    sgm_queue_free(step.queue);
    return step.output;
}

/* Each stage may add the error that a recursive filter is allowed. */
static void want_one_shot(stream_case *own, sgm_device *cpu, const sgm_signal *signal)
{
    sgm_pipeline *whole = NULL;
    assert_ok(sgm_pipeline_create(cpu, signal, own->text, NULL, &whole));
    sgm_view view = whole_view(whole->physical);
    put_values(own->wanted, &view);
    double peak = take_values(own, &view);
    for (int i = 0; i < whole->stage_count; i++) {
        const sgm_view output = run_once(cpu, &whole->stages[i], &view);
        free(view.data);
        view = output;
        change_rate(own, whole->stages[i].reach.up, whole->stages[i].reach.down);
        peak = fmax(peak, take_values(own, &view));
        own->largest_error += peak * (own->type == SGM_F32 ? 1e-5 : 1e-8);
    }
    own->type = view.type;
    free(view.data);
    sgm_pipeline_free(whole);
}

/* Gives the channels what deskew and the references go by. */
static void describe_probe(sgm_signal *signal)
{
    for (int64_t c = 0; c < CHANNELS; c++) {
        sgm_channel channel = *sgm_signal_channel(signal, c);
        channel.skew = (double)(c % 3) / 3;
        channel.shank = c % 2;
        channel.has_position = true;
        channel.position[1] = 20 * (double)c;
        assert_ok(sgm_signal_set_channel(signal, c, &channel));
    }
}

/* The case has the menu's entry `wanted`, and some others that it counts in `uses`. */
static void try_case(sgm_device *device, int menu_size, int wanted, int *uses)
{
    static const int64_t samples[] = {0, 1, 9, 150, 1500, 4000};
    stream_case own = {.device = device, .channels = CHANNELS, .samples = random_of(samples)};
    own.type = is_cpu(device) || is_full_run() ? random_precision(device) : SGM_F32;
    sgm_device *cpu = device->host;
    sgm_signal *signal = make_input(&own, RATE);
    describe_probe(signal);
    const int64_t count = random_between(1, 4);
    const int64_t place = random_between(0, count - 1);
    for (int64_t i = 0; i < count; i++) {
        const int64_t entry = i == place ? wanted : random_between(0, menu_size - 1);
        uses[entry] += try_stage(&own, cpu, signal, stage_menu[entry]);
    }
    describe_case("%s x %ld:%s", sgm_type_name(own.stored), (long)own.samples, own.text);
    want_one_shot(&own, cpu, signal);
    assert_ok(sgm_pipeline_create(device, signal, own.text, NULL, &own.pipeline));
    sgm_signal_free(signal);
    check_blocks_and_ranges(&own);
}

static void random_pipelines_equal_one_shot(void **state)
{
    int uses[MOST_MENU_ENTRIES] = {0};
    int size = GPU_MENU_ENTRIES;
    while (stage_menu[size] && (is_cpu(*state) || is_full_run()))
        size++;
    const int cases = case_count(is_cpu(*state) ? 4 * size : 2 * size);
    for (int i = 0; i < cases; i++)
        try_case(*state, size, i % size, uses);
    for (int i = 0; i < size && cases >= 4 * size; i++)
        check(uses[i] > 0, "%s was never accepted", stage_menu[i]);
}

static void the_menu_has_every_stage(void **state)
{
    (void)state;
    for (int i = 0; sgm_stage_describe(i); i++) {
        const char *name = sgm_stage_describe(i)->name;
        /* These are fitted, change the channels or are written for a number of them. */
        bool found = strstr("whiten pca bipolar matrix positions", name) != NULL;
        for (int entry = 0; stage_menu[entry]; entry++)
            found |= strstr(stage_menu[entry], name) != NULL;
        check(found, "add %s to tests/c/support/stage_menu.c", name);
    }
}

static sgm_stream *open_stream(sgm_device *device, double rate, const char *stages, int64_t chunk,
                               sgm_pipeline **pipeline)
{
    sgm_signal *signal = NULL;
    sgm_stream *stream = NULL;
    assert_ok(sgm_signal_create(SGM_F32, 1, SGM_UNKNOWN_LENGTH, rate, &signal));
    assert_ok(sgm_pipeline_create(device, signal, stages, NULL, pipeline));
    assert_ok(sgm_stream_create(
        *pipeline, &(sgm_stream_options){sizeof(sgm_stream_options), chunk, NULL}, &stream));
    sgm_signal_free(signal);
    return stream;
}

static void tiny_blocks_carry_the_state(void **state)
{
    static const int64_t sizes[] = {1, 2, 0, 1, 5, 3};
    static const float x[] = {-7, -7, -7, -7, -7};
    float y[12];
    sgm_pipeline *pipeline = NULL;
    sgm_stream *stream = open_stream(*state, 200, "highpass:2,order=8,phase=causal", 0, &pipeline);
    assert_int_equal(sgm_stream_latency(stream), 0);
    for (int64_t i = 0, done = 0, count = 0; i < SGM_COUNT_OF(sizes); i++, done += count) {
        const sgm_array block = sgm_planar(x, SGM_F32, 1, sizes[i]);
        const sgm_array output = sgm_planar(y + done, SGM_F32, 1, sizes[i]);
        assert_ok(sgm_stream_push(stream, &block, &output, &count));
        assert_int_equal(count, sizes[i]);
    }
    assert_float_equal(y[0], -5.958645, 7e-5);
    assert_float_equal(y[1], -4.039605, 7e-5);
    assert_float_equal(y[2], -2.430917, 7e-5);
    assert_float_equal(y[11], 2.730276, 7e-5);
    sgm_stream_free(stream);
    sgm_pipeline_free(pipeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_pipelines_equal_one_shot),
        cmocka_unit_test(the_menu_has_every_stage),
        cmocka_unit_test(tiny_blocks_carry_the_state),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
