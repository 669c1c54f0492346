#include "support/guarded.h"

#include <math.h>
#include <stdlib.h>

typedef struct convolve_case {
    sgm_device *device;
    sgm_type type;
    int64_t channels, samples;
    placement from, to;
    sgm_convolve_options options;
    bool correlates;
    sgm_range outputs;
    guarded input;
    exact *wanted;
} convolve_case;

static int signal_parts(const convolve_case *own)
{
    return sgm_type_is_complex(own->type) ? 2 : 1;
}

static int result_parts(const convolve_case *own)
{
    return own->options.complex_taps ? 2 : signal_parts(own);
}

static int64_t result_count(const convolve_case *own)
{
    const int64_t n = own->samples;
    const int64_t taps = own->options.tap_count;
    const int64_t counts[] = {n + taps - 1, n, llabs(n - taps) + 1};
    return n == 0 ? 0 : counts[own->options.mode];
}

/* Every mode keeps the middle of the full result. */
static void add_result(const convolve_case *own, const exact *x, int64_t index, exact *sum)
{
    const sgm_convolve_options *options = &own->options;
    const int64_t last = options->tap_count - 1;
    const int64_t t = index + (own->samples + last - result_count(own)) / 2;
    for (int64_t k = 0; k <= last; k++) {
        const int64_t at = own->correlates ? t - last + k : t - k;
        if (at < 0 || at >= own->samples)
            continue;
        const exact a = x[at * signal_parts(own)];
        const exact b = signal_parts(own) == 2 ? x[2 * at + 1] : 0;
        const exact c = options->taps[options->complex_taps ? 2 * k : k];
        const exact d =
            options->complex_taps ? (own->correlates ? -1 : 1) * options->taps[2 * k + 1] : 0;
        sum[0] += a * c - b * d;
        if (result_parts(own) == 2)
            sum[1] += a * d + b * c;
    }
}

static exact *reference(const convolve_case *own, const exact *x)
{
    const int64_t count = sgm_range_size(own->outputs);
    exact *y = noise_values(own->channels * count * result_parts(own), 0);
    for (int64_t c = 0; c < own->channels; c++)
        for (int64_t i = 0; i < count; i++)
            add_result(own, x + c * own->samples * signal_parts(own), own->outputs.begin + i,
                       y + (c * count + i) * result_parts(own));
    return y;
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    convolve_case *own = data;
    own->options.candidate = candidate;
    return (own->correlates ? sgm_correlate_plan : sgm_convolve_plan)(
        own->device, &own->input.array, &own->options, plan);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const convolve_case *own = data;
    const int64_t count = sgm_range_size(own->outputs);
    const bool single = own->type == SGM_F32 || own->type == SGM_C64;
    const sgm_type type = result_parts(own) == 1 ? own->type : single ? SGM_C64 : SGM_C128;
    guarded output = guarded_make(own->device, type, own->channels, count, 1, own->to);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &own->input.array;
    call.outputs = &output.array;
    call.output_position = own->outputs.begin;
    assert_ok(sgm_submit(plan, &call));
    exact *got = guarded_take(&output);
    /* A few outputs may cancel by chance, so they are held to the size that they usually have. */
    const double floor = sqrt((double)sgm_min(own->options.tap_count, own->samples));
    check_close(got, own->wanted, own->channels * count * result_parts(own), accuracy_of(type),
                floor);
    free(got);
}

/* A GPU compiles kernels for each candidate, precision, layout and class of taps. */
static bool tries_everything(const sgm_device *device)
{
    return is_cpu(device) || is_full_run();
}

static void try_plans(convolve_case *own)
{
    if (tries_everything(own->device)) {
        for_each_candidate(own, make_plan, try_plan);
        return;
    }
    sgm_plan *plan = NULL;
    assert_ok(make_plan(own, NULL, &plan));
    try_plan(own, plan);
    sgm_plan_free(plan);
}

/* Compares with the reference, and that with `wanted` if it is given. */
static void run_case(convolve_case own, exact *x, const exact *wanted)
{
    if (own.outputs.end == 0)
        own.outputs.end = result_count(&own);
    describe_case("%s %ld x %ld, %ld taps, complex %d, mode %d, correlates %d, from %d/%d to "
                  "%d/%d, outputs %ld-%ld",
                  sgm_type_name(own.type), (long)own.channels, (long)own.samples,
                  (long)own.options.tap_count, own.options.complex_taps, own.options.mode,
                  own.correlates, own.from.arrangement, own.from.on_device, own.to.arrangement,
                  own.to.on_device, (long)own.outputs.begin, (long)own.outputs.end);
    assert_int_equal(sgm_convolve_length(own.samples, own.options.tap_count, own.options.mode),
                     result_count(&own));
    own.input = guarded_make(own.device, own.type, own.channels, own.samples, 1, own.from);
    guarded_put(&own.input, x);
    own.wanted = reference(&own, x);
    if (wanted)
        check_equal(own.wanted, wanted, result_count(&own) * result_parts(&own));
    try_plans(&own);
    free(own.wanted);
    guarded_free(&own.input);
}

static convolve_case plain_case(sgm_device *device, int64_t samples, const double *taps,
                                int64_t count)
{
    convolve_case own = {device, SGM_F32, 1, samples, .options = SGM_CONVOLVE_DEFAULTS};
    own.options.taps = taps;
    own.options.tap_count = count;
    return own;
}

static void run_on_noise(convolve_case own, bool with_hole)
{
    double *taps = malloc(2 * (size_t)own.options.tap_count * sizeof *taps);
    for (int64_t k = 0; k < 2 * own.options.tap_count; k++)
        taps[k] = random_noise();
    own.options.taps = taps;
    const int64_t count = own.channels * own.samples;
    exact *x = noise_values(count * signal_parts(&own), 1);
    if (with_hole && count > 0) {
        exact *hole = x + random_between(0, count - 1) * signal_parts(&own);
        hole[0] = hole[signal_parts(&own) - 1] = NAN;
    }
    run_case(own, x, NULL);
    free(x);
    free(taps);
}

static void choose_kind(convolve_case *own, sgm_type precision)
{
    own->type = one_in(2) ? precision : precision == SGM_F32 ? SGM_C64 : SGM_C128;
    own->options.complex_taps = one_in(2);
    own->options.mode = (sgm_convolve_mode)random_between(SGM_CONVOLVE_FULL, SGM_CONVOLVE_VALID);
    own->correlates = one_in(2);
}

static void random_shapes_match_the_reference(void **state)
{
    static const int64_t channels[] = {1, 2, 3, 17};
    static const int64_t samples[] = {0, 1, 2, 7, 16, 64, 255, 700, 2561};
    static const int64_t taps[] = {1, 2, 3, 4, 9, 16, 31};
    const bool varied = tries_everything(*state);
    for (int i = 0; i < case_count(100); i++) {
        convolve_case own = plain_case(*state, random_of(samples), NULL, random_of(taps));
        choose_kind(&own, varied ? random_precision(own.device) : SGM_F32);
        own.channels = varied ? random_of(channels) : 2;
        own.from = random_placement();
        own.to = random_placement();
        if (result_count(&own) > 1 && one_in(3)) {
            own.outputs.begin = random_between(0, result_count(&own) - 1);
            own.outputs.end = random_between(own.outputs.begin + 1, result_count(&own));
        }
        set_cramped(own.device, one_in(3));
        run_on_noise(own, one_in(4));
    }
}

/* These go by FFT too, and are often longer than the signal. */
static void long_kernels_match_the_reference(void **state)
{
    static const int64_t samples[] = {1, 50, 299, 300, 3001};
    const bool varied = tries_everything(*state);
    for (int i = 0; i < case_count(16); i++) {
        convolve_case own = plain_case(*state, random_of(samples), NULL, random_between(299, 300));
        choose_kind(&own, varied ? random_precision(own.device) : SGM_F32);
        own.options.tap_count += varied && one_in(4) ? 1000 : 0;
        own.samples = varied ? own.samples : sgm_min(own.samples, 300);
        own.channels = 2;
        own.from = own.to = varied ? random_placement() : (placement){PLANAR, true};
        run_on_noise(own, one_in(4));
    }
}

static void complex_work_in_several_parts_has_no_seams(void **state)
{
    set_cramped(*state, true);
    for (int kind = 1; kind < 4; kind++) {
        convolve_case own = plain_case(*state, 20011, NULL, 6);
        own.type = kind % 2 ? SGM_C64 : SGM_F32;
        own.options.complex_taps = kind / 2;
        own.channels = 2;
        own.from = own.to = (placement){PLANAR, true};
        run_on_noise(own, false);
    }
}

static void modes_are_aligned_as_in_scipy(void **state)
{
    static const double taps[] = {1, 10, 100, 1000};
    static const exact wanted[2][3][5] = {
        {{1, 12, 120, 1200, 2000}, {12, 120}, {12, 120, 1200}},
        {{1000, 2100, 210, 21, 2}, {2100, 210}, {2100, 210, 21}},
    };
    for (int i = 0; i < 6; i++) {
        convolve_case own = plain_case(*state, 2, taps, 4);
        own.correlates = i / 3;
        own.options.mode = (sgm_convolve_mode)(i % 3);
        run_case(own, (exact[]){1, 2}, wanted[i / 3][i % 3]);
    }
}

static void correlation_conjugates_the_kernel(void **state)
{
    convolve_case own = plain_case(*state, 1, (const double[]){0, 1, 3, 4}, 2);
    own.type = SGM_C64;
    own.options.complex_taps = own.correlates = true;
    run_case(own, (exact[]){1, 2}, (const exact[]){11, 2, 2, -1});
}

static void a_plan_takes_signals_of_other_lengths(void **state)
{
    sgm_convolve_options options = SGM_CONVOLVE_DEFAULTS;
    options.taps = (const double[]){1, 10, 100};
    options.tap_count = 3;
    options.mode = SGM_CONVOLVE_VALID;
    float signal[] = {1, 2, 3, 4};
    float results[2] = {0};
    const sgm_array longer = sgm_planar(signal, SGM_F32, 1, 4);
    const sgm_array shorter = sgm_slice(longer, 1, 0, 2);
    const sgm_array y = sgm_planar(results, SGM_F32, 1, 2);
    sgm_plan *plan = NULL;
    assert_ok(sgm_convolve_plan(*state, &longer, &options, &plan));
    assert_ok(sgm_run(plan, &longer, &y));
    assert_true(results[0] == 123 && results[1] == 234);
    assert_ok(sgm_run(plan, &shorter, &y));
    assert_true(results[0] == 12 && results[1] == 120);

    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &longer;
    call.outputs = &y;
    call.output_position = 1;
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "within the 2 results");
    call.input_position = 1;
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "input_position is 1");
    sgm_plan_free(plan);
}

static void the_tuner_measures_the_filter(void **state)
{
    if (!tries_everything(*state))
        return;
    static const double taps[2 * 20] = {1, 2, 3};
    convolve_case own = plain_case(*state, 5, taps, 20);
    own.input.array = sgm_planar(NULL, SGM_C64, 2, own.samples);
    own.options.complex_taps = true;
    own.options.tune = SGM_TUNE_NOW;
    sgm_plan *plan = NULL;
    assert_ok(make_plan(&own, NULL, &plan));
    assert_true(sgm_plan_candidate(plan, 0)->seconds > 0);
    assert_true(sgm_plan_candidate(plan, 1)->seconds > 0);
    sgm_plan_free(plan);
}

static void bad_arguments_are_refused(void **state)
{
    convolve_case own = plain_case(*state, 0, NULL, 0);
    own.input.array = sgm_planar(NULL, SGM_C64, 2, 100);
    sgm_plan *plan = NULL;
    assert_refused(make_plan(&own, NULL, &plan), SGM_ERROR_ARGUMENT, "0 taps");
    own.options.tap_count = SGM_MAX_TAPS / 2 + 1;
    assert_refused(make_plan(&own, NULL, &plan), SGM_ERROR_LIMIT, "8388608");
    own.options.tap_count = 2;
    assert_refused(make_plan(&own, NULL, &plan), SGM_ERROR_ARGUMENT, "taps` is NULL");
    own.options.taps = (const double[]){1, 2, 3, INFINITY};
    assert_refused(make_plan(&own, "magic", &plan), SGM_ERROR_ARGUMENT, "it has direct");
    own.options.complex_taps = true;
    assert_refused(make_plan(&own, NULL, &plan), SGM_ERROR_ARGUMENT, "tap 1 is inf");
    own.options.mode = (sgm_convolve_mode)3;
    assert_refused(make_plan(&own, NULL, &plan), SGM_ERROR_ARGUMENT, "mode is 3");
    own.input.array.type = SGM_I16;
    assert_refused(make_plan(&own, NULL, &plan), SGM_ERROR_ARGUMENT, "int16");
    assert_null(plan);
    assert_int_equal(sgm_convolve_length(INT64_MAX, 2, SGM_CONVOLVE_FULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modes_are_aligned_as_in_scipy),
        cmocka_unit_test(correlation_conjugates_the_kernel),
        cmocka_unit_test(random_shapes_match_the_reference),
        cmocka_unit_test(long_kernels_match_the_reference),
        cmocka_unit_test(complex_work_in_several_parts_has_no_seams),
        cmocka_unit_test(a_plan_takes_signals_of_other_lengths),
        cmocka_unit_test(the_tuner_measures_the_filter),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
