/* Peaks and crossings of arrays. tests/python has SciPy's word, and the jobs. */
#include "support/reference_peaks.h"

#include <stdlib.h>
#include <string.h>

#define MOST_CHANNELS 40

typedef struct search_case {
    sgm_device *device;
    sgm_type type;
    int64_t channels, samples, position;
    placement from, to;
    bool is_crossings;
    sgm_peak_options peaks;
    sgm_crossing_options crossings;
    guarded input;
    event_rows wanted;
} search_case;

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    search_case *own = data;
    own->peaks.candidate = own->crossings.candidate = candidate;
    return own->is_crossings
               ? sgm_crossing_plan(own->device, &own->input.array, &own->crossings, plan)
               : sgm_peak_plan(own->device, &own->input.array, &own->peaks, plan);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const search_case *own = data;
    const int64_t fields = own->is_crossings ? own->crossings.fields : own->peaks.fields;
    const int64_t room = own->wanted.count;
    guarded table = guarded_make(own->device, SGM_F64, room, fields, 1, own->to);
    int64_t count = -1;
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &own->input.array;
    call.outputs = &table.array;
    call.input_position = own->position;
    call.counts = &count;
    const sgm_status status = sgm_submit(plan, &call);
    check(count == room, "%s found %ld, not %ld: %s", sgm_plan_choice(plan), (long)count,
          (long)room, status == SGM_OK ? "" : sgm_last_error());
    assert_ok(status);
    exact *got = guarded_take(&table);
    for (int64_t i = 0; i < room * fields; i++) {
        const double wanted = own->wanted.rows[i / fields][i % fields];
        check(got[i] == wanted || (isnan(got[i]) && isnan(wanted)),
              "%s: field %ld of row %ld is %.17Lg, not %.17g", sgm_plan_choice(plan),
              (long)(i % fields), (long)(i / fields), got[i], wanted);
    }
    free(got);
}

/* Returns the number of events. */
static int64_t run_case(search_case own, exact *x)
{
    describe_case("%s %ld x %ld from %d/%d to %d/%d, %ld fields, distance %ld, wlen %ld",
                  sgm_type_name(own.type), (long)own.channels, (long)own.samples,
                  own.from.arrangement, own.from.on_device, own.to.arrangement, own.to.on_device,
                  (long)own.peaks.fields, (long)own.peaks.distance, (long)own.peaks.wlen);
    own.input = guarded_make(own.device, own.type, own.channels, own.samples, 1, own.from);
    guarded_put(&own.input, x);
    own.wanted =
        own.is_crossings
            ? reference_crossings(x, own.channels, own.samples, own.position, &own.crossings)
            : reference_find_peaks(x, own.channels, own.samples, own.position, &own.peaks);
    for_each_candidate(&own, make_plan, try_plan);
    guarded_free(&own.input);
    free(own.wanted.rows);
    free(x);
    return own.wanted.count;
}

static search_case random_case(sgm_device *device, int64_t most_values)
{
    static const int64_t positions[] = {0, 0, 77, UINT32_MAX - 20, (INT64_C(1) << 52) + 12345};
    search_case own = {
        .device = device,
        .type = random_precision(device),
        .channels = one_in(4) ? random_between(1, MOST_CHANNELS) : random_between(1, 3),
        .position = random_of(positions),
        .from = random_placement(),
        .to = random_placement(),
        .peaks = SGM_PEAK_DEFAULTS,
        .crossings = SGM_CROSSING_DEFAULTS,
    };
    own.samples = random_between(0, one_in(4) ? 70 : most_values / own.channels);
    own.peaks.polarity = own.crossings.polarity = (sgm_polarity)random_between(0, 2);
    set_cramped(device, one_in(2));
    return own;
}

/* Noise, or slow waves in noise; often in few levels and with long flat parts, so that there are
 * ties and plateaus; sometimes with values that are not finite. */
static exact *random_signal(const search_case *own)
{
    static const exact strange[] = {NAN, INFINITY, -INFINITY, -0.0};
    const int64_t count = own->channels * own->samples;
    exact *x = noise_values(count, 1);
    const double levels = one_in(2) ? 0 : (double)random_between(2, 30);
    const double wave = one_in(2) ? 0 : 0.9;
    const bool has_flats = one_in(3);
    const bool is_spoilt = one_in(3);
    for (int64_t i = 0, flat = 0; i < count; i++) {
        x[i] = (1 - wave) * x[i] + wave * sin((double)i / 150);
        x[i] = levels ? roundl(x[i] * levels) / levels : x[i];
        x[i] = is_spoilt && one_in(400) ? random_of(strange) : x[i];
        x[i] = flat > 0 ? x[i - 1] : x[i];
        flat = flat > 0 ? flat - 1 : has_flats && one_in(300) ? random_between(1, 700) : 0;
    }
    return x;
}

static sgm_bounds sometimes(double scale)
{
    const double least = scale * fabs(random_noise());
    return (sgm_bounds){one_in(4) ? least : -INFINITY, one_in(8) ? least + scale : INFINITY};
}

static void peaks_by_height_and_distance(void **state)
{
    int64_t found = 0;
    for (int i = 0; i < case_count(60); i++) {
        search_case own = random_case(*state, 30000);
        sgm_bounds heights[MOST_CHANNELS];
        for (int c = 0; c < MOST_CHANNELS; c++)
            heights[c] = (sgm_bounds){one_in(9) ? NAN : 0.95 + random_noise() / 20,
                                      one_in(3) ? 1.0 : INFINITY};
        own.peaks.height.least = 0.9;
        own.peaks.heights = one_in(2) ? heights : NULL;
        own.peaks.distance = one_in(4) ? 1 : random_between(2, one_in(4) ? 3000 : 30);
        own.peaks.fields = random_between(2, 4);
        found += run_case(own, random_signal(&own));
    }
    assert_true(found > 100);
}

static void peaks_by_every_condition(void **state)
{
    static const double shares[] = {0, 0.3, 0.5, 1, 1.5};
    int64_t found = 0;
    for (int i = 0; i < case_count(80); i++) {
        search_case own = random_case(*state, 4000);
        double positions[3 * MOST_CHANNELS];
        for (int c = 0; c < 3 * MOST_CHANNELS; c++)
            positions[c] = random_noise();
        own.peaks.fields = one_in(2) ? SGM_PEAK_FIELDS : random_between(2, SGM_PEAK_FIELDS);
        own.peaks.height = sometimes(1);
        own.peaks.threshold = sometimes(0.1);
        own.peaks.plateau_size = sometimes(3);
        own.peaks.prominence = sometimes(0.5);
        own.peaks.width = sometimes(3);
        own.peaks.rel_height = random_of(shares);
        own.peaks.distance = one_in(2) ? 1 : random_between(2, 40);
        own.peaks.wlen = one_in(2) ? 0 : random_between(2, one_in(2) ? 9 : 900);
        if (one_in(3)) {
            own.peaks.exclusion = random_between(0, 9);
            own.peaks.positions = positions;
            own.peaks.radius = one_in(2) ? 1 : 0;
            own.peaks.neighbours = own.peaks.radius > 0 ? 0 : random_between(0, 3);
        }
        found += run_case(own, random_signal(&own));
    }
    assert_true(found > 100);
}

/* Longer than a piece, on the CPU too. */
static void walks_and_plateaus_cross_pieces(void **state)
{
    for (int i = 0; i < 2; i++) {
        search_case own = random_case(*state, 0);
        set_cramped(*state, true);
        own.channels = 1;
        own.samples = 600000;
        own.from = (placement){i ? BACKWARDS : PLANAR_WITH_GAPS, !i};
        own.peaks.polarity = SGM_POLARITY_BOTH;
        own.peaks.fields = SGM_PEAK_FIELDS;
        own.peaks.height.least = 2;
        own.peaks.rel_height = 0.99;
        exact *x = noise_values(own.samples, 1);
        for (int64_t t = 1000; t < 590000; t++)
            x[t] = t > 100000 && t < 560000 ? 3 : t % 9973 == 0 ? 4 * x[t] : x[t];
        assert_true(run_case(own, x) > 0);
    }
}

/* The right table of some samples of each channel, whichever they are. */
static exact *measured_rows(const search_case *own, const exact *x, int64_t count, int64_t fields)
{
    exact *rows = noise_values(count * fields, 1);
    for (int64_t i = 0, channel = 0; i < count; i++) {
        channel = sgm_min(channel + (one_in(40) ? random_between(1, 2) : 0), own->channels - 1);
        const int64_t sample = random_between(0, own->samples - 1);
        double peak[SGM_PEAK_FIELDS];
        reference_measure(x + channel * own->samples, own->samples, own->position, sample,
                          &own->peaks, peak);
        exact *row = rows + i * fields;
        row[SGM_PEAK_MEASURE_CHANNEL] = (exact)channel;
        row[SGM_PEAK_MEASURE_SAMPLE] = (exact)(own->position + sample);
        for (int64_t field = SGM_PEAK_MEASURE_PROMINENCE; field < fields; field++)
            row[field] = peak[field - SGM_PEAK_MEASURE_PROMINENCE + SGM_PEAK_PROMINENCE];
    }
    return rows;
}

static void check_measures(const search_case *own, const sgm_peak_measure_options *options,
                           const exact *wanted, int64_t count)
{
    const int64_t fields = options->fields;
    const int64_t given = options->has_bases ? SGM_PEAK_MEASURE_WIDTH : SGM_PEAK_MEASURE_PROMINENCE;
    exact *rows = noise_values(count * fields, 1);
    for (int64_t i = 0; i < count; i++)
        memcpy(rows + i * fields, wanted + i * fields, (size_t)given * sizeof *rows);
    guarded table = guarded_make(own->device, SGM_F64, count, fields, 1, own->to);
    guarded_put(&table, rows);
    free(rows);
    sgm_plan *plan = NULL;
    assert_ok(sgm_peak_measure_plan(own->device, &own->input.array, options, &plan));
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &own->input.array;
    call.outputs = &table.array;
    call.input_position = own->position;
    assert_ok(sgm_submit(plan, &call));
    sgm_plan_free(plan);
    exact *got = guarded_take(&table);
    for (int64_t i = 0; i < count * fields; i++)
        check(got[i] == wanted[i] || (isnan(got[i]) && isnan(wanted[i])),
              "field %ld of row %ld is %.17Lg, not %.17Lg", (long)(i % fields), (long)(i / fields),
              got[i], wanted[i]);
    free(got);
}

static void given_samples_are_measured(void **state)
{
    for (int i = 0; i < case_count(30); i++) {
        search_case own = random_case(*state, 4000);
        sgm_peak_measure_options options = SGM_PEAK_MEASURE_DEFAULTS;
        options.tune = i == 0 ? SGM_TUNE_NOW : SGM_TUNE_AUTO;
        options.wlen = own.peaks.wlen = one_in(2) ? 0 : random_between(2, 300);
        options.rel_height = own.peaks.rel_height = (double)random_between(0, 4) / 3;
        options.fields = random_between(SGM_PEAK_MEASURE_PROMINENCE + 1, SGM_PEAK_MEASURE_FIELDS);
        options.has_bases = options.fields > SGM_PEAK_MEASURE_WIDTH && one_in(2);
        exact *x = random_signal(&own);
        own.input = guarded_make(own.device, own.type, own.channels, own.samples, 1, own.from);
        guarded_put(&own.input, x);
        const int64_t count = own.samples ? random_between(0, 2500) : 0;
        exact *wanted = measured_rows(&own, x, count, options.fields);
        check_measures(&own, &options, wanted, count);
        guarded_free(&own.input);
        free(wanted);
        free(x);
    }
}

static void given_rows_are_checked(void **state)
{
    const struct {
        double row[SGM_PEAK_MEASURE_WIDTH];
        const char *words;
    } cases[] = {
        {{0, 1, 1, 0, 2}, "order"},       {{2, 1, 1, 0, 2}, "channel 2"},
        {{1, 3, 1, 0, 2}, "valid index"}, {{1, 0.5, 1, 0, 2}, "valid index"},
        {{1, NAN, 1, 0, 2}, "index"},     {{1, 1, -1, 0, 2}, "prominence -1"},
        {{1, 1, 1, -1, 2}, "bases -1"},   {{1, 1, 1, 0, 3}, "and 3"},
    };
    const sgm_array input = sgm_planar((float[6]){0}, SGM_F32, 2, 3);
    sgm_peak_measure_options options = SGM_PEAK_MEASURE_DEFAULTS;
    options.has_bases = true;
    sgm_plan *plan = NULL;
    assert_ok(sgm_peak_measure_plan(*state, &input, &options, &plan));
    for (int i = 0; i < SGM_COUNT_OF(cases); i++) {
        double rows[2][SGM_PEAK_MEASURE_FIELDS] = {{1, 1, 1, 0, 2}};
        memcpy(rows[1], cases[i].row, sizeof cases[i].row);
        const sgm_array table = sgm_planar(rows, SGM_F64, 2, SGM_PEAK_MEASURE_FIELDS);
        assert_refused(sgm_run(plan, &input, &table), SGM_ERROR_ARGUMENT, cases[i].words);
    }
    sgm_plan_free(plan);
    options.fields = SGM_PEAK_MEASURE_WIDTH;
    assert_refused(sgm_peak_measure_plan(*state, &input, &options, &plan), SGM_ERROR_ARGUMENT,
                   "fields");
}

static void crossings_of_levels_and_bits(void **state)
{
    int64_t found = 0;
    for (int i = 0; i < case_count(30); i++) {
        search_case own = random_case(*state, 12000);
        exact *x = random_signal(&own);
        sgm_trigger triggers[MOST_CHANNELS];
        for (int64_t c = 0; c < own.channels; c++) {
            const double high = one_in(2) ? 0.5 : random_noise();
            triggers[c] = (sgm_trigger){one_in(2) ? high : high - 0.5, high, 0};
            if (!one_in(3))
                continue;
            triggers[c].bits = one_in(2) ? 0x8005 : UINT64_C(1) << 63 | 2;
            for (exact *value = x + c * own.samples; value < x + (c + 1) * own.samples; value++)
                *value = isinf(*value) ? 0 : roundl(*value * 6);
        }
        own.is_crossings = true;
        own.crossings.triggers = triggers;
        own.crossings.fields = one_in(2) ? SGM_CROSSING_FIELDS : random_between(2, 4);
        found += run_case(own, x);
    }
    assert_true(found > 100);
}

static sgm_status find(sgm_device *device, const sgm_array *input, const sgm_peak_options *options,
                       double *rows, int64_t room, int64_t *count)
{
    sgm_plan *plan = NULL;
    sgm_status status = sgm_peak_plan(device, input, options, &plan);
    const sgm_array table = sgm_planar(rows, SGM_F64, room, 3);
    if (status == SGM_OK)
        status = sgm_run_counting(plan, input, &table, count);
    sgm_plan_free(plan);
    return status;
}

static void the_later_of_tied_peaks_wins(void **state)
{
    const float x[] = {0, 4, 0, 4, 0, 4, 0, 4, 0};
    const sgm_array input = sgm_planar(x, SGM_F32, 1, 9);
    sgm_peak_options options = SGM_PEAK_DEFAULTS;
    options.distance = 3;
    double rows[9] = {0};
    int64_t count = 0;
    assert_ok(find(*state, &input, &options, rows, 3, &count));
    assert_int_equal(count, 2);
    assert_memory_equal(rows, ((double[9]){0, 3, 4, 0, 7, 4}), sizeof rows);
}

static void nothing_is_capped(void **state)
{
    enum {
        PEAKS = 200000
    };
    float *x = test_calloc(2 * PEAKS + 1, sizeof *x);
    double *rows = test_calloc(3 * PEAKS, sizeof *rows);
    for (int i = 0; i < PEAKS; i++)
        x[2 * i + 1] = 1;
    const sgm_array input = sgm_planar(x, SGM_F32, 1, 2 * PEAKS + 1);
    for (int cramped = 0; cramped < 2; cramped++) {
        set_cramped(*state, cramped);
        int64_t count = 0;
        assert_refused(
            find(*state, &input, NULL, cramped ? NULL : rows, cramped ? 0 : PEAKS - 1, &count),
            SGM_ERROR_TOO_SMALL, "200000");
        assert_int_equal(count, PEAKS);
        memset(rows, 0, sizeof *rows * 3 * PEAKS);
        assert_ok(find(*state, &input, NULL, rows, PEAKS, NULL));
        for (int i = 0; i < PEAKS; i++)
            check(rows[3 * i + 1] == 2 * i + 1, "peak %d is at %g", i, rows[3 * i + 1]);
    }
    test_free(x);
    test_free(rows);
}

static void channels_count_through_all_axes(void **state)
{
    float x[2][3][5] = {0};
    x[0][1][2] = x[1][0][1] = x[1][1][3] = x[0][2][2] = 1;
    const sgm_array input = sgm_slice(sgm_dense(x, SGM_F32, 3, (int64_t[]){2, 3, 5}), 1, 0, 2);
    double rows[9];
    assert_ok(find(*state, &input, NULL, rows, 3, NULL));
    assert_memory_equal(rows, ((double[]){1, 2, 1, 2, 1, 1, 3, 3, 1}), sizeof rows);
}

static void only_sparse_results_come_down(void **state)
{
    search_case own = {.channels = 4, .samples = 50000};
    guarded input =
        guarded_make(*state, SGM_F32, own.channels, own.samples, 1, (placement){INTERLEAVED, true});
    exact *x = noise_values(own.channels * own.samples, 1);
    guarded_put(&input, x);
    sgm_peak_options options = SGM_PEAK_DEFAULTS;
    options.height.least = 0.999;
    options.width.least = 0;
    double rows[3 * 200];
    int64_t count = 0;
    int64_t traffic[2][2];
    sgm_device_traffic(*state, &traffic[0][0], &traffic[0][1]);
    assert_ok(find(*state, &input.array, &options, rows, 200, &count));
    sgm_device_traffic(*state, &traffic[1][0], &traffic[1][1]);
    assert_true(count > 20);
    assert_true(traffic[1][0] - traffic[0][0] + traffic[1][1] - traffic[0][1] < 200 * count);
    guarded_free(&input);
    free(x);
}

static bool go_on_until(void *user, double fraction)
{
    double *seen = user;
    assert_true(fraction >= seen[0] && fraction <= 1);
    seen[0] = fraction;
    return fraction < seen[1];
}

static void a_call_reports_and_can_be_cancelled(void **state)
{
    const sgm_array input = sgm_planar(test_calloc(400000, sizeof(float)), SGM_F32, 4, 100000);
    const sgm_array table = sgm_planar(NULL, SGM_F64, 0, 3);
    sgm_plan *plan = NULL;
    set_cramped(*state, true);
    assert_ok(sgm_peak_plan(*state, &input, NULL, &plan));
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input;
    call.outputs = &table;
    call.progress = go_on_until;
    double whole[] = {0, 2};
    call.user = whole;
    assert_ok(sgm_submit(plan, &call));
    assert_true(whole[0] == 1);
    call.user = (double[]){0, 0};
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_CANCELLED, "cancelled");
    sgm_plan_free(plan);
    test_free(input.data);
}

/* Its noise may have no peak that is high enough, and so cannot show what the host's work costs. */
static void a_trial_times_only_the_usual_candidate(void **state)
{
    const sgm_array input = sgm_planar(NULL, SGM_F32, 3, 20000);
    sgm_peak_options options = SGM_PEAK_DEFAULTS;
    options.tune = SGM_TUNE_NOW;
    options.height.least = 0.999;
    options.distance = 30;
    sgm_plan *plan = NULL;
    assert_ok(sgm_peak_plan(*state, &input, &options, &plan));
    assert_string_equal(sgm_plan_choice(plan), is_cpu(*state) ? "vector" : "resident");
    for (int i = 0; sgm_plan_candidate(plan, i); i++) {
        const sgm_candidate_info *info = sgm_plan_candidate(plan, i);
        assert_null(info->declined);
        assert_int_equal(info->seconds > 0, strcmp(info->name, sgm_plan_choice(plan)) == 0);
    }
    sgm_plan_free(plan);
}

#define REFUSED(field, value, words)                                                              \
    do {                                                                                          \
        sgm_peak_options options = SGM_PEAK_DEFAULTS;                                             \
        options.exclusion = 0;                                                                    \
        options.field = value;                                                                    \
        assert_refused(find(*state, &input, &options, rows, 1, NULL), SGM_ERROR_ARGUMENT, words); \
    } while (0)

static void bad_arguments_are_refused(void **state)
{
    double rows[4] = {0};
    const sgm_array input = sgm_planar((float[3]){0}, SGM_F32, 1, 3);
    REFUSED(distance, 0, "distance");
    REFUSED(wlen, 1, "wlen");
    REFUSED(rel_height, -1, "rel_height");
    REFUSED(height.least, NAN, "height");
    REFUSED(heights, (&(sgm_bounds){2, 1}), "heights");
    REFUSED(fields, SGM_PEAK_FIELDS + 1, "fields");
    REFUSED(fields, 4, "[room, 4]");
    REFUSED(radius, 50, "positions");
    const sgm_array whole = sgm_planar(rows, SGM_I16, 1, 3);
    assert_refused(find(*state, &whole, NULL, rows, 1, NULL), SGM_ERROR_ARGUMENT, "int16");
    const sgm_array same = sgm_planar(rows, SGM_F32, 1, 3);
    assert_refused(find(*state, &same, NULL, rows, 1, NULL), SGM_ERROR_ARGUMENT, "overlaps");
    sgm_crossing_options crossings = SGM_CROSSING_DEFAULTS;
    crossings.trigger.low = 1;
    sgm_plan *plan = NULL;
    assert_refused(sgm_crossing_plan(*state, &input, &crossings, &plan), SGM_ERROR_ARGUMENT, "low");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peaks_by_height_and_distance),
        cmocka_unit_test(peaks_by_every_condition),
        cmocka_unit_test(walks_and_plateaus_cross_pieces),
        cmocka_unit_test(given_samples_are_measured),
        cmocka_unit_test(given_rows_are_checked),
        cmocka_unit_test(crossings_of_levels_and_bits),
        cmocka_unit_test(the_later_of_tied_peaks_wins),
        cmocka_unit_test(nothing_is_capped),
        cmocka_unit_test(channels_count_through_all_axes),
        cmocka_unit_test(only_sparse_results_come_down),
        cmocka_unit_test(a_call_reports_and_can_be_cancelled),
        cmocka_unit_test(a_trial_times_only_the_usual_candidate),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
