/* PeacoQC on runs whose answer is known. tests/python/test_py_peacoqc*.py compare it with R's
 * results and with a plain version. */
#include "device/device.h"
#include "support/guarded.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHANNELS = 4,
    EVENTS = 12001,
    CLOG_BEGIN = 5000,
    CLOG_END = 5600,
};

static sgm_device *with_float64(void **state)
{
    if (!sgm_device_describe(*state)->has_float64)
        skip();
    return *state;
}

static double bell(void)
{
    return random_noise() + random_noise() + random_noise();
}

/* Channel 0 has two populations, 1 is constant, 2 is clogged for a while, and 3 rises. */
static guarded clogged_run(sgm_device *device, sgm_type type, placement where)
{
    exact *x = noise_values((int64_t)CHANNELS * EVENTS, 0);
    for (int t = 0; t < EVENTS; t++) {
        x[t] = 1000 + 1000 * (t % 2) + 100 * bell();
        x[EVENTS + t] = 7;
        x[2 * EVENTS + t] = (t >= CLOG_BEGIN && t < CLOG_END ? 9000 : 1000) + 100 * bell();
        x[3 * EVENTS + t] = 1000 + t + 100 * bell();
    }
    guarded events = guarded_make(device, type, CHANNELS, EVENTS, 1, where);
    guarded_put(&events, x);
    free(x);
    return events;
}

static sgm_peacoqc_options small_bins(void)
{
    sgm_peacoqc_options options = SGM_PEACOQC_DEFAULTS;
    options.step = 50;
    options.min_nr_bins_peakdetection = 40; /* small bins often have stray peaks */
    return options;
}

static void check_mask_follows_verdicts(const sgm_peacoqc_result *result)
{
    int64_t kept = 0;
    for (int64_t t = 0; t < result->event_count; t++) {
        bool is_good = true;
        for (int64_t j = t / result->hop; j >= 0 && t < j * result->hop + result->events_per_bin;
             j--)
            is_good &= result->verdicts[j] == SGM_BIN_GOOD;
        check(result->good[t] == is_good, "event %d has the wrong mark", (int)t);
        kept += is_good;
    }
    assert_int_equal(result->good_count, kept);
}

static void check_clog(const sgm_peacoqc_result *result, sgm_peacoqc_verdict verdict)
{
    assert_int_equal(result->events_per_bin, 150);
    assert_int_equal(result->bin_count, 161);
    assert_int_equal(result->verdicts[(CLOG_BEGIN + CLOG_END) / 2 / result->hop], verdict);
    /* A bin that is partly in the clog still has its usual peak. */
    const int64_t first = CLOG_BEGIN + result->events_per_bin;
    assert_null(
        memchr(result->good + first, 1, (size_t)(CLOG_END - result->events_per_bin - first)));
    check(result->percent_removed < 30, "%g%% are removed", result->percent_removed);
    check_mask_follows_verdicts(result);
}

static void a_clog_is_found_wherever_the_events_lie(void **state)
{
    static const sgm_type types[] = {SGM_F64, SGM_F32, SGM_U16, SGM_I32};
    sgm_device *device = with_float64(state);
    for (int i = 0; i < (is_cpu(device) ? 2 * ARRANGEMENTS : 2); i++) {
        const placement where = {(arrangement)(i % ARRANGEMENTS), i / ARRANGEMENTS != i % 2};
        describe_case("case %d", i);
        set_cramped(device, i % 3 == 1);
        guarded events = clogged_run(device, types[i % SGM_COUNT_OF(types)], where);
        sgm_peacoqc_options options = small_bins();
        options.remove_zeros = i % 4 == 1;
        options.min_cells = options.remove_zeros ? 50 : 150;
        options.max_bins = 200;
        sgm_peacoqc_result *result = NULL;
        assert_ok(sgm_peacoqc(device, &events.array, &options, &result));
        check_clog(result, SGM_BIN_ISOLATED);
        sgm_peacoqc_result_free(result);
        guarded_free(&events);
    }
}

static void the_result_tells_what_each_step_found(void **state)
{
    sgm_device *device = with_float64(state);
    guarded events = clogged_run(device, SGM_F64, (placement){PLANAR, false});
    sgm_peacoqc_options options = small_bins();
    options.channels = (const int64_t[]){3, 1, 2, 0};
    options.channel_count = CHANNELS;
    options.names = (const char *const[]){"CD3", "CD4", "CD8", NULL};
    sgm_peacoqc_result *result = NULL;
    assert_ok(sgm_peacoqc(device, &events.array, &options, &result));
    static const double levels[] = {2575, 1000, 1000, 2000}; /* in bin 20 */
    assert_int_equal(result->column_count, SGM_COUNT_OF(levels));
    for (int c = 0; c < SGM_COUNT_OF(levels); c++)
        check(fabs(result->columns[c].smoothed[20] - levels[c]) < 100, "column %d is off", c);
    assert_int_equal(result->columns[result->nodes[0].column].channel, 2);
    assert_int_equal(result->channels[0].trend, SGM_TREND_INCREASING);
    assert_true(result->channels[1].medians[160] == 7);
    assert_string_equal(result->warnings[0], "channel CD4 is constant, and is skipped");
    assert_string_equal(result->warnings[1], "channel 3 has an increasing trend");
    sgm_peacoqc_result_free(result);

    options.determine_good_cells = SGM_PEACOQC_MAD_ONLY;
    assert_ok(sgm_peacoqc(device, &events.array, &options, &result));
    check_clog(result, SGM_BIN_OUTLYING);
    assert_true(isnan(result->percent_it) && result->node_count == 0);
    sgm_peacoqc_result_free(result);
    guarded_free(&events);
}

static sgm_peacoqc_options random_options(void)
{
    sgm_peacoqc_options options = SGM_PEACOQC_DEFAULTS;
    options.determine_good_cells = (sgm_peacoqc_mode)random_between(0, SGM_PEACOQC_MAD_ONLY);
    options.mad = (double)random_between(0, 6);
    options.it_limit = fabs(random_noise());
    options.consecutive_bins = random_between(0, 9);
    options.min_cells = one_in(9) ? (int64_t)1 << 40 : random_between(1, 90);
    options.max_bins = random_between(1, 120);
    options.step = one_in(9) ? (int64_t)1 << 40 : random_between(1, 30);
    options.force_it = random_between(0, 20);
    options.peak_removal = (double)random_between(0, 4) / 4;
    options.min_nr_bins_peakdetection = (double)random_between(0, 60);
    options.remove_zeros = one_in(3);
    return options;
}

static void odd_runs_give_a_mask_or_an_error(void **state)
{
    static const double odd[] = {0, -0.0, 1, NAN, INFINITY, -INFINITY, 1e308, -1e308, 1e-320};
    static const double scales[] = {1, 1, 1e-310, 1e150, 1e307};
    sgm_device *device = with_float64(state);
    for (int i = 0; i < case_count(60); i++) {
        describe_case("case %d", i);
        double x[1500];
        const double scale = random_of(scales);
        const int rarity = (int)random_between(1, 300);
        for (int t = 0; t < SGM_COUNT_OF(x); t++)
            x[t] = one_in(rarity) ? random_of(odd) : scale * bell();
        const sgm_array events =
            sgm_interleaved(x, SGM_F64, random_between(1, 3), random_between(1, 500));
        const sgm_peacoqc_options options = random_options();
        sgm_peacoqc_result *result = NULL;
        const sgm_status status = sgm_peacoqc(device, &events, &options, &result);
        assert_int_equal(status, result ? SGM_OK : SGM_ERROR_ARGUMENT);
        if (result)
            check_mask_follows_verdicts(result);
        sgm_peacoqc_result_free(result);
    }
}

static void check_refused(sgm_device *device, sgm_array events, sgm_peacoqc_options options,
                          sgm_status status, const char *words)
{
    sgm_peacoqc_result *result = &(sgm_peacoqc_result){0};
    assert_refused(sgm_peacoqc(device, &events, &options, &result), status, words);
    assert_null(result);
}

static void degenerate_runs_are_refused(void **state)
{
    sgm_device *device = with_float64(state);
    double x[750] = {0};
    const sgm_array events = sgm_planar(x, SGM_F64, 1, SGM_COUNT_OF(x));
    sgm_peacoqc_options options = SGM_PEACOQC_DEFAULTS;
    check_refused(device, sgm_planar(x, SGM_F64, 1, 0), options, SGM_ERROR_ARGUMENT, "no events");
    check_refused(device, sgm_planar(x, SGM_C64, 1, 9), options, SGM_ERROR_ARGUMENT, "be real");
    check_refused(device, events, options, SGM_ERROR_ARGUMENT, "no column");
    options.remove_zeros = true;
    check_refused(device, events, options, SGM_ERROR_ARGUMENT, "no values but zeros");
    for (int t = 0; t < SGM_COUNT_OF(x); t++)
        x[t] = bell();
    check_refused(device, events, options, SGM_ERROR_ARGUMENT, "at least 4 bins");
    options.min_nr_bins_peakdetection = 100;
    check_refused(device, events, options, SGM_ERROR_ARGUMENT, "no number of peaks");
    options.determine_good_cells = (sgm_peacoqc_mode)(SGM_PEACOQC_MAD_ONLY + 1); /* NOLINT */
    check_refused(device, events, options, SGM_ERROR_ARGUMENT, "determine_good_cells");
}

static bool cancel(void *user, double fraction)
{
    (void)fraction;
    ++*(int *)user;
    return false;
}

static void a_call_can_be_cancelled(void **state)
{
    sgm_device *device = with_float64(state);
    guarded events = clogged_run(device, SGM_F64, (placement){PLANAR, false});
    for (int i = 0; i < 2; i++) {
        int calls = 0;
        sgm_peacoqc_options options = SGM_PEACOQC_DEFAULTS;
        options.remove_zeros = i;
        options.progress = cancel;
        options.user = &calls;
        check_refused(device, events.array, options, SGM_ERROR_CANCELLED, "cancelled");
        assert_int_equal(calls, 1);
    }
    guarded_free(&events);
}

static void events_cross_to_a_gpu_once(void **state)
{
    sgm_device *device = with_float64(state);
    if (is_cpu(device))
        skip();
    guarded events = clogged_run(device, SGM_F32, (placement){INTERLEAVED, false});
    sgm_peacoqc_options options = SGM_PEACOQC_DEFAULTS;
    options.remove_zeros = true;
    int64_t up[2];
    int64_t down[2];
    sgm_peacoqc_result *result = NULL;
    sgm_device_traffic(device, &up[0], &down[0]);
    assert_ok(sgm_peacoqc(device, &events.array, &options, &result));
    sgm_device_traffic(device, &up[1], &down[1]);
    const int64_t bytes = (int64_t)sizeof(float) * CHANNELS * EVENTS;
    assert_in_range(up[1] - up[0], bytes, bytes + 4096);
    assert_in_range(down[1] - down[0], 1, result->bin_count * CHANNELS * 400);
    sgm_peacoqc_result_free(result);
    guarded_free(&events);
}

static void a_device_without_float64_refuses(void **state)
{
    sgm_device *device = *state;
    if (is_cpu(device))
        skip();
    float x[9] = {0};
    const sgm_array events = sgm_planar(x, SGM_F32, 1, SGM_COUNT_OF(x));
    sgm_peacoqc_result *result = NULL;
    const bool has_float64 = device->info.has_float64;
    device->info.has_float64 = false;
    const sgm_status status = sgm_peacoqc(device, &events, NULL, &result);
    device->info.has_float64 = has_float64;
    assert_refused(status, SGM_ERROR_UNSUPPORTED, "has no float64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clog_is_found_wherever_the_events_lie),
        cmocka_unit_test(the_result_tells_what_each_step_found),
        cmocka_unit_test(odd_runs_give_a_mask_or_an_error),
        cmocka_unit_test(degenerate_runs_are_refused),
        cmocka_unit_test(a_call_can_be_cancelled),
        cmocka_unit_test(events_cross_to_a_gpu_once),
        cmocka_unit_test(a_device_without_float64_refuses),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
