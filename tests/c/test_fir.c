#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct fir_case {
    sgm_device *device;
    sgm_type type;
    int64_t channels, samples;
    placement from, to;
    sgm_fir_options options;
    sgm_range outputs; /* all of them, if this is empty */
    double floor;
    guarded input;
    exact *wanted;
} fir_case;

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    fir_case *own = data;
    own->options.candidate = candidate;
    return sgm_fir_plan(own->device, &own->input.array, &own->options, plan);
}

/* Each FFT kernel takes a software driver seconds to compile, so a few stand for all: short blocks
 * in any layout, and one long block. test_fir_fft.c has a filter that takes several trips. */
static bool is_left_to_full_runs(const fir_case *own, const sgm_plan *plan)
{
    const char *name = sgm_plan_choice(plan);
    const int64_t taps = own->options.tap_count;
    if (is_full_run() || is_cpu(own->device) || !strstr(name, "fft") || taps == 101 || taps == 1025)
        return false;
    return taps != 129 || own->type != SGM_F32 || strcmp(name, "fft-16") != 0;
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const fir_case *own = data;
    if (is_left_to_full_runs(own, plan))
        return;
    const int64_t count = sgm_range_size(own->outputs);
    guarded output = guarded_make(own->device, own->type, own->channels, count, 1, own->to);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &own->input.array;
    call.outputs = &output.array;
    call.input_position = INT64_C(5000000000);
    call.output_position = call.input_position + own->outputs.begin;
    assert_ok(sgm_submit(plan, &call));
    exact *got = guarded_take(&output);
    check_close(got, own->wanted, own->channels * count, accuracy_of(own->type), own->floor);
    free(got);
}

/* Compares with `wanted`, or without that with the reference. */
static void run_case(fir_case own, exact *x, const exact *wanted)
{
    describe_case("%s %ld x %ld, %ld taps, phase %d, edge %d, from %d/%d to %d/%d, outputs %ld-%ld",
                  sgm_type_name(own.type), (long)own.channels, (long)own.samples,
                  (long)own.options.tap_count, own.options.phase, own.options.edge,
                  own.from.arrangement, own.from.on_device, own.to.arrangement, own.to.on_device,
                  (long)own.outputs.begin, (long)own.outputs.end);
    own.input = guarded_make(own.device, own.type, own.channels, own.samples, 1, own.from);
    guarded_put(&own.input, x);
    own.wanted = reference_fir(x, own.channels, own.samples, &own.options);
    if (wanted)
        check_close(own.wanted, wanted, own.channels * own.samples, 1e-13, 0);
    if (own.outputs.end == 0)
        own.outputs.end = own.samples;
    const int64_t count = sgm_range_size(own.outputs);
    for (int64_t c = 0; c < own.channels; c++)
        memmove(own.wanted + c * count, own.wanted + c * own.samples + own.outputs.begin,
                (size_t)count * sizeof(exact));
    for_each_candidate(&own, make_plan, try_plan);
    free(own.wanted);
    guarded_free(&own.input);
}

static fir_case plain_case(sgm_device *device, int64_t samples, const double *taps, int64_t count)
{
    fir_case own = {device, SGM_F32, 1, samples, .options = SGM_FIR_DEFAULTS};
    own.options.taps = taps;
    own.options.tap_count = count;
    own.options.phase = SGM_CENTRED;
    return own;
}

static void run_on_noise(fir_case own, bool with_holes)
{
    const int64_t count = own.channels * own.samples;
    double *taps = malloc((size_t)own.options.tap_count * sizeof *taps);
    for (int64_t k = 0; k < own.options.tap_count; k++)
        taps[k] = random_noise();
    own.options.taps = taps;
    exact *x = noise_values(count, 1);
    for (int i = 0; with_holes && count > 0 && i < 3; i++)
        x[random_between(0, count - 1)] = i == 0 ? INFINITY : NAN;
    /* A few outputs may cancel by chance, so they are held to the size that they usually have. */
    if (count < 100 || own.outputs.end > 0)
        own.floor = sqrt((double)own.options.tap_count);
    run_case(own, x, NULL);
    free(x);
    free(taps);
}

static void random_shapes_match_the_reference(void **state)
{
    static const int64_t channels[] = {1, 1, 2, 3, 17, 32, 70};
    static const int64_t samples[] = {0, 1, 2, 7, 64, 255, 700, 1537, 2560, 2561, 6007};
    static const int64_t taps[] = {1, 2, 3, 4, 9, 15, 16, 17, 24, 33, 47, 129, 160};
    for (int i = 0; i < case_count(120); i++) {
        fir_case own = plain_case(*state, random_of(samples), NULL, random_of(taps));
        own.type = random_precision(own.device);
        own.channels = random_of(channels);
        own.from = random_placement();
        own.to = one_in(2) ? own.from : random_placement();
        own.options.phase = (sgm_phase)random_between(SGM_CAUSAL, SGM_CENTRED);
        own.options.edge = (sgm_edge)random_between(SGM_EDGE_ZEROS, SGM_EDGE_ODD);
        own.options.reverse = one_in(4);
        if (own.samples > 1 && one_in(3)) {
            own.outputs.begin = random_between(0, own.samples - 1);
            own.outputs.end = random_between(own.outputs.begin + 1, own.samples);
        }
        set_cramped(own.device, one_in(3));
        run_on_noise(own, one_in(4));
    }
}

static void long_filters_stay_accurate(void **state)
{
    static const int64_t taps[] = {161, 768, 769, 1024, 1025, 4096, 4097, 33001};
    for (int i = 0; i < SGM_COUNT_OF(taps); i++) {
        fir_case own = plain_case(*state, 3001, NULL, taps[i]);
        own.channels = 2;
        own.from = own.to = (placement){i % 2 ? INTERLEAVED : PLANAR, true};
        own.options.edge = (sgm_edge)(i % 4);
        run_on_noise(own, false);
    }
}

static void a_million_taps_stay_accurate(void **state)
{
    fir_case own = plain_case(*state, 40, NULL, is_full_run() ? 1 << 20 : 1 << 17);
    own.options.edge = SGM_EDGE_NEAREST;
    run_on_noise(own, false);
}

/* Outputs this large bypass the cache on a CPU, and travel in several pieces to a GPU. */
static void large_arrays_match_the_reference(void **state)
{
    for (arrangement kind = PLANAR; kind <= PLANAR_WITH_GAPS; kind++) {
        fir_case own = plain_case(*state, 140001, NULL, 5);
        own.channels = 32;
        own.from = own.to = (placement){kind, false};
        if (kind == PLANAR_WITH_GAPS || is_full_run())
            run_on_noise(own, false);
    }
}

static void edges_are_as_documented(void **state)
{
    /* A delay of two shows what lies to the left of 1 10 100. */
    static const double delay[] = {0, 0, 1};
    static const exact wanted[][3] = {
        [SGM_EDGE_ZEROS] = {0, 0, 1},    [SGM_EDGE_NEAREST] = {1, 1, 1},
        [SGM_EDGE_REFLECT] = {10, 1, 1}, [SGM_EDGE_MIRROR] = {100, 10, 1},
        [SGM_EDGE_ODD] = {-98, -8, 1},
    };
    for (sgm_edge edge = SGM_EDGE_ZEROS; edge <= SGM_EDGE_ODD; edge++) {
        fir_case own = plain_case(*state, 3, delay, 3);
        own.options.phase = SGM_CAUSAL;
        own.options.edge = edge;
        run_case(own, (exact[]){1, 10, 100}, wanted[edge]);
    }
}

static void an_even_filter_is_centred_as_in_scipy(void **state)
{
    run_case(plain_case(*state, 5, (const double[]){1, 10, 100, 1000}, 4),
             (exact[]){1, 2, 4, 8, 16}, (const exact[]){12, 124, 1248, 2496, 4960});
}

static void a_signal_may_be_shorter_than_the_filter(void **state)
{
    run_case(plain_case(*state, 2, (const double[]){1, 2, 3, 4, 5}, 5), (exact[]){3, 5},
             (const exact[]){19, 27});
}

static void a_nan_spoils_only_the_outputs_that_touch_it(void **state)
{
    static exact x[20000];
    static exact wanted[20000];
    double taps[101];
    for (int k = 0; k < 101; k++)
        taps[k] = 1.0 / 101;
    for (int t = 0; t < 20000; t++) {
        x[t] = t == 7000 ? NAN : 1;
        wanted[t] = t >= 6950 && t <= 7050 ? NAN : 1;
    }
    fir_case own = plain_case(*state, 20000, taps, 101);
    own.options.edge = SGM_EDGE_NEAREST;
    run_case(own, x, wanted);
}

static void bad_filters_are_refused(void **state)
{
    const sgm_array x = sgm_planar(NULL, SGM_F32, 2, 100);
    const sgm_array counts = sgm_planar(NULL, SGM_I16, 2, 100);
    sgm_plan *plan = NULL;
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    assert_refused(sgm_fir_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "0 taps");
    options.tap_count = SGM_MAX_TAPS + 1;
    assert_refused(sgm_fir_plan(*state, &x, &options, &plan), SGM_ERROR_LIMIT, "16777216");
    options.tap_count = 2;
    assert_refused(sgm_fir_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "taps` is NULL");
    options.taps = (const double[]){1, NAN};
    assert_refused(sgm_fir_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "tap 1 is nan");
    options.taps = (const double[]){1, 2};
    assert_refused(sgm_fir_plan(*state, &counts, &options, &plan), SGM_ERROR_ARGUMENT, "int16");
    options.candidate = "magic";
    assert_refused(sgm_fir_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "it has direct");
    options.edge = (sgm_edge)9;
    assert_refused(sgm_fir_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "edge is 9");
    assert_null(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_are_as_documented),
        cmocka_unit_test(an_even_filter_is_centred_as_in_scipy),
        cmocka_unit_test(a_signal_may_be_shorter_than_the_filter),
        cmocka_unit_test(a_nan_spoils_only_the_outputs_that_touch_it),
        cmocka_unit_test(random_shapes_match_the_reference),
        cmocka_unit_test(long_filters_stay_accurate),
        cmocka_unit_test(a_million_taps_stay_accurate),
        cmocka_unit_test(large_arrays_match_the_reference),
        cmocka_unit_test(bad_filters_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
