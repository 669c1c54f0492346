/* What holds for spectra without a reference: identities, positions, and refusals. */
#include "device/device.h"
#include "support/spectra.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void the_inverse_undoes_the_stft(void **state)
{
    for (int i = 0; i < case_count(is_cpu(*state) ? 24 : 1); i++) {
        spectrum_case own = small_spectrum(*state, STFT, random_between(1, 9), 0);
        sgm_spectrum_options *options = &own.options;
        if (i > 0) {
            own.type = one_in(3) ? SGM_C64 : random_precision(own.device);
            options->segment = random_between(4, 700);
            options->overlap = random_between(options->segment / 2, options->segment * 7 / 8);
            options->fft_length = options->segment + (one_in(2) ? random_between(1, 99) : 0);
            options->two_sided = one_in(3);
        }
        own.samples = options->segment + random_between(0, 3000);
        own.from = random_placement();
        own.to = random_placement();
        options->scaling = (sgm_scaling)random_between(SGM_SCALING_DENSITY, SGM_SCALING_NONE);
        options->edge = (sgm_edge)random_between(SGM_EDGE_ZEROS, SGM_EDGE_ODD);
        exact *x = spectrum_noise(&own);
        exact *spectra = spectrum_of(&own, x);
        own.kind = ISTFT;
        exact *back = spectrum_of(&own, spectra);
        check_close(back, x, spectrum_output(&own).values, accuracy_of(own.type), 0);
        free(back);
        free(spectra);
        free(x);
    }
}

static void a_density_integrates_to_the_mean_square(void **state)
{
    static double boxcar[5000];
    for (int i = 0; i < SGM_COUNT_OF(boxcar); i++)
        boxcar[i] = 1;
    for (int i = 0; i < case_count(is_cpu(*state) ? 12 : 1); i++) {
        const int64_t size = random_between(2, SGM_COUNT_OF(boxcar));
        spectrum_case own = small_spectrum(*state, WELCH, 1, size * random_between(1, 9));
        own.type = random_precision(own.device);
        own.options.segment = size;
        own.options.overlap = 0;
        own.options.fft_length = size + random_between(0, 3);
        own.options.window = boxcar;
        own.options.rate = 250;
        own.options.detrend = SGM_DETREND_NONE;
        own.options.two_sided = one_in(2);
        exact *x = spectrum_noise(&own);
        exact *density = spectrum_of(&own, x);
        exact integral = 0;
        exact mean_square = 0;
        for (int64_t k = 0; k < spectrum_output(&own).values; k++)
            integral += density[k] * 250 / own.options.fft_length;
        for (int64_t t = 0; t < own.samples; t++)
            mean_square += x[t] * x[t] / own.samples;
        check_close(&integral, &mean_square, 1, accuracy_of(own.type), 0);
        free(density);
        free(x);
    }
}

static sgm_array part_of(sgm_array array, sgm_range samples)
{
    array.offset += samples.begin * array.stride[1];
    array.size[1] = sgm_range_size(samples);
    return array;
}

/* The input that some outputs need, and no more. The segments are 16 long, centred, and 8 apart. */
static sgm_range needed_for(spectrum_kind kind, sgm_range outputs, int64_t inputs)
{
    if (kind == ISTFT)
        return (sgm_range){outputs.begin / 8, sgm_min((outputs.end + 7) / 8 + 1, inputs)};
    return (sgm_range){sgm_clamp(8 * outputs.begin - 8, 0, inputs - 9),
                       sgm_clamp(8 * outputs.end, 9, inputs)};
}

static exact *run_in_chunks(const spectrum_case *own, exact *x, bool trims_input)
{
    sgm_plan *plan = NULL;
    assert_ok(spectrum_plan(own, NULL, &plan));
    guarded input = spectrum_guarded(own, false);
    guarded output = spectrum_guarded(own, true);
    guarded_put(&input, x);
    for (sgm_range outputs = {0, 1}; outputs.begin < output.samples;) {
        const sgm_range inputs = trims_input ? needed_for(own->kind, outputs, input.samples)
                                             : (sgm_range){0, input.samples};
        const sgm_array from = part_of(input.array, inputs);
        const sgm_array to = part_of(output.array, outputs);
        /* Far into a recording, at a whole number of hops. */
        const int64_t segments = trims_input ? 0 : INT64_C(5000000000);
        sgm_call call = SGM_CALL_DEFAULTS;
        call.inputs = &from;
        call.outputs = &to;
        call.input_position = inputs.begin + segments * (own->kind == ISTFT ? 1 : 8);
        call.output_position = outputs.begin + segments * (own->kind == ISTFT ? 8 : 1);
        if (own->kind != ISTFT && call.input_position + from.size[1] < 16)
            call.inputs = &input.array;
        assert_ok(sgm_submit(plan, &call));
        const int64_t rest = output.samples - outputs.end;
        outputs = (sgm_range){outputs.end, outputs.end + random_between(1, rest / 2 + 1)};
    }
    guarded_free(&input);
    sgm_plan_free(plan);
    return guarded_take(&output);
}

static void chunks_at_positions_change_nothing(void **state)
{
    for (int i = 0; i < case_count(12); i++) {
        spectrum_case own = small_spectrum(*state, (spectrum_kind)(i % 3), 3, 0);
        own.samples = random_between(16, 700);
        own.from = random_placement();
        own.to = random_placement();
        own.options.centred = true;
        own.options.padded = one_in(2);
        own.options.edge = (sgm_edge)random_between(SGM_EDGE_ZEROS, SGM_EDGE_ODD);
        exact *x = spectrum_noise(&own);
        exact *whole = spectrum_of(&own, x);
        exact *joined = run_in_chunks(&own, x, i % 2);
        check_close(joined, whole, spectrum_output(&own).values, accuracy_of(own.type), 0);
        free(joined);
        free(whole);
        free(x);
    }
}

/* Every segment is the same, so that rounding errors would all add up. */
static void a_mean_of_many_runs_loses_no_accuracy(void **state)
{
    const int64_t hops = is_brief_run() ? 5000 : is_full_run() ? 1000000 : 150000;
    for (spectrum_kind kind = WELCH; kind <= CSD; kind++) {
        spectrum_case one = small_spectrum(*state, kind, 1, 16);
        spectrum_case many = small_spectrum(*state, kind, 1, 8 * hops);
        exact *period = spectrum_noise(&one);
        exact *x = noise_values(2 * many.samples, 0);
        for (int64_t t = 0; t < 2 * many.samples; t++)
            x[t] = period[t % 8];
        exact *wanted = reference_spectrum(&one, x);
        for (int cramped = 0; cramped < 2; cramped++) {
            set_cramped(*state, cramped);
            exact *got = spectrum_of(&many, x);
            check_close(got, wanted, spectrum_output(&one).values, accuracy_of(SGM_F32), 0);
            free(got);
        }
        free(wanted);
        free(x);
        free(period);
    }
}

static bool note_progress(void *user, double done)
{
    double *notes = user;
    assert_true(done > notes[0] && done <= 1);
    notes[0] = done;
    notes[1]++;
    return true;
}

/* Its channel axes cannot be walked with one stride, and its segments cross in many pieces. */
static void an_average_crosses_once_and_reports_progress(void **state)
{
    static float x[2][3][9000];
    static float power[2][2][9];
    for (int i = 0; i < 6; i++)
        for (int t = 0; t < 9000; t++)
            x[i / 3][i % 3][t] = (float)(t % 2 ? i : -i);
    sgm_array input = sgm_dense(x, SGM_F32, 3, (const int64_t[]){2, 3, 9000});
    input.size[1] = 2;
    const sgm_array output = sgm_dense(power, SGM_F32, 3, (const int64_t[]){2, 2, 9});
    sgm_spectrum_options options = small_spectrum(*state, WELCH, 1, 1).options;
    options.scaling = SGM_SCALING_SPECTRUM;
    sgm_plan *plan = NULL;
    assert_ok(sgm_welch_plan(*state, &input, &options, &plan));
    double notes[2] = {0, 0};
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input;
    call.outputs = &output;
    call.progress = note_progress;
    call.user = notes;
    sgm_device *device = *state;
    device->limits.staging_bytes = is_cpu(device) ? 16 : 8 * SGM_KIB;
    const int64_t up = device->uploaded;
    const int64_t down = device->downloaded;
    assert_ok(sgm_submit(plan, &call));
    sgm_plan_free(plan);

    assert_true(notes[0] == 1 && notes[1] > 4);
    assert_float_equal(power[0][1][8], 1, 1e-5);
    assert_float_equal(power[1][1][8], 16, 1e-4);
    assert_in_range(device->uploaded - up, 0, sizeof x * 2 / 3 * 101 / 100);
    assert_int_equal(device->downloaded - down, is_cpu(device) ? 0 : sizeof power);
}

static void no_channels_give_nothing(void **state)
{
    for (spectrum_kind kind = STFT; kind <= COHERENCE; kind++) {
        const spectrum_case own = small_spectrum(*state, kind, 0, 100);
        free(spectrum_of(&own, (exact[]){0}));
    }
}

static void the_tuner_can_try_every_kind(void **state)
{
    for (spectrum_kind kind = STFT; kind <= COHERENCE; kind++) {
        spectrum_case own = small_spectrum(*state, kind, 3, 1000);
        own.options.tune = SGM_TUNE_NOW;
        own.options.average = (sgm_average)(kind == CSD);
        sgm_plan *plan = NULL;
        assert_ok(spectrum_plan(&own, NULL, &plan));
        for (int i = 0; sgm_plan_candidate(plan, i); i++) {
            const sgm_candidate_info *info = sgm_plan_candidate(plan, i);
            check(info->declined
                      ? !strstr(info->declined, "differ") && !strstr(info->declined, "failed")
                      : info->seconds > 0,
                  "%s was not timed for kind %d", info->name, kind);
        }
        sgm_plan_free(plan);
    }
}

/* Every kind refuses the options that the statement leaves. */
#define assert_no_plan(statement, status, words)                         \
    for (spectrum_kind kind = STFT; kind <= COHERENCE; kind++) {         \
        spectrum_case own = small_spectrum(*state, kind, 2, 100);        \
        sgm_plan *plan = NULL;                                           \
        statement;                                                       \
        assert_refused(spectrum_plan(&own, NULL, &plan), status, words); \
        assert_null(plan);                                               \
    }

static void bad_sizes_are_refused(void **state)
{
    assert_no_plan(own.options.segment = 0, SGM_ERROR_ARGUMENT, "the segment has 0 samples");
    assert_no_plan(own.options.segment = SGM_MAX_FFT_LENGTH + 1, SGM_ERROR_LIMIT, "2^28");
    assert_no_plan(own.options.fft_length = SGM_MAX_FFT_LENGTH + 1, SGM_ERROR_LIMIT, "2^28");
    assert_no_plan(own.options.fft_length = 15, SGM_ERROR_ARGUMENT, "at least the segment's 16");
    assert_no_plan(own.options.fft_length = -1, SGM_ERROR_ARGUMENT, "fft_length is -1");
    assert_no_plan(own.options.overlap = 16, SGM_ERROR_ARGUMENT, "it must be 0 to 15");
    assert_no_plan(own.options.overlap = -2, SGM_ERROR_ARGUMENT, "the overlap is -2");
}

static void bad_options_are_refused(void **state)
{
    static const double zeros[16];
    static const double huge[16] = {1, 1e39};
    assert_no_plan(own.type = SGM_I16, SGM_ERROR_ARGUMENT, "is int16");
    assert_no_plan(own.options.rate = 0, SGM_ERROR_ARGUMENT, "the rate is 0");
    assert_no_plan(own.options.rate = NAN, SGM_ERROR_ARGUMENT, "the rate is nan");
    assert_no_plan(own.options.detrend = 3, SGM_ERROR_ARGUMENT, "not an sgm_detrend");
    assert_no_plan(own.options.scaling = 3, SGM_ERROR_ARGUMENT, "not an sgm_scaling");
    assert_no_plan(own.options.average = 2, SGM_ERROR_ARGUMENT, "not an sgm_average");
    assert_no_plan(own.options.edge = 9, SGM_ERROR_ARGUMENT, "not an sgm_edge");
    assert_no_plan(own.options.window = zeros, SGM_ERROR_ARGUMENT, "sum to 0");
    assert_no_plan(own.options.window = huge, SGM_ERROR_ARGUMENT, "value 1 of the window");
}

static void what_has_no_inverse_is_refused(void **state)
{
    spectrum_case own = small_spectrum(*state, ISTFT, 2, 100);
    sgm_plan *plan = NULL;
    own.options.overlap = 0;
    assert_refused(spectrum_plan(&own, NULL, &plan), SGM_ERROR_ARGUMENT, "a gap at sample 0");
    own.options.overlap = 8;
    own.options.detrend = SGM_DETREND_CONSTANT;
    assert_refused(spectrum_plan(&own, NULL, &plan), SGM_ERROR_ARGUMENT, "with detrending");
}

/* Plans for 100 samples, and calls with arrays that are cut to these lengths; -1 leaves one whole.
 */
static sgm_status call_with(sgm_device *device, spectrum_kind kind, int64_t inputs, int64_t outputs,
                            int64_t position)
{
    const spectrum_case own = small_spectrum(device, kind, 2, 100);
    guarded input = spectrum_guarded(&own, false);
    guarded output = spectrum_guarded(&own, true);
    const sgm_array from[2] = {
        inputs < 0 ? input.array : part_of(input.array, (sgm_range){0, inputs}), input.array};
    const sgm_array to =
        outputs < 0 ? output.array : part_of(output.array, (sgm_range){0, outputs});
    sgm_plan *plan = NULL;
    assert_ok(spectrum_plan(&own, NULL, &plan));
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = from;
    call.input_count = kind >= CSD ? 2 : 1;
    call.outputs = &to;
    call.output_position = position;
    const sgm_status status = sgm_submit(plan, &call);
    sgm_plan_free(plan);
    guarded_free(&input);
    guarded_free(&output);
    return status;
}

static void calls_that_do_not_fit_are_refused(void **state)
{
    const sgm_status bad = SGM_ERROR_ARGUMENT;
    assert_refused(call_with(*state, STFT, 15, 1, 0), bad, "longer than the signal");
    assert_refused(call_with(*state, WELCH, 15, -1, 0), bad, "longer than the signal");
    assert_refused(call_with(*state, STFT, -1, -1, 1), bad, "within the input's 14");
    assert_refused(call_with(*state, STFT, -1, 1, SGM_MAX_POSITION - 1), bad, "the input's 14");
    assert_refused(call_with(*state, SPECTROGRAM, 95, -1, 0), bad, "within the input's 10");
    assert_refused(call_with(*state, ISTFT, 12, -1, 0), bad, "within the 96");
    assert_refused(call_with(*state, ISTFT, 0, 1, 0), bad, "within the 0");
    assert_refused(call_with(*state, WELCH, -1, 8, 0), bad, "it must have 9");
    assert_refused(call_with(*state, CSD, 99, -1, 0), bad, "equal lengths");
}

static void a_window_longer_than_the_signal_is_refused(void **state)
{
    const char *words = "window of 16 samples is longer than the signal, which has 15";
    for (spectrum_kind kind = STFT; kind <= COHERENCE; kind += kind == SPECTROGRAM ? 2 : 1) {
        const spectrum_case own = small_spectrum(*state, kind, 2, 15);
        sgm_plan *plan = NULL;
        assert_refused(spectrum_plan(&own, NULL, &plan), SGM_ERROR_ARGUMENT, words);
    }
    const sgm_array empty = sgm_planar(NULL, SGM_F32, 2, 0);
    int64_t count = 0;
    assert_refused(sgm_spectrum_shape(&empty, NULL, &count, &count), SGM_ERROR_ARGUMENT, "has 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_inverse_undoes_the_stft),
        cmocka_unit_test(a_density_integrates_to_the_mean_square),
        cmocka_unit_test(chunks_at_positions_change_nothing),
        cmocka_unit_test(a_mean_of_many_runs_loses_no_accuracy),
        cmocka_unit_test(an_average_crosses_once_and_reports_progress),
        cmocka_unit_test(no_channels_give_nothing),
        cmocka_unit_test(the_tuner_can_try_every_kind),
        cmocka_unit_test(bad_sizes_are_refused),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(what_has_no_inverse_is_refused),
        cmocka_unit_test(calls_that_do_not_fit_are_refused),
        cmocka_unit_test(a_window_longer_than_the_signal_is_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
