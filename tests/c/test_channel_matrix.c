#include "support/medians.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct matrix_case {
    sgm_device *device;
    sgm_type type;
    int64_t rows, channels, samples;
    placement from, to;
    double *weights; /* dense, whichever form the options have */
    sgm_channel_matrix_options options;
    guarded input;
    exact *wanted;
} matrix_case;

static exact *plain_result(const matrix_case *own, const exact *x)
{
    exact *y = calloc((size_t)(own->rows * own->samples + 1), sizeof *y);
    assert_non_null(y);
    for (int64_t row = 0; row < own->rows; row++) {
        for (int64_t c = 0; c < own->channels; c++) {
            const double weight = own->weights[row * own->channels + c];
            for (int64_t t = 0; weight != 0 && t < own->samples; t++)
                y[row * own->samples + t] += weight * x[c * own->samples + t];
        }
    }
    return y;
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    matrix_case *own = data;
    own->options.candidate = candidate;
    return sgm_channel_matrix_plan(own->device, &own->input.array, &own->options, plan);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const matrix_case *own = data;
    const int64_t count = own->rows * own->samples;
    guarded output = guarded_make(own->device, own->type, own->rows, own->samples, 1, own->to);
    assert_ok(sgm_run(plan, &own->input.array, &output.array));
    exact *got = guarded_take(&output);
    check_close(got, own->wanted, count, accuracy_of(own->type), sqrt((double)count));
    free(got);
}

static matrix_case plain_case(sgm_device *device, int64_t rows, int64_t channels, int64_t samples)
{
    matrix_case own = {device,   SGM_F32, rows,
                       channels, samples, .options = SGM_CHANNEL_MATRIX_DEFAULTS};
    own.options.rows = rows;
    own.options.weights = own.weights = calloc((size_t)(rows * channels), sizeof(double));
    assert_non_null(own.weights);
    return own;
}

/* Frees the samples and the weights. */
static void run_case(matrix_case own, exact *x)
{
    describe_case("%s %ld x %ld x %ld, from %d/%d to %d/%d", sgm_type_name(own.type),
                  (long)own.rows, (long)own.channels, (long)own.samples, own.from.arrangement,
                  own.from.on_device, own.to.arrangement, own.to.on_device);
    own.input = guarded_make(own.device, own.type, own.channels, own.samples, 1, own.from);
    guarded_put(&own.input, x);
    own.wanted = plain_result(&own, x);
    for_each_candidate(&own, make_plan, try_plan);
    guarded_free(&own.input);
    free(own.wanted);
    free(own.weights);
    free(x);
}

/* One in `sparsity` weights is not 0. The first and last rows may only copy a channel. */
static void fill_weights(const matrix_case *own, int sparsity)
{
    const sgm_range mixed = {random_between(0, 2), own->rows - random_between(0, 2)};
    for (int64_t row = 0; row < own->rows; row++) {
        double *line = own->weights + row * own->channels;
        if (row < mixed.begin || row >= mixed.end)
            line[random_between(0, own->channels - 1)] = one_in(3) ? 0 : 1;
        else
            for (int64_t c = 0; c < own->channels; c++)
                line[c] = one_in(sparsity) ? random_noise() : 0;
    }
}

static exact *noise_with_gaps(int64_t count)
{
    static const exact gaps[] = {NAN, INFINITY, -INFINITY};
    exact *x = noise_values(count, 1);
    for (int64_t i = random_between(0, 3); count > 0 && i > 0; i--)
        x[random_between(0, count - 1)] = random_of(gaps);
    return x;
}

/* A product compiles anew for each small size and each layout, so software drivers get few. */
static void any_matrix_matches_plain_loops(void **state)
{
    static const int64_t samples[] = {0, 1, 2, 17, 129, 700, 2100};
    static const int sparsities[] = {1, 2, 10};
    const bool all = tries_all_forms(*state);
    for (int i = 0; i < case_count(all ? 100 : 30); i++) {
        matrix_case own =
            plain_case(*state, random_between(all ? 1 : 24, all ? 50 : 32),
                       random_between(all ? 1 : 24, all ? 50 : 32), random_of(samples));
        own.from = random_placement();
        own.to = one_in(2) ? own.from : random_placement();
        own.type = all ? random_precision(*state) : SGM_F32;
        set_cramped(*state, one_in(3));
        fill_weights(&own, random_of(sparsities));
        run_case(own, noise_with_gaps(own.channels * own.samples));
    }
}

/* One channel is all NaN and has no weight at all, as after its exclusion. */
static void a_nan_crosses_no_zero(void **state)
{
    enum {
        CHANNELS = 131,
        SAMPLES = 150,
        BROKEN = 70
    };
    matrix_case own = plain_case(*state, CHANNELS, CHANNELS, SAMPLES);
    own.type = sgm_device_describe(*state)->has_float64 ? SGM_F64 : SGM_F32;
    exact *x = noise_values((int64_t)CHANNELS * SAMPLES, 1);
    for (int64_t i = 0; i < (int64_t)CHANNELS * CHANNELS; i++)
        own.weights[i] = i % CHANNELS == BROKEN ? 0 : random_noise();
    for (int64_t t = 0; t < SAMPLES; t++)
        x[(int64_t)BROKEN * SAMPLES + t] = NAN;
    run_case(own, x);
}

static void the_longest_rows_keep_their_accuracy(void **state)
{
    matrix_case own = plain_case(*state, tries_all_forms(*state) ? 2 : 1, SGM_MAX_CHANNELS, 9);
    for (int64_t i = 0; i < own.rows * own.channels; i++)
        own.weights[i] = random_noise();
    run_case(own, noise_values(own.channels * own.samples, 1));
}

/* The rows span several bindings of a cramped device, and a CPU stores past its caches. */
static void long_rows_are_cut_in_time_only(void **state)
{
    for (arrangement kind = PLANAR; kind < ARRANGEMENTS; kind++) {
        const bool streams = kind == PLANAR_WITH_GAPS && is_cpu(*state);
        matrix_case own = plain_case(*state, streams ? 5 : 1, 3, streams ? 850001 : 50001);
        set_cramped(*state, !streams);
        own.from = own.to = (placement){kind, true};
        own.weights[0] = 2;
        own.weights[own.rows * own.channels - 1] = -0.5;
        run_case(own, noise_values(own.channels * own.samples, 1));
    }
}

static void sparse_rows_may_be_in_any_order_and_add_up(void **state)
{
    matrix_case own = plain_case(*state, 3, 4, 5);
    memcpy(own.weights, (const double[]){2, 0, 0, 5, 0, 0, 0, 0, 0, 0, -1, 0}, 12 * sizeof(double));
    own.options.weights = (const double[]){99, 1, 2, 4, 7, 0, -1, -7};
    own.options.starts = (const int64_t[]){1, 4, 4, 8};
    own.options.columns = (const int64_t[]){99, 3, 0, 3, 1, 0, 2, 1};
    exact *x = noise_values(20, 1);
    x[0] = x[6] = NAN;
    run_case(own, x);
}

static void the_rule_of_thumb_goes_by_the_share_of_zeros(void **state)
{
    for (int64_t width = 5; width <= 384; width += 379) {
        matrix_case own = plain_case(*state, 384, 384, 0);
        for (int64_t i = 0; i < own.rows * own.channels; i++)
            own.weights[i] = sgm_abs(i / 384 - i % 384) < width;
        const sgm_array x = sgm_planar(NULL, SGM_F32, 384, 30000);
        sgm_plan *plan = NULL;
        own.options.tune = SGM_TUNE_OFF;
        assert_ok(sgm_channel_matrix_plan(*state, &x, &own.options, &plan));
        assert_non_null(strstr(sgm_plan_choice(plan), width == 5 ? "sparse" : "dense"));
        sgm_plan_free(plan);
        free(own.weights);
    }
}

static void bad_matrices_are_refused(void **state)
{
    const double ones[4] = {1, 1, 1, 1};
    const int64_t rising[3] = {0, 1, 2};
    const struct {
        sgm_channel_matrix_options options;
        const char *message;
    } cases[] = {
        {{.rows = 2}, "weights` is NULL"},
        {{.rows = -1, .weights = ones}, "rows is -1"},
        {{.weights = (const double[]){1, 1, NAN, 1}}, "row 1 has nan"},
        {{.weights = (const double[]){1, 1e39, 1, 1}}, "finite in float32"},
        {{.weights = ones, .starts = rising}, "needs both"},
        {{.weights = ones, .starts = (const int64_t[]){0, 2, 1}, .columns = rising}, "never fall"},
        {{.weights = ones, .starts = rising, .columns = rising + 1}, "channel 2"},
    };
    const sgm_array x = sgm_planar(NULL, SGM_F32, 2, 100);
    sgm_plan *plan = NULL;
    for (int i = 0; i < SGM_COUNT_OF(cases); i++) {
        sgm_channel_matrix_options options = cases[i].options;
        options.size = sizeof options;
        assert_refused(sgm_channel_matrix_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT,
                       cases[i].message);
    }
    assert_null(plan);
}

static void calls_of_other_shapes_are_refused(void **state)
{
    float samples[2][32] = {{0}};
    const sgm_array x = sgm_planar(samples[0], SGM_F32, 2, 3);
    sgm_channel_matrix_options options = SGM_CHANNEL_MATRIX_DEFAULTS;
    options.rows = 1;
    options.weights = (const double[]){1, -1};
    sgm_plan *plan = NULL;
    assert_ok(sgm_channel_matrix_plan(*state, &x, &options, &plan));
    const struct {
        sgm_array output;
        const char *message;
    } cases[] = {
        {sgm_planar(samples[1], SGM_F32, 1, 2), "equal lengths"},
        {sgm_planar(samples[1], SGM_F32, 2, 3), "the output"},
        {sgm_planar(samples[1], SGM_I32, 1, 3), "int32"},
        {sgm_planar(samples[0], SGM_F32, 1, 3), "overlaps"},
    };
    for (int i = 0; i < SGM_COUNT_OF(cases); i++)
        assert_refused(sgm_run(plan, &x, &cases[i].output), SGM_ERROR_ARGUMENT, cases[i].message);
    sgm_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_matrix_matches_plain_loops),
        cmocka_unit_test(a_nan_crosses_no_zero),
        cmocka_unit_test(the_longest_rows_keep_their_accuracy),
        cmocka_unit_test(long_rows_are_cut_in_time_only),
        cmocka_unit_test(sparse_rows_may_be_in_any_order_and_add_up),
        cmocka_unit_test(the_rule_of_thumb_goes_by_the_share_of_zeros),
        cmocka_unit_test(bad_matrices_are_refused),
        cmocka_unit_test(calls_of_other_shapes_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
