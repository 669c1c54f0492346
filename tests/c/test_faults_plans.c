/* Devices, plans and the tuner, when an allocation, a thread or a driver fails. */
#include "faults/sweep.h"
#include "support/examples.h"

enum {
    CHANNELS = 5,
    SAMPLES = 6000,
};

typedef struct plan_case {
    sgm_device *device;
    const sgm_examples *examples;
    sgm_kernel_options problem;
    bool awkward; /* the call is cut into pieces, and the inputs have gaps if they may */
} plan_case;

/* Frees the plan too. */
static void run_call(sgm_device *device, sgm_example_call *call, bool awkward)
{
    for (int i = 0; is_going() && i < call->inputs + call->outputs; i++) {
        sgm_array *array = &call->arrays[i];
        for (int axis = 0; awkward && i < call->inputs && axis < array->axes; axis++)
            array->stride[axis] *= 2;
        *array = i < call->inputs ? with_noise(*array) : with_zeros(*array);
    }
    STEP(sgm_example_run(device, call));
    for (int i = 0; is_going() && i < call->outputs; i++)
        witness_array(&call->arrays[call->inputs + i]);
    sgm_plan_free(call->plan);
}

static void plan_and_run(sgm_device *device, const void *subject)
{
    const plan_case *own = subject;
    sgm_example_call call = {0};
    STEP(own->examples->plan(device, &own->problem, own->examples->variant, &call));
    run_call(device, &call, own->awkward && strcmp(own->examples->operation, "istft") != 0);
}

static sgm_status make_plan(void *test_case, const char *candidate, sgm_plan **plan)
{
    plan_case *own = test_case;
    sgm_example_call call = {0};
    own->problem.candidate = candidate;
    const sgm_status status =
        own->examples->plan(own->device, &own->problem, own->examples->variant, &call);
    *plan = call.plan;
    return status;
}

static void sweep_plan(void *test_case, const sgm_plan *plan)
{
    plan_case *own = test_case;
    const int first = !is_full_run() && one_in(2);
    for (int awkward = first; awkward <= first + is_full_run(); awkward++) {
        own->awkward = awkward;
        set_cramped(own->device, awkward);
        sweep(own->device, plan_and_run, own, "%s of %s by %s%s", own->examples->operation,
              sgm_type_name(own->problem.type), plan ? sgm_plan_choice(plan) : "itself",
              awkward ? ", in pieces" : "");
    }
    set_cramped(own->device, false);
}

static void each_operation_and_candidate(void **state)
{
    int count = 0;
    while (sgm_examples_at(count))
        count++;
    /* A software driver gets only so far in the usual run, so the seed says where to start. */
    const int start = (int)random_between(0, count - 1);
    for (int i = 0; i < count; i++) {
        plan_case own = {.device = *state, .examples = sgm_examples_at((start + i) % count)};
        for (int index = 0; own.examples->problems[index].type; index++) {
            own.problem = small_problem(own.examples, index, CHANNELS, SAMPLES);
            if (strcmp(own.examples->operation, "copy") != 0)
                for_each_candidate(&own, make_plan, sweep_plan);
            else if (is_affordable(*state, false))
                sweep_plan(&own, NULL);
        }
    }
    finish_sweeps();
}

/* The plans that the catalogue has no examples of, since they are made of others. */

static const double taps[] = {1, -0.5, 0.25, 2, 0.125, -1};

static sgm_array signal_of(sgm_type type, int64_t samples)
{
    return sgm_planar(NULL, type, CHANNELS, samples);
}

static sgm_example_call call_of(sgm_array input, sgm_array output)
{
    return (sgm_example_call){.arrays = {input, output}, .inputs = 1, .outputs = 1};
}

static void convolve(sgm_device *device, const void *subject)
{
    const bool is_complex = subject;
    const sgm_type type = is_complex ? SGM_C64 : SGM_F32;
    sgm_convolve_options options = SGM_CONVOLVE_DEFAULTS;
    options.taps = taps;
    options.tap_count = 3;
    options.complex_taps = is_complex;
    sgm_example_call call = call_of(signal_of(type, 100), signal_of(type, 102));
    STEP((is_complex ? sgm_correlate_plan : sgm_convolve_plan)(device, call.arrays, &options,
                                                               &call.plan));
    run_call(device, &call, false);
}

static void decimate(sgm_device *device, const void *subject)
{
    sgm_decimate_options options = SGM_DECIMATE_DEFAULTS;
    options.factor = 3;
    options.filter = subject ? SGM_DECIMATE_FIR : SGM_DECIMATE_IIR;
    sgm_example_call call = call_of(signal_of(SGM_F32, 300), signal_of(SGM_F32, 100));
    STEP(sgm_decimate_plan(device, call.arrays, &options, &call.plan));
    run_call(device, &call, false);
}

static void upfirdn(sgm_device *device, const void *subject)
{
    const sgm_type type = subject ? SGM_F64 : SGM_F32;
    const sgm_upfirdn_options options = {sizeof options, .taps = taps, .tap_count = 6, 3, 2};
    sgm_example_call call =
        call_of(signal_of(type, 100), signal_of(type, sgm_upfirdn_length(100, 6, 3, 2)));
    STEP(sgm_upfirdn_plan(device, call.arrays, &options, &call.plan));
    run_call(device, &call, false);
}

static void analytic(sgm_device *device, const void *subject)
{
    const int64_t length = subject ? 4099 : 64;
    sgm_example_call call = call_of(signal_of(SGM_F32, length), signal_of(SGM_C64, length));
    STEP(sgm_analytic_plan(device, call.arrays, NULL, &call.plan));
    run_call(device, &call, false);
}

static void fft_of_two_axes(sgm_device *device, const void *subject)
{
    sgm_fft_options options = SGM_FFT_DEFAULTS;
    options.kind = subject ? SGM_FFT_TO_REAL : SGM_FFT_FROM_REAL;
    options.axes = (const int[]){0, 1};
    options.axis_count = 2;
    const sgm_array real = signal_of(SGM_F32, 16);
    const sgm_array half = signal_of(SGM_C64, 9);
    sgm_example_call call = subject ? call_of(half, real) : call_of(real, half);
    STEP(sgm_fft_plan(device, &call.arrays[0], &call.arrays[1], &options, &call.plan));
    run_call(device, &call, false);
}

static void segments(sgm_device *device, const void *subject)
{
    sgm_spectrum_options options = SGM_SPECTRUM_DEFAULTS;
    options.segment = 16;
    const sgm_array input = signal_of(SGM_F32, 200);
    int64_t shape[] = {CHANNELS, 0, 0};
    STEP(sgm_spectrum_shape(&input, &options, &shape[1], &shape[2]));
    sgm_example_call call = call_of(input, sgm_dense(NULL, subject ? SGM_C64 : SGM_F32, 3, shape));
    STEP((subject ? sgm_stft_plan : sgm_spectrogram_plan)(device, &input, &options, &call.plan));
    run_call(device, &call, false);
}

static void cross_spectrum(sgm_device *device, const void *subject)
{
    sgm_spectrum_options options = SGM_SPECTRUM_DEFAULTS;
    options.segment = 16;
    options.average = subject ? SGM_AVERAGE_MEDIAN : SGM_AVERAGE_MEAN;
    const sgm_array input = signal_of(SGM_F32, 200);
    sgm_example_call call = {NULL, {input, input, signal_of(SGM_C64, 9)}, 2, 1};
    STEP(sgm_csd_plan(device, &input, &options, &call.plan));
    run_call(device, &call, false);
}

static void filter_with_state(sgm_device *device, const void *subject)
{
    sgm_iir_options options = SGM_IIR_DEFAULTS;
    options.sections = (const double[]){1, 1, 0, 2, -1, 0.5};
    options.section_count = 1;
    options.start = subject ? SGM_START_GIVEN : SGM_START_STEADY;
    options.gives_state = true;
    const sgm_array x = signal_of(SGM_F32, 200);
    const sgm_array state = sgm_dense(NULL, SGM_F64, 3, (const int64_t[]){1, CHANNELS, 2});
    sgm_example_call call = subject ? (sgm_example_call){NULL, {x, state, x, state}, 2, 2}
                                    : (sgm_example_call){NULL, {x, x, state}, 1, 2};
    STEP(sgm_iir_plan(device, &x, &options, &call.plan));
    run_call(device, &call, false);
}

static void find_events(sgm_device *device, const void *subject)
{
    sgm_peak_options peaks = SGM_PEAK_DEFAULTS;
    peaks.fields = SGM_CROSSING_FIELDS;
    peaks.polarity = SGM_POLARITY_BOTH;
    peaks.distance = 9;
    peaks.exclusion = 3;
    peaks.neighbours = 1;
    sgm_example_call call =
        call_of(signal_of(SGM_F32, 200), sgm_planar(NULL, SGM_F64, 1000, SGM_CROSSING_FIELDS));
    STEP(subject ? sgm_peak_plan(device, call.arrays, &peaks, &call.plan)
                 : sgm_crossing_plan(device, call.arrays, NULL, &call.plan));
    run_call(device, &call, false);
}

static void measure_peaks(sgm_device *device, const void *subject)
{
    const sgm_array input = with_noise(signal_of(subject ? SGM_F64 : SGM_F32, 200));
    const sgm_array table = with_zeros(sgm_planar(NULL, SGM_F64, 1, SGM_PEAK_MEASURE_FIELDS));
    ((double *)table.data)[SGM_PEAK_MEASURE_SAMPLE] = 50;
    sgm_plan *plan = NULL;
    STEP(sgm_peak_measure_plan(device, &input, NULL, &plan));
    STEP(sgm_run(plan, &input, &table));
    witness_array(&table);
    sgm_plan_free(plan);
}

/* Each has two forms, for a subject that is NULL and one that is not. */
static void each_compound_plan(void **state)
{
#define NAMED(function)     \
    {                       \
        function, #function \
    }
    static const struct {
        work run;
        const char *name;
    } all[] = {NAMED(convolve),       NAMED(decimate),          NAMED(upfirdn),
               NAMED(analytic),       NAMED(fft_of_two_axes),   NAMED(segments),
               NAMED(cross_spectrum), NAMED(filter_with_state), NAMED(find_events),
               NAMED(measure_peaks)};
    for (int i = 0; i < 2 * SGM_COUNT_OF(all) && is_affordable(*state, i == 0); i++)
        sweep(*state, all[i / 2].run, i % 2 ? all : NULL, "%s %d", all[i / 2].name, i % 2);
    finish_sweeps();
}

/* Small whole numbers, so that every direct candidate gives the same bits. */
static void filter_on_a_queue(sgm_device *device, sgm_fir_options options, int64_t samples)
{
    const sgm_array x = with_zeros(sgm_planar(NULL, SGM_F32, 2, samples));
    for (int64_t i = 0; i < 2 * samples; i++)
        ((float *)x.data)[i] = (float)(i % 7);
    options.taps = taps;
    options.tap_count = 2;
    sgm_plan *plan = NULL;
    sgm_queue *queue = NULL;
    sgm_buffer *buffers[2] = {NULL, NULL};
    STEP(sgm_fir_plan(device, &x, &options, &plan));
    STEP(sgm_queue_create(sgm_plan_device(plan), &queue));
    for (int i = 0; i < 2; i++)
        STEP(sgm_buffer_create(sgm_plan_device(plan), 2 * samples * sizeof(float), &buffers[i]));
    const sgm_array shape = sgm_planar(NULL, SGM_F32, 2, samples);
    const sgm_array there[] = {sgm_in_buffer(shape, buffers[0]), sgm_in_buffer(shape, buffers[1])};
    const sgm_call call = {sizeof call, &there[0], &there[1], 1, 1, .queue = queue};
    STEP(sgm_copy(sgm_plan_device(plan), queue, &x, &there[0]));
    STEP(sgm_submit(plan, &call));
    STEP(sgm_copy(sgm_plan_device(plan), queue, &there[1], &x));
    for (int64_t i = 0; i < 2 * samples; i += 997)
        witness(&(long){lrintf(2 * ((float *)x.data)[i])}, sizeof(long));
    sgm_queue_free(queue);
    sgm_buffer_free(buffers[0]);
    sgm_buffer_free(buffers[1]);
    sgm_plan_free(plan);
}

typedef struct opening {
    const char *name;
    bool cold; /* whether the cache of programs is empty */
} opening;

/* This is what starts threads, and compiles or loads a kernel. */
static void open_and_filter(sgm_device *unused, const void *subject)
{
    (void)unused;
    const opening *own = subject;
    if (own->cold)
        remove_all("cache/sigmill");
    const sgm_device_options options = {sizeof options, 3};
    sgm_fir_options fir = SGM_FIR_DEFAULTS;
    fir.candidate = "direct";
    sgm_device *device = NULL;
    STEP(sgm_device_open_with(own->name, &options, &device));
    filter_on_a_queue(device, fir, strncmp(own->name, "cpu", 3) == 0 ? 200000 : 2000);
    sgm_device_close(device);
}

static void opening_and_compiling(void **state)
{
    const sgm_device *device = *state;
    enter_scratch_folder();
    sweep(*state, open_and_filter, &(opening){device->name, true}, "a cold cache");
    sweep(*state, open_and_filter, &(opening){is_cpu(device) ? "auto" : device->name, false},
          "a warm cache");
    leave_scratch_folder();
    finish_sweeps();
}

static void tune(sgm_device *device, const void *subject)
{
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.tune = *(const sgm_tune *)subject;
    filter_on_a_queue(device, options, 2000);
}

static void tuning_and_recalling(void **state)
{
    if (!is_affordable(*state, false))
        return;
    enter_scratch_folder();
    sweep(*state, tune, &(sgm_tune){SGM_TUNE_NOW}, "tuning");
    sweep(*state, tune, &(sgm_tune){SGM_TUNE_AUTO}, "recalling a choice");
    leave_scratch_folder();
    finish_sweeps();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_operation_and_candidate),
        cmocka_unit_test(each_compound_plan),
        cmocka_unit_test(opening_and_compiling),
        cmocka_unit_test(tuning_and_recalling),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
