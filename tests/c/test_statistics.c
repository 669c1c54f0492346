#include "ops/statistics/cpu.h"
#include "plan/call.h"
#include "support/reference_statistics.h"

#include <float.h>
#include <stdlib.h>

typedef enum statistic {
    MOMENTS,
    QUANTILES,
    HISTOGRAM
} statistic;

typedef struct statistics_case {
    sgm_device *device;
    statistic which;
    sgm_type type;
    int64_t channels, samples;
    placement from;
    bool to_device;
    sgm_quantile_options quantiles;
    sgm_histogram_options histogram;
    guarded input;
    exact *values;
} statistics_case;

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    statistics_case *own = data;
    const sgm_array *x = &own->input.array;
    const sgm_moments_options moments = {sizeof moments, candidate, SGM_TUNE_AUTO};
    own->quantiles.candidate = own->histogram.candidate = candidate;
    return own->which == MOMENTS     ? sgm_moments_plan(own->device, x, &moments, plan)
           : own->which == QUANTILES ? sgm_quantile_plan(own->device, x, &own->quantiles, plan)
                                     : sgm_histogram_plan(own->device, x, &own->histogram, plan);
}

static void check_row(const statistics_case *own, int64_t channel, const exact *got)
{
    const test_row row = {own->type, own->values + channel * own->samples, own->samples};
    const sgm_histogram_options *bins = &own->histogram;
    if (own->which == QUANTILES)
        check_quantiles(row, own->quantiles.kind, own->quantiles.shares, own->quantiles.share_count,
                        got);
    else if (own->which == HISTOGRAM)
        check_histogram(row, bins->ranges ? bins->ranges[2 * channel] : bins->low,
                        bins->ranges ? bins->ranges[2 * channel + 1] : bins->high, bins->bins, got);
    else
        check_moments(
            row, (sgm_moments){(int64_t)(got[SGM_MOMENT_COUNT] + got[SGM_MOMENT_COUNT_REST]),
                               (double)got[SGM_MOMENT_MEAN], (double)got[SGM_MOMENT_VARIANCE],
                               (double)got[SGM_MOMENT_RMS], (double)got[SGM_MOMENT_MIN],
                               (double)got[SGM_MOMENT_MAX], (double)got[SGM_MOMENT_MEAN_REST]});
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const statistics_case *own = data;
    const int64_t width = own->which == MOMENTS     ? SGM_MOMENT_FIELDS
                          : own->which == QUANTILES ? sgm_max(own->quantiles.share_count, 1)
                                                    : own->histogram.bins;
    guarded output =
        guarded_make(own->device, own->which == HISTOGRAM ? SGM_I64 : own->type, own->channels,
                     width, 1, (placement){one_in(2) ? PLANAR : PLANAR_WITH_GAPS, own->to_device});
    assert_ok(sgm_run(plan, &own->input.array, &output.array));
    exact *got = guarded_take(&output);
    for (int64_t channel = 0; channel < own->channels; channel++)
        check_row(own, channel, got + channel * width);
    free(got);
}

static statistics_case plain_case(sgm_device *device, statistic which, int64_t channels,
                                  int64_t samples)
{
    return (statistics_case){device,
                             which,
                             SGM_F32,
                             channels,
                             samples,
                             .quantiles = SGM_QUANTILE_DEFAULTS,
                             .histogram = SGM_HISTOGRAM_DEFAULTS};
}

static void run_case(statistics_case own, exact *values)
{
    describe_case("statistic %d of %s %ld x %ld, from %d/%d, kind %d, %ld shares, %ld bins",
                  own.which, sgm_type_name(own.type), (long)own.channels, (long)own.samples,
                  own.from.arrangement, own.from.on_device, own.quantiles.kind,
                  (long)own.quantiles.share_count, (long)own.histogram.bins);
    own.input = guarded_make(own.device, own.type, own.channels, own.samples, 1, own.from);
    own.values = values;
    guarded_put(&own.input, values);
    for_each_candidate(&own, make_plan, try_plan);
    guarded_free(&own.input);
}

static void run_on_awkward_rows(statistics_case own)
{
    exact *values = awkward_rows(own.type, own.channels, own.samples);
    run_case(own, values);
    free(values);
}

static statistics_case random_case(sgm_device *device, statistic which)
{
    static const int64_t channels[] = {1, 2, 3, 8, 17, 70};
    static const int64_t samples[] = {0, 1, 2, 15, 100, 1025, 2049, 4100, 9001};
    statistics_case own = plain_case(device, which, random_of(channels), random_of(samples));
    own.channels = sgm_min(own.channels, 30000 / (own.samples + 1));
    own.type = random_precision(device);
    own.from = random_placement();
    /* Each type in each layout is a compile, which is slow on a software driver. */
    if (own.type == SGM_F64 && !is_cpu(device) && !device->info.is_gpu && !is_full_run())
        own.from.arrangement = one_in(2) ? PLANAR : PLANAR_WITH_GAPS;
    own.to_device = one_in(2);
    set_cramped(device, one_in(3));
    return own;
}

static void random_moments_match_the_reference(void **state)
{
    for (int i = 0; i < case_count(80); i++)
        run_on_awkward_rows(random_case(*state, MOMENTS));
}

static void random_quantiles_match_the_reference(void **state)
{
    static const double usual[] = {0, 1, 0.5, 0.1, 0.3, 0.999, 1e-12};
    for (int i = 0; i < case_count(60); i++) {
        statistics_case own = random_case(*state, QUANTILES);
        double shares[5];
        for (int j = 0; j < SGM_COUNT_OF(shares); j++)
            shares[j] = one_in(3) ? fabs(random_noise()) : random_of(usual);
        own.quantiles.kind = one_in(2) ? SGM_QUANTILES : one_in(2) ? SGM_MAD : SGM_NOISE;
        own.quantiles.shares = shares;
        own.quantiles.share_count = own.quantiles.kind == SGM_QUANTILES ? random_between(0, 5) : 0;
        run_on_awkward_rows(own);
    }
}

static void random_histograms_match_the_reference(void **state)
{
    static const int64_t bins[] = {1, 4, 10, 100, 600, 5000};
    static const double ranges[][2] = {{-1, 1},  {-2, 2},         {0.1, 0.1},         {0, 0.3},
                                       {-99, 1}, {-1e300, 1e300}, {1e6 - 1, 1e6 + 1}, {1e39, 2e39}};
    for (int i = 0; i < case_count(50); i++) {
        statistics_case own = random_case(*state, HISTOGRAM);
        double each[70][2];
        for (int j = 0; j < SGM_COUNT_OF(each); j++) {
            const double *range = random_of(ranges);
            own.histogram.low = each[j][0] = range[0];
            own.histogram.high = each[j][1] = range[1];
        }
        own.histogram.bins = random_of(bins);
        own.histogram.ranges = one_in(2) ? each[0] : NULL;
        own.channels = sgm_min(own.channels, 50000 / own.histogram.bins);
        run_on_awkward_rows(own);
    }
}

/* Threads and groups share each row, and a GPU's merge takes several rounds. */
static void long_rows_match_the_reference(void **state)
{
    for (int i = 0; i < 6; i++) {
        const bool interleaved = i % 2;
        statistics_case own = plain_case(*state, (statistic)(i / 2), 1 + 2 * interleaved, 90002);
        own.from = (placement){interleaved ? INTERLEAVED : PLANAR_WITH_GAPS, true};
        own.histogram.low = -1;
        own.histogram.high = 1;
        exact *values = noise_values(own.channels * own.samples, 1);
        run_case(own, values);
        free(values);
    }
    statistics_case wide = plain_case(*state, MOMENTS, 32, 20000);
    wide.from = (placement){INTERLEAVED, true};
    if (!is_cpu(*state))
        run_on_awkward_rows(wide);
}

static void rows_past_one_binding_match_the_reference(void **state)
{
    set_cramped(*state, true);
    for (int i = 0; i < (is_cpu(*state) ? 1 : 3); i++) {
        statistics_case own =
            plain_case(*state, QUANTILES, i == 0 ? 11 : 1, i == 0 ? 13000 : 140000);
        own.from = (placement){i == 0 ? INTERLEAVED : PLANAR_WITH_GAPS, i < 2};
        run_on_awkward_rows(own);
    }
}

static void the_ends_of_the_type_are_ranked_exactly(void **state)
{
    const bool has_float64 = sgm_device_describe(*state)->has_float64;
    for (int i = 0; i < (has_float64 ? 6 : 3); i++) {
        statistics_case own = plain_case(*state, QUANTILES, 3, 4);
        own.type = i < 3 ? SGM_F32 : SGM_F64;
        own.quantiles.kind = (sgm_quantile_kind)(i % 3);
        const exact big = (i < 3 ? FLT_MAX : DBL_MAX) / (i % 3 == SGM_NOISE ? 2 : 1);
        const exact tiny = i < 3 ? FLT_MIN : DBL_MIN;
        run_case(own, (exact[]){-big, big, big, -big, -big, big, big / 2, big, 4 * tiny, -8 * tiny,
                                16 * tiny, -0.0});
    }
}

/* Where the CPU's sample is all above the median, its bracket misses; where it is all NaN, the list
 * overflows. */
static void a_misleading_sample_changes_nothing(void **state)
{
    const statistics_case own = plain_case(*state, QUANTILES, 2, 20000);
    exact *values = noise_values(2 * own.samples, 1);
    const int64_t drawn = sgm_values_drawn(own.samples);
    for (int64_t i = 0; i < drawn; i++) {
        values[sgm_drawn_sample(own.samples, drawn, i)] += 5;
        values[own.samples + sgm_drawn_sample(own.samples, drawn, i)] = NAN;
    }
    run_case(own, values);
    free(values);
}

static void blocks_add_up_under_a_large_offset(void **state)
{
    enum {
        SAMPLES = 20000
    };
    exact *values = noise_values(SAMPLES, 1);
    for (int t = 0; t < SAMPLES; t++)
        values[t] += 3e6 + t / 4000.0;
    guarded x = guarded_make(*state, SGM_F32, 1, SAMPLES, 1, (placement){PLANAR, true});
    guarded_put(&x, values);
    sgm_plan *plan = NULL;
    assert_ok(sgm_moments_plan(*state, &x.array, NULL, &plan));
    sgm_moments halves[2] = {{0}, {0}};
    for (int64_t first = 0, size = 0; first < SAMPLES; first += size) {
        size = sgm_min(one_in(2) ? random_between(0, 2) : random_between(0, 2000), SAMPLES - first);
        const sgm_array block = sgm_slice(x.array, 1, first, size);
        assert_ok(sgm_moments_add(plan, NULL, &block, &halves[first > SAMPLES / 2]));
    }
    check_moments((test_row){SGM_F32, values, SAMPLES}, sgm_moments_merge(halves[0], halves[1]));
    sgm_plan_free(plan);
    guarded_free(&x);
    free(values);
}

/* An output that holds 2^40 + 3 values, as if from earlier pieces, gets five more. */
static void counts_stay_exact_past_the_type(void **state)
{
    sgm_queue *queue = NULL;
    sgm_plan *plan = NULL;
    guarded x = guarded_make(*state, SGM_F32, 1, 5, 1, (placement){PLANAR, true});
    guarded y = guarded_make(*state, SGM_F32, 1, SGM_MOMENT_FIELDS, 1, (placement){PLANAR, true});
    guarded_put(&x, (exact[]){1, 2, 3, 4, 5});
    guarded_put(&y, (exact[]){0x1p40, 3, 2, 0, 1, 5, 3, 0});
    assert_ok(sgm_queue_create(*state, &queue));
    assert_ok(sgm_moments_plan(*state, &x.array, NULL, &plan));
    sgm_piece piece = {.accumulate = true};
    for (int i = 0; i < 2; i++) {
        sgm_array array = i ? y.array : x.array;
        assert_ok(sgm_check_array(*state, &array, "an array", false));
        assert_ok(sgm_block_view(&array, "an array", SGM_F32, 1, &piece.operands[i]));
    }
    piece.operands[1].samples = 1;
    piece.operands[1].width = SGM_MOMENT_FIELDS;
    assert_ok(sgm_queue_finish(queue, plan->solver.candidate->run(&plan->solver, queue, &piece)));
    exact *got = guarded_take(&y);
    check_equal(got, (const exact[]){0x1p40, 3, 2}, 3);
    check_equal(got + SGM_MOMENT_COUNT_REST, (const exact[]){8}, 1);
    free(got);
    sgm_plan_free(plan);
    sgm_queue_free(queue);
    guarded_free(&x);
}

static void an_overflow_spoils_only_the_variance(void **state)
{
    float samples[2 * 2048];
    for (int t = 0; t < SGM_COUNT_OF(samples); t++)
        samples[t] = t < 512 ? -FLT_MAX : FLT_MAX;
    const sgm_array x = sgm_planar(samples, SGM_F32, 2, 2048);
    sgm_plan *plan = NULL;
    sgm_moments got[2] = {{0}, {0}};
    assert_ok(sgm_moments_plan(*state, &x, NULL, &plan));
    assert_ok(sgm_moments_add(plan, NULL, &x, got));
    check_close((const exact[]){got[0].mean, got[1].mean, got[1].rms},
                (const exact[]){FLT_MAX / 2, FLT_MAX, FLT_MAX}, 3, accuracy_of(SGM_F32), 0);
    check_equal((const exact[]){got[0].variance, got[1].variance}, (const exact[]){INFINITY, 0}, 2);
    sgm_plan_free(plan);
}

static void bad_statistics_are_refused(void **state)
{
    float samples[8] = {0};
    const sgm_array x = sgm_planar(samples, SGM_F32, 2, 4);
    const sgm_array pairs = sgm_planar(samples, SGM_C64, 1, 4);
    sgm_plan *plan = NULL;
    assert_refused(sgm_moments_plan(*state, &pairs, NULL, &plan), SGM_ERROR_ARGUMENT, "complex64");
    assert_refused(sgm_histogram_plan(*state, &x, NULL, &plan), SGM_ERROR_ARGUMENT, "two finite");
    sgm_histogram_options histogram = SGM_HISTOGRAM_DEFAULTS;
    histogram.ranges = (const double[]){0, 1, 3, 2};
    assert_refused(sgm_histogram_plan(*state, &x, &histogram, &plan), SGM_ERROR_ARGUMENT, "3 to 2");
    histogram.bins = SGM_MAX_BINS + 1;
    assert_refused(sgm_histogram_plan(*state, &x, &histogram, &plan), SGM_ERROR_LIMIT, "65536");

    sgm_quantile_options options = SGM_QUANTILE_DEFAULTS;
    options.share_count = 2;
    assert_refused(sgm_quantile_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "shares");
    options.shares = (const double[]){0.5, NAN};
    assert_refused(sgm_quantile_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "share 1");
    options.kind = SGM_MAD;
    assert_refused(sgm_quantile_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "no shares");

    assert_ok(sgm_quantile_plan(*state, &x, NULL, &plan));
    float results[4];
    const sgm_array y = sgm_planar(results, SGM_F32, 2, 2);
    assert_refused(sgm_run(plan, &x, &y), SGM_ERROR_ARGUMENT, "axis of size 1");
    sgm_moments moments[2] = {{0}, {0}};
    assert_refused(sgm_moments_add(plan, NULL, &x, moments), SGM_ERROR_ARGUMENT, "quantile");
    sgm_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_moments_match_the_reference),
        cmocka_unit_test(random_quantiles_match_the_reference),
        cmocka_unit_test(random_histograms_match_the_reference),
        cmocka_unit_test(long_rows_match_the_reference),
        cmocka_unit_test(rows_past_one_binding_match_the_reference),
        cmocka_unit_test(the_ends_of_the_type_are_ranked_exactly),
        cmocka_unit_test(a_misleading_sample_changes_nothing),
        cmocka_unit_test(blocks_add_up_under_a_large_offset),
        cmocka_unit_test(counts_stay_exact_past_the_type),
        cmocka_unit_test(an_overflow_spoils_only_the_variance),
        cmocka_unit_test(bad_statistics_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
