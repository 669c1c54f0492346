#include "support/medians.h"
#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct median_case {
    sgm_device *device;
    sgm_type type;
    int64_t channels, samples;
    placement from, to;
    sgm_median_options options;
    sgm_range outputs; /* all of them, if this is empty */
    guarded input;
    exact *wanted;
} median_case;

/* A sorted window that slides, with its NaNs kept as infinities and counted. */
typedef struct sorted_window {
    double *values;
    int64_t count, holes;
} sorted_window;

static int64_t place_of(const sorted_window *window, double value)
{
    sgm_range places = {0, window->count};
    while (places.begin < places.end) {
        const int64_t middle = (places.begin + places.end) / 2;
        if (window->values[middle] < value)
            places.begin = middle + 1;
        else
            places.end = middle;
    }
    return places.begin;
}

static void add_value(sorted_window *window, double value)
{
    window->holes += isnan(value) != 0;
    value = isnan(value) ? INFINITY : value;
    double *at = window->values + place_of(window, value);
    memmove(at + 1, at, (size_t)(window->values + window->count++ - at) * sizeof *at);
    *at = value;
}

static void remove_value(sorted_window *window, double value)
{
    window->holes -= isnan(value) != 0;
    double *at = window->values + place_of(window, isnan(value) ? INFINITY : value);
    memmove(at, at + 1, (size_t)(window->values + --window->count - at) * sizeof *at);
}

static exact *plain_result(const median_case *own, const exact *x)
{
    const int64_t reach = own->options.width / 2;
    const sgm_edge edge = own->options.edge;
    exact *y = calloc((size_t)(own->channels * own->samples + 1), sizeof *y);
    double *values = calloc((size_t)own->options.width, sizeof *values);
    assert_true(y && values);
    exact *next = y;
    for (const exact *row = x; row < x + own->channels * own->samples; row += own->samples) {
        sorted_window window = {values, 0, 0};
        for (int64_t t = own->outputs.begin - reach; t < own->outputs.begin + reach; t++)
            add_value(&window, extended(row, own->samples, edge, t));
        for (int64_t t = own->outputs.begin; t < own->outputs.end; t++) {
            add_value(&window, extended(row, own->samples, edge, t + reach));
            *next++ = window.holes > 0 ? NAN : values[reach];
            remove_value(&window, extended(row, own->samples, edge, t - reach));
        }
    }
    free(values);
    return y;
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    median_case *own = data;
    own->options.candidate = candidate;
    return sgm_median_plan(own->device, &own->input.array, &own->options, plan);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const median_case *own = data;
    const int64_t count = sgm_range_size(own->outputs);
    guarded output = guarded_make(own->device, own->type, own->channels, count, 1, own->to);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &own->input.array;
    call.outputs = &output.array;
    call.input_position = INT64_C(5000000000);
    call.output_position = call.input_position + own->outputs.begin;
    assert_ok(sgm_submit(plan, &call));
    exact *got = guarded_take(&output);
    check_equal(got, own->wanted, own->channels * count);
    free(got);
}

static void run_case(median_case own, exact *x, const exact *wanted)
{
    if (own.outputs.end == 0)
        own.outputs.end = own.samples;
    describe_case("%s %ld x %ld, width %ld, edge %d, from %d/%d to %d/%d, outputs %ld-%ld",
                  sgm_type_name(own.type), (long)own.channels, (long)own.samples,
                  (long)own.options.width, own.options.edge, own.from.arrangement,
                  own.from.on_device, own.to.arrangement, own.to.on_device, (long)own.outputs.begin,
                  (long)own.outputs.end);
    own.input = guarded_make(own.device, own.type, own.channels, own.samples, 1, own.from);
    guarded_put(&own.input, x);
    own.wanted = plain_result(&own, x);
    if (wanted)
        check_equal(own.wanted, wanted, own.channels * own.samples);
    for_each_candidate(&own, make_plan, try_plan);
    free(own.wanted);
    guarded_free(&own.input);
}

/* An odd edge is arithmetic, which is exact on finite multiples of 1/64. */
static void run_on_noise(median_case own)
{
    const int64_t count = own.channels * own.samples;
    exact *x = awkward_values(count);
    for (int64_t i = 0; own.options.edge == SGM_EDGE_ODD && i < count; i++)
        x[i] = isfinite(x[i]) ? roundl(64 * x[i]) / 64 : 0;
    run_case(own, x, NULL);
    free(x);
}

static median_case plain_case(sgm_device *device, int64_t samples, int64_t width)
{
    median_case own = {device, SGM_F32, 1, samples, .options = SGM_MEDIAN_DEFAULTS};
    own.options.width = width;
    return own;
}

static void vary(median_case *own)
{
    own->from = random_placement();
    own->to = one_in(2) ? own->from : random_placement();
    own->options.edge = (sgm_edge)random_between(SGM_EDGE_ZEROS, SGM_EDGE_ODD);
    if (own->samples > 1 && one_in(3)) {
        own->outputs.begin = random_between(0, own->samples - 1);
        own->outputs.end = random_between(own->outputs.begin + 1, own->samples);
    }
    if (tries_all_forms(own->device))
        own->type = random_precision(own->device);
    else
        own->from.arrangement = one_in(2) ? PLANAR : PLANAR_WITH_GAPS;
    set_cramped(own->device, one_in(3));
}

static void small_cases_are_as_documented(void **state)
{
    run_case(plain_case(*state, 1, 7), (exact[]){9}, (const exact[]){9});
    run_case(plain_case(*state, 12, 7),
             (exact[]){5, 1, INFINITY, 2, 8, -INFINITY, 3, 4, 6, 7, 0, NAN},
             (const exact[]){5, 5, 5, 3, 3, 4, 4, 4, NAN, NAN, NAN, NAN});
}

static void random_shapes_match_a_sorted_window(void **state)
{
    static const int64_t channels[] = {1, 1, 2, 3, 17, 35};
    static const int64_t samples[] = {0, 1, 2, 7, 64, 255, 700, 2049};
    static const int64_t few_widths[] = {7, 33};
    const bool all = tries_all_forms(*state);
    for (int i = 0; i < case_count(all ? 200 : 16); i++) {
        const int64_t width =
            all ? 2 * random_between(0, one_in(2) ? 8 : 70) + 1 : random_of(few_widths);
        median_case own = plain_case(*state, random_of(samples), width);
        own.channels = all ? random_of(channels) : random_between(1, 3);
        vary(&own);
        run_on_noise(own);
    }
}

static void interleaved_channels_match_a_sorted_window(void **state)
{
    median_case own = plain_case(*state, 1500, 7);
    own.type = sgm_device_describe(own.device)->has_float64 ? SGM_F64 : SGM_F32;
    own.channels = 35;
    own.from = own.to = (placement){INTERLEAVED, true};
    run_on_noise(own);
    for (own.channels = 2; is_cpu(own.device) && own.channels <= 8; own.channels++) {
        own.type = random_precision(own.device);
        run_on_noise(own);
    }
}

static void instants_in_reverse_match_a_sorted_window(void **state)
{
    if (!is_cpu(*state))
        return;
    median_case own = plain_case(*state, 700, 5);
    own.from.arrangement = INTERLEAVED_LAST_INSTANT_FIRST;
    own.to.arrangement = INTERLEAVED;
    for (own.channels = 2; own.channels <= 20; own.channels += 3) {
        own.type = random_precision(own.device);
        run_on_noise(own);
    }
}

/* A tile doubles between 2^n - 1 and 2^n + 1. */
static void wide_windows_match_a_sorted_window(void **state)
{
    static const int64_t widths[] = {513, 1001, 1023, 4097, 255, 257, 1025, 2047, 32767, 32769};
    const bool all = tries_all_forms(*state);
    for (int i = 0; i < (all ? SGM_COUNT_OF(widths) : 4); i++) {
        median_case own = plain_case(*state, all || i == 3 ? 5000 : 700, widths[i]);
        own.channels = 2;
        vary(&own);
        if (widths[i] > 2047)
            set_cramped(own.device, false);
        run_on_noise(own);
    }
}

static void a_nan_spoils_only_the_windows_that_hold_it(void **state)
{
    enum {
        SAMPLES = 1900,
        HOLE = 700
    };
    static const int64_t widths[] = {7, 33, 513};
    static exact x[SAMPLES];
    static exact wanted[SAMPLES];
    for (int i = 0; i < SGM_COUNT_OF(widths); i++) {
        for (int t = 0; t < SAMPLES; t++) {
            x[t] = t == HOLE ? NAN : (exact)t;
            wanted[t] = abs(t - HOLE) <= widths[i] / 2 ? NAN : (exact)t;
        }
        median_case own = plain_case(*state, SAMPLES, widths[i]);
        own.options.edge = SGM_EDGE_NEAREST;
        run_case(own, x, wanted);
    }
}

/* Outputs this large bypass the cache on a CPU, and are shared among its threads. */
static void large_arrays_match_a_sorted_window(void **state)
{
    median_case own = plain_case(*state, 700016, 7);
    own.type = is_cpu(own.device) ? SGM_F64 : SGM_F32;
    own.channels = 3;
    if (tries_all_forms(own.device))
        run_on_noise(own);
}

static void bad_medians_are_refused(void **state)
{
    const sgm_array x = sgm_planar(NULL, SGM_F32, 2, 100);
    const sgm_array counts = sgm_planar(NULL, SGM_I16, 2, 100);
    sgm_plan *plan = NULL;
    assert_refused(sgm_median_plan(*state, &counts, NULL, &plan), SGM_ERROR_ARGUMENT, "int16");
    sgm_median_options options = SGM_MEDIAN_DEFAULTS;
    options.width = 4;
    assert_refused(sgm_median_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "width is 4");
    options.width = -1;
    assert_refused(sgm_median_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "width is -1");
    options.width = SGM_MAX_MEDIAN_WIDTH + 2;
    assert_refused(sgm_median_plan(*state, &x, &options, &plan), SGM_ERROR_LIMIT, "1048575");
    options.width = 5;
    options.edge = (sgm_edge)9;
    assert_refused(sgm_median_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "edge is 9");
    assert_null(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_cases_are_as_documented),
        cmocka_unit_test(random_shapes_match_a_sorted_window),
        cmocka_unit_test(interleaved_channels_match_a_sorted_window),
        cmocka_unit_test(instants_in_reverse_match_a_sorted_window),
        cmocka_unit_test(wide_windows_match_a_sorted_window),
        cmocka_unit_test(a_nan_spoils_only_the_windows_that_hold_it),
        cmocka_unit_test(large_arrays_match_a_sorted_window),
        cmocka_unit_test(bad_medians_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
