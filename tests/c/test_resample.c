#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* upfirdn, or with `centred` resample_poly, both with the case's own taps. */
typedef struct resample_case {
    sgm_device *device;
    sgm_type type;
    int64_t channels, samples;
    placement from, to;
    bool centred;
    int64_t up, down, tap_count;
    const double *taps;
    sgm_edge edge;
    int64_t position; /* of the input */
    sgm_range outputs;
    guarded input;
    exact *wanted;
} resample_case;

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    const resample_case *own = data;
    if (own->centred) {
        sgm_resample_poly_options options = SGM_RESAMPLE_POLY_DEFAULTS;
        options.candidate = candidate;
        options.up = own->up;
        options.down = own->down;
        options.taps = own->taps;
        options.tap_count = own->tap_count;
        options.edge = own->edge;
        return sgm_resample_poly_plan(own->device, &own->input.array, &options, plan);
    }
    const sgm_upfirdn_options options = {sizeof options, candidate, SGM_TUNE_AUTO, own->taps,
                                         own->tap_count, own->up,   own->down,     own->edge};
    return sgm_upfirdn_plan(own->device, &own->input.array, &options, plan);
}

static double scale_of(const resample_case *own)
{
    return own->centred ? (double)own->up : 1;
}

/* Each candidate, precision, layout and size of tile is a compile. */
static bool spares_the_compiler(const sgm_device *device)
{
    return !is_cpu(device) && !is_full_run();
}

/* One banded candidate stands for the others, in all but the plainest form. */
static bool is_left_to_full_runs(const resample_case *own, const sgm_plan *plan)
{
    const char *name = sgm_plan_choice(plan);
    const bool is_planar = own->channels == 1 || own->from.arrangement == PLANAR;
    const bool is_plain = is_planar && own->tap_count < 100 * own->up && own->down < 4 * own->up;
    if (!spares_the_compiler(own->device) || strcmp(name, "direct") == 0)
        return false;
    /* A software driver takes seconds over the periods of a huge term. */
    return own->up > 100000 || (!is_plain && strcmp(name, "banded-8x2") != 0);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const resample_case *own = data;
    if (is_left_to_full_runs(own, plan))
        return;
    const int64_t count = sgm_range_size(own->outputs);
    guarded output = guarded_make(own->device, own->type, own->channels, count, 1, own->to);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &own->input.array;
    call.outputs = &output.array;
    call.input_position = own->position;
    call.output_position = own->outputs.begin;
    assert_ok(sgm_submit(plan, &call));
    exact *got = guarded_take(&output);
    /* A few outputs may cancel by chance, so they are held to the size that they usually have. */
    const double usual = scale_of(own) * sqrt((double)own->tap_count / (double)own->up);
    check_close(got, own->wanted, own->channels * count, accuracy_of(own->type), usual);
    free(got);
}

static exact reference(const resample_case *own, const exact *x, int64_t output)
{
    const int64_t place = output * own->down + (own->centred ? (own->tap_count - 1) / 2 : 0);
    double sum = 0;
    for (int64_t k = place % own->up; k < own->tap_count; k += own->up)
        sum += own->taps[k] *
               extended(x, own->samples, own->edge, (place - k) / own->up - own->position);
    return sum * scale_of(own);
}

static sgm_range all_outputs(const resample_case *own)
{
    const int64_t first = (own->position * own->up + own->down - 1) / own->down;
    const int64_t end = own->position + own->samples;
    const int64_t length = own->centred
                               ? sgm_resample_poly_length(end, own->up, own->down)
                               : sgm_upfirdn_length(end, own->tap_count, own->up, own->down);
    return (sgm_range){first, own->samples > 0 ? sgm_max(length, first) : first};
}

static void run_on_noise(resample_case own, bool with_holes, bool in_part)
{
    double *taps = malloc((size_t)own.tap_count * sizeof *taps);
    for (int64_t k = 0; k < own.tap_count; k++)
        taps[k] = random_noise();
    own.taps = taps;
    exact *x = noise_values(own.channels * own.samples, 1);
    for (int i = 0; with_holes && own.samples > 0 && i < 3; i++)
        x[random_between(0, own.channels * own.samples - 1)] = i == 0 ? INFINITY : NAN;
    own.outputs = all_outputs(&own);
    if (in_part && sgm_range_size(own.outputs) > 1) {
        own.outputs.begin = random_between(own.outputs.begin, own.outputs.end - 1);
        own.outputs.end = random_between(own.outputs.begin + 1, own.outputs.end);
    }
    describe_case("%s %ld x %ld at %ld, by %ld/%ld, %ld taps, centred %d, edge %d, from %d/%d to "
                  "%d/%d, outputs %ld-%ld",
                  sgm_type_name(own.type), (long)own.channels, (long)own.samples,
                  (long)own.position, (long)own.up, (long)own.down, (long)own.tap_count,
                  own.centred, own.edge, own.from.arrangement, own.from.on_device,
                  own.to.arrangement, own.to.on_device, (long)own.outputs.begin,
                  (long)own.outputs.end);
    own.input = guarded_make(own.device, own.type, own.channels, own.samples, 1, own.from);
    guarded_put(&own.input, x);
    const int64_t count = sgm_range_size(own.outputs);
    own.wanted = calloc((size_t)(own.channels * count + 1), sizeof(exact));
    for (int64_t c = 0; c < own.channels; c++)
        for (int64_t j = 0; j < count; j++)
            own.wanted[c * count + j] = reference(&own, x + c * own.samples, own.outputs.begin + j);
    for_each_candidate(&own, make_plan, try_plan);
    guarded_free(&own.input);
    free(own.wanted);
    free(x);
    free(taps);
}

static void keep_to_few_kernels(resample_case *own)
{
    own->down = own->down > 12 * own->up ? own->down / 8 : own->down;
    own->type = SGM_F32;
    if (own->channels > 1 && own->channels <= 4)
        own->channels += 4;
}

static void random_shapes_match_the_reference(void **state)
{
    static const int64_t channels[] = {1, 1, 2, 3, 9, 17, 35};
    static const int64_t samples[] = {0, 1, 2, 7, 64, 255, 700, 2561, 20011};
    static const int64_t ratios[][2] = {{1, 2},     {1, 3},     {1, 12},    {2, 1},  {3, 2},
                                        {2, 3},     {5, 6},     {15, 4},    {67, 1}, {7, 128},
                                        {160, 147}, {147, 160}, {1000, 999}};
    for (int i = 0; i < case_count(is_cpu(*state) ? 150 : 60); i++) {
        const int64_t *ratio = random_of(ratios);
        resample_case own = {*state, random_precision(*state), random_of(channels),
                             random_of(samples), .centred = one_in(2)};
        const int64_t common = !own.centred && one_in(4) ? 6 : 1;
        own.up = ratio[0] * common;
        own.down = ratio[1] * common;
        if (spares_the_compiler(own.device))
            keep_to_few_kernels(&own);
        own.samples = sgm_min(own.samples, 30000 / own.channels / sgm_divide_up(own.up, own.down));
        own.tap_count = random_between(1, (one_in(3) ? 2 : 24) * sgm_max(own.up, own.down));
        own.from = random_placement();
        own.to = one_in(2) ? own.from : random_placement();
        own.edge = (sgm_edge)random_between(SGM_EDGE_ZEROS, SGM_EDGE_ODD);
        own.position = one_in(2) ? 0 : random_between(INT64_C(1) << 31, INT64_C(1) << 40);
        set_cramped(own.device, one_in(3) && own.tap_count / own.up < 160);
        run_on_noise(own, one_in(4), one_in(3));
    }
}

static void long_filters_and_large_terms_stay_accurate(void **state)
{
    static const int64_t cases[][3] = {
        {1, 1, 5001},
        {1, 50, 9401},
        {1, 1000, 60001},
        {160, 147, 30081},
        {1048573, 1048571, 1500000},
        {3, 1048576, 40},
    };
    for (int i = 0; i < SGM_COUNT_OF(cases); i++) {
        resample_case own = {*state,
                             SGM_F32,
                             2,
                             cases[i][0] == 1 && i > 0 ? 70001 : 3001,
                             .centred = i > 0,
                             .up = cases[i][0],
                             .down = cases[i][1],
                             .tap_count = cases[i][2],
                             .edge = (sgm_edge)(i % 4)};
        own.position = i > 2 ? INT64_C(4295000000) / own.down * own.down - 1500 : 0;
        run_on_noise(own, false, false);
    }
}

static void lengths_are_scipys(void **state)
{
    (void)state;
    assert_int_equal(sgm_resample_poly_length(14000000, 160, 147), 15238096);
    assert_int_equal(sgm_resample_poly_length(INT64_C(147) << 50, 160, 147), INT64_C(160) << 50);
    assert_int_equal(sgm_resample_poly_length(1, 1, 12), 1);
    assert_int_equal(sgm_upfirdn_length(10, 5, 3, 2), 16);
    assert_int_equal(sgm_upfirdn_length(3, 1, 3, 1), 7);
    assert_int_equal(sgm_upfirdn_length(0, 5, 3, 2), 0);
    assert_int_equal(sgm_upfirdn_length(INT64_MAX, 5, 3, 2), 0);
    assert_int_equal(sgm_resample_poly_length(INT64_MAX, INT64_MAX, 1), 0);
    assert_int_equal(sgm_resample_poly_length(10, 1, 0), 0);
}

/* The 14 millionth sample times 160 is past 2^31. */
static void ones_stay_ones_to_the_end(void **state)
{
    const int64_t samples = 14000000;
    const int64_t kept = is_full_run() ? samples : 147000;
    const int64_t count = 15238096 - sgm_resample_poly_length(samples - kept, 160, 147);
    float *x = malloc((size_t)(kept + count) * sizeof *x);
    for (int64_t t = 0; t < kept; t++)
        x[t] = 1;
    const sgm_array input = sgm_planar(x, SGM_F32, 1, kept);
    const sgm_array output = sgm_planar(x + kept, SGM_F32, 1, count);
    sgm_resample_poly_options options = SGM_RESAMPLE_POLY_DEFAULTS;
    options.up = 48000;
    options.down = 44100;
    sgm_plan *plan = NULL;
    assert_ok(sgm_resample_poly_plan(*state, &input, &options, &plan));
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input;
    call.outputs = &output;
    call.input_position = samples - kept;
    call.output_position = 15238096 - count;
    assert_ok(sgm_submit(plan, &call));
    for (int64_t j = 12; j < count - 12; j++)
        check(x[kept + j] > 0.9995 && x[kept + j] < 1.0007, "%g at %ld", x[kept + j], (long)j);

    call.output_position++;
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "must lie within");
    call.output_position -= 2;
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, is_full_run() ? "-1" : "within");
    call.output_position = 0;
    call.input_position = SGM_MAX_POSITION - 1;
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_LIMIT, "2^60");
    sgm_plan_free(plan);
    free(x);
}

static void bad_options_are_refused(void **state)
{
    const sgm_array x = sgm_planar(NULL, SGM_F32, 2, 100);
    const sgm_array counts = sgm_planar(NULL, SGM_I16, 2, 100);
    sgm_plan *plan = NULL;
    sgm_upfirdn_options raw = SGM_UPFIRDN_DEFAULTS;
    assert_refused(sgm_upfirdn_plan(*state, &x, &raw, &plan), SGM_ERROR_ARGUMENT, "0 taps");
    raw.taps = (const double[]){1, NAN};
    raw.tap_count = 2;
    assert_refused(sgm_upfirdn_plan(*state, &x, &raw, &plan), SGM_ERROR_ARGUMENT, "tap 1 is nan");
    assert_refused(sgm_upfirdn_plan(*state, &counts, &raw, &plan), SGM_ERROR_ARGUMENT, "int16");
    raw.down = 0;
    assert_refused(sgm_upfirdn_plan(*state, &x, &raw, &plan), SGM_ERROR_ARGUMENT, "down is 0");

    sgm_resample_poly_options poly = SGM_RESAMPLE_POLY_DEFAULTS;
    poly.up = SGM_MAX_FACTOR + 1;
    assert_refused(sgm_resample_poly_plan(*state, &x, &poly, &plan), SGM_ERROR_LIMIT, "1048577/1");
    poly.up = SGM_MAX_FACTOR;
    assert_refused(sgm_resample_poly_plan(*state, &x, &poly, &plan), SGM_ERROR_LIMIT, "taps");
    poly.up = 2;
    poly.tap_count = 2;
    assert_refused(sgm_resample_poly_plan(*state, &x, &poly, &plan), SGM_ERROR_ARGUMENT, "NULL");
    poly.taps = raw.taps;
    assert_refused(sgm_resample_poly_plan(*state, &x, &poly, &plan), SGM_ERROR_ARGUMENT, "nan");
    poly.quality = (sgm_quality)7;
    assert_refused(sgm_resample_poly_plan(*state, &x, &poly, &plan), SGM_ERROR_ARGUMENT, "is 7");
    assert_null(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lengths_are_scipys),
        cmocka_unit_test(random_shapes_match_the_reference),
        cmocka_unit_test(long_filters_and_large_terms_stay_accurate),
        cmocka_unit_test(ones_stay_ones_to_the_end),
        cmocka_unit_test(bad_options_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
