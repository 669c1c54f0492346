#include "support/guarded.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct covariance_case {
    sgm_device *device;
    sgm_type type;
    int64_t channels, samples;
    placement from, to;
    sgm_covariance_options options;
    guarded input;
    exact *matrix, *means; /* that are wanted */
} covariance_case;

static covariance_case plain_case(sgm_device *device, int64_t channels, int64_t samples)
{
    return (covariance_case){device, SGM_F32, channels, samples,
                             .options = SGM_COVARIANCE_DEFAULTS};
}

/* Noise with a part that all channels share, each about its own offset. */
static exact *correlated_noise(const covariance_case *own, double offset)
{
    exact *x = noise_values(own->channels * own->samples, 1);
    for (int64_t c = own->channels - 1; c >= 0; c--) {
        const double level = offset * random_noise();
        for (int64_t t = 0; t < own->samples; t++)
            x[c * own->samples + t] += x[t] / 2 + level;
    }
    return x;
}

/* Stores the samples, and finds what is wanted of them in two passes. It frees them. */
static void set_input(covariance_case *own, exact *x)
{
    const int64_t n = own->samples;
    describe_case("%s %ld x %ld, ddof %ld, from %d/%d to %d/%d", sgm_type_name(own->type),
                  (long)own->channels, (long)n, (long)own->options.ddof, own->from.arrangement,
                  own->from.on_device, own->to.arrangement, own->to.on_device);
    own->input = guarded_make(own->device, own->type, own->channels, n, 1, own->from);
    guarded_put(&own->input, x);
    own->matrix = noise_values(own->channels * own->channels, 0);
    own->means = noise_values(own->channels, 0);
    for (int64_t i = 0; i < own->channels; i++) {
        const exact first = x[i * n];
        exact rise = 0;
        for (int64_t t = 0; t < n; t++)
            rise += (x[i * n + t] - first) / n;
        own->means[i] = first + rise;
        for (int64_t t = 0; t < n; t++)
            x[i * n + t] = x[i * n + t] - first - rise;
        for (int64_t j = 0; j <= i; j++) {
            exact sum = 0;
            for (int64_t t = 0; t < n; t++)
                sum += x[i * n + t] * x[j * n + t];
            own->matrix[i * own->channels + j] = own->matrix[j * own->channels + i] =
                sum / (n - own->options.ddof);
        }
    }
    free(x);
}

static void free_case(covariance_case *own)
{
    guarded_free(&own->input);
    free(own->matrix);
    free(own->means);
}

/* A mean is judged against the deviation, not against the offset. */
static void check_mean(const covariance_case *own, int64_t channel, exact got)
{
    const exact wanted = own->means[channel];
    const exact deviation = sqrtl(own->matrix[channel * (own->channels + 1)]);
    const exact allowed = accuracy_of(own->type) * deviation + 3e-16 * fabsl(wanted);
    check(isnan(wanted) ? isnan(got) : fabsl(got - wanted) <= allowed,
          "channel %ld's mean is %.17Lg, not %.17Lg", (long)channel, got, wanted);
}

/* Each type, layout and candidate is a slow compile there, so only a full run tries them all. */
static bool is_spared(const sgm_device *device)
{
    return !is_cpu(device) && !sgm_device_describe(device)->is_gpu && !is_full_run();
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    covariance_case *own = data;
    own->options.candidate = candidate;
    return sgm_covariance_plan(own->device, &own->input.array, &own->options, plan);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const covariance_case *own = data;
    const char *choice = sgm_plan_choice(plan);
    if (is_spared(own->device) && strcmp(choice, "tiled-32") != 0 &&
        (own->type == SGM_F64 || strcmp(choice, "tiled-128") != 0))
        return;
    const int64_t side = own->channels;
    guarded matrix = guarded_make(own->device, own->type, side, side, 1, own->to);
    guarded means = guarded_make(own->device, own->type, side, 2, 1, own->to);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &own->input.array;
    call.outputs = (sgm_array[]){matrix.array, means.array};
    call.output_count = 1 + own->options.means;
    assert_ok(sgm_submit(plan, &call));
    exact *got = guarded_take(&matrix);
    exact *pairs = guarded_take(&means);
    check_close(got, own->matrix, side * side, accuracy_of(own->type), 0);
    for (int64_t i = 0; i < side * side; i++)
        check(got[i] == got[i % side * side + i / side] || isnan(got[i]), "it is not symmetric");
    for (int64_t c = 0; own->options.means && c < side; c++)
        check_mean(own, c, pairs[2 * c] + pairs[2 * c + 1]);
    free(got);
    free(pairs);
}

static void run_case(covariance_case own, exact *x)
{
    set_input(&own, x);
    for_each_candidate(&own, make_plan, try_plan);
    free_case(&own);
}

static void choose_forms(covariance_case *own)
{
    own->type = random_precision(own->device);
    own->from = random_placement();
    own->to = random_placement();
    if (!is_spared(own->device))
        return;
    const bool is_wide = own->type == SGM_F64 && own->channels > 1;
    own->type = is_wide ? SGM_F64 : SGM_F32;
    own->from.arrangement = is_wide ? INTERLEAVED_WITH_GAPS : PLANAR_WITH_GAPS;
}

static void random_shapes_match_the_reference(void **state)
{
    static const int64_t channels[] = {1, 2, 3, 5, 13, 32, 33, 70};
    static const int64_t samples[] = {2, 3, 17, 255, 512, 1031, 4099};
    for (int i = 0; i < case_count(60); i++) {
        covariance_case own = plain_case(*state, random_of(channels), random_of(samples));
        own.samples = is_brief_run() ? sgm_min(own.samples, 20000 / own.channels) : own.samples;
        choose_forms(&own);
        own.options.ddof = random_between(0, 1);
        own.options.means = one_in(2);
        set_cramped(own.device, one_in(2));
        run_case(own, correlated_noise(&own, one_in(2) ? 1 : own.type == SGM_F32 ? 1e6 : 1e13));
    }
}

static void many_channels_take_many_tiles(void **state)
{
    covariance_case own = plain_case(*state, is_cpu(*state) ? 401 : 261, is_brief_run() ? 9 : 270);
    own.options.means = true;
    run_case(own, correlated_noise(&own, 1000));
}

/* What would pull a centre from a few samples away from the mean. */
static void steps_pulses_and_outliers_cost_no_digits(void **state)
{
    for (int cramped = 0; cramped < 2; cramped++) {
        set_cramped(*state, cramped);
        covariance_case own = plain_case(*state, 3, 1 << 14);
        own.options.means = true;
        exact *x = correlated_noise(&own, 1e5);
        x[0] += 2000;
        for (int64_t t = 0; t < own.samples; t++) {
            x[own.samples + t] += t < 300 ? 100 : 0;
            x[2 * own.samples + t] += t % 128 == 0 ? 150 : 0;
        }
        run_case(own, x);
    }
}

/* A quiet converter's counts: their products all round the same few ways. */
static void samples_of_few_values_bias_no_sum(void **state)
{
    for (int64_t levels = 2; levels <= 8; levels *= 2) {
        covariance_case own = plain_case(*state, 4, 1 << 13);
        exact *x = noise_values(own.channels * own.samples, (double)levels);
        for (int64_t i = 0; i < own.channels * own.samples; i++)
            x[i] = 0.195L * (roundl(x[i]) + 1000);
        run_case(own, x);
    }
}

static void a_nan_keeps_to_its_channel_and_a_constant_has_no_variance(void **state)
{
    covariance_case own = plain_case(*state, 4, 700);
    own.options.means = true;
    exact *x = correlated_noise(&own, 10);
    x[own.samples + 699] = NAN;
    for (int64_t t = 0; t < own.samples; t++)
        x[2 * own.samples + t] = 0.1;
    run_case(own, x); /* which allows a mean no error where there is no deviation */
}

static void check_running(const covariance_case *own, sgm_covariance *covariance)
{
    const int64_t count = own->channels * own->channels;
    double *matrix = test_calloc((size_t)(count + own->channels), sizeof *matrix);
    exact *got = noise_values(count, 0);
    assert_int_equal(sgm_covariance_count(covariance), own->samples);
    assert_ok(sgm_covariance_read(covariance, matrix, matrix + count));
    for (int64_t i = 0; i < count; i++)
        got[i] = matrix[i];
    check_close(got, own->matrix, count, accuracy_of(own->type), 0);
    for (int64_t c = 0; c < own->channels; c++)
        check_mean(own, c, matrix[count + c]);
    free(got);
    test_free(matrix);
}

static void any_blocks_in_any_states_merge_to_the_whole(void **state)
{
    static const int64_t longest[] = {2, 300, 9000};
    for (int i = 0; i < case_count(12); i++) {
        const int64_t most = random_of(longest);
        covariance_case own = plain_case(*state, random_between(1, 6), 5 + 4 * most);
        choose_forms(&own);
        own.options.ddof = random_between(0, 2);
        set_input(&own, correlated_noise(&own, own.type == SGM_F32 ? 1e6 : 1e13));
        sgm_covariance *parts[3];
        for (int k = 0; k < 3; k++)
            assert_ok(sgm_covariance_create(*state, &own.input.array, &own.options, &parts[k]));
        for (int64_t first = 0; first < own.samples;) {
            const int64_t count = sgm_min(random_between(0, most), own.samples - first);
            const sgm_array block = sgm_slice(own.input.array, 1, first, count);
            assert_ok(sgm_covariance_add(random_of(parts), NULL, &block));
            first += count;
        }
        assert_ok(sgm_covariance_merge(parts[1], parts[2]));
        assert_ok(sgm_covariance_merge(parts[0], parts[1]));
        check_running(&own, parts[0]);
        for (int k = 0; k < 3; k++)
            sgm_covariance_free(parts[k]);
        free_case(&own);
    }
}

/* Merged with itself, a state doubles: 2^33 samples are 80 hours at 30 kHz. */
static void days_of_samples_keep_their_digits_and_stay_on_the_device(void **state)
{
    covariance_case own = plain_case(*state, 3, 1 << 13);
    own.from.on_device = true;
    set_input(&own, correlated_noise(&own, 1e5));
    sgm_covariance *covariance = NULL;
    assert_ok(sgm_covariance_create(*state, &own.input.array, NULL, &covariance));
    int64_t before[2];
    int64_t after[2];
    sgm_device_traffic(*state, &before[0], &before[1]);
    assert_ok(sgm_covariance_add(covariance, NULL, &own.input.array));
    for (int i = 0; i < 20; i++)
        assert_ok(sgm_covariance_merge(covariance, covariance));
    assert_ok(sgm_covariance_add(covariance, NULL, &own.input.array));
    sgm_device_traffic(*state, &after[0], &after[1]);
    assert_int_equal(after[0], before[0]);
    assert_in_range(after[1] - before[1], 0, 2 * sizeof(float) * 3 * (3 + 2));
    own.samples += own.samples << 20;
    check_running(&own, covariance);
    sgm_covariance_free(covariance);
    free_case(&own);
}

static void the_tuner_finds_that_all_candidates_agree(void **state)
{
    const sgm_array x = sgm_planar(NULL, SGM_F32, 9, 700);
    sgm_covariance_options options = SGM_COVARIANCE_DEFAULTS;
    options.tune = SGM_TUNE_NOW;
    if (is_spared(*state))
        skip();
    sgm_plan *plan = NULL;
    assert_ok(sgm_covariance_plan(*state, &x, &options, &plan));
    assert_true(sgm_plan_candidate(plan, 0)->seconds > 0);
    for (int i = 0; sgm_plan_candidate(plan, i); i++) {
        const char *declined = sgm_plan_candidate(plan, i)->declined;
        check(!declined || strstr(declined, "shared memory"), "%s", declined);
    }
    sgm_plan_free(plan);
}

static void bad_covariances_are_refused(void **state)
{
    float values[8] = {0};
    sgm_covariance_options options = SGM_COVARIANCE_DEFAULTS;
    sgm_plan *plan = NULL;
    sgm_array x = sgm_planar(values, SGM_I16, 2, 2);
    assert_refused(sgm_covariance_plan(*state, &x, NULL, &plan), SGM_ERROR_ARGUMENT, "convert");
    x = sgm_planar(NULL, SGM_F32, SGM_MAX_COVARIANCE_CHANNELS + 1, 2);
    assert_refused(sgm_covariance_plan(*state, &x, NULL, &plan), SGM_ERROR_LIMIT, "4096");
    x = sgm_planar(values, SGM_F32, 2, 2);
    sgm_covariance *covariance = NULL;
    options.ddof = -1;
    assert_refused(sgm_covariance_create(*state, &x, &options, &covariance), SGM_ERROR_ARGUMENT,
                   "ddof");
    options.ddof = 2;
    assert_ok(sgm_covariance_plan(*state, &x, &options, &plan));
    sgm_array y = sgm_planar(values + 4, SGM_F32, 2, 2);
    assert_refused(sgm_run(plan, &x, &y), SGM_ERROR_ARGUMENT, "too few samples");
    assert_refused(sgm_run(plan, &x, &x), SGM_ERROR_ARGUMENT, "overlaps");
    y.size[0] = 1;
    assert_refused(sgm_run(plan, &x, &y), SGM_ERROR_ARGUMENT, "[2, 2]");
    sgm_plan_free(plan);

    assert_ok(sgm_covariance_create(*state, &x, NULL, &covariance));
    assert_refused(sgm_covariance_read(covariance, NULL, NULL), SGM_ERROR_ARGUMENT, "too few");
    assert_refused(sgm_covariance_add(covariance, NULL, &y), SGM_ERROR_ARGUMENT, "must have 2");
    sgm_covariance *other = NULL;
    assert_ok(sgm_covariance_create(*state, &y, NULL, &other));
    assert_refused(sgm_covariance_merge(covariance, other), SGM_ERROR_ARGUMENT, "2 and 1");
    sgm_covariance_free(covariance);
    sgm_covariance_free(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_shapes_match_the_reference),
        cmocka_unit_test(many_channels_take_many_tiles),
        cmocka_unit_test(steps_pulses_and_outliers_cost_no_digits),
        cmocka_unit_test(samples_of_few_values_bias_no_sum),
        cmocka_unit_test(a_nan_keeps_to_its_channel_and_a_constant_has_no_variance),
        cmocka_unit_test(any_blocks_in_any_states_merge_to_the_whole),
        cmocka_unit_test(days_of_samples_keep_their_digits_and_stay_on_the_device),
        cmocka_unit_test(the_tuner_finds_that_all_candidates_agree),
        cmocka_unit_test(bad_covariances_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
