#include "support/medians.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct reference_case {
    sgm_device *device;
    sgm_type type;
    int64_t channels, samples;
    placement from, to;
    sgm_reference_options options;
    guarded input;
    exact *wanted;
} reference_case;

static bool enters(const sgm_reference_options *options, int64_t channel, int64_t other)
{
    if ((options->groups && options->groups[other] != options->groups[channel]) ||
        (options->excluded && options->excluded[other]))
        return false;
    if (!options->positions)
        return true;
    const double *a = options->positions + 3 * channel;
    const double *b = options->positions + 3 * other;
    const double squares = pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2) + pow(a[2] - b[2], 2);
    return squares > pow(options->inner, 2) && squares <= pow(options->outer, 2);
}

static double rounded(sgm_type type, double value)
{
    return type == SGM_F32 ? (float)value : value;
}

static double reference_at(const reference_case *own, const exact *x, int64_t channel, int64_t t,
                           double *values)
{
    int64_t count = 0;
    exact sum = 0;
    for (int64_t other = 0; other < own->channels; other++)
        if (enters(&own->options, channel, other))
            sum += values[count++] = (double)x[other * own->samples + t];
    if (own->options.statistic == SGM_REFERENCE_MEAN)
        return (double)(sum / (exact)count);
    return rounded(own->type, reference_median(values, count));
}

static exact *plain_result(const reference_case *own, const exact *x)
{
    const sgm_reference_options *options = &own->options;
    exact *y = calloc((size_t)(own->channels * own->samples + 1), sizeof *y);
    double *values = calloc((size_t)own->channels, sizeof *values);
    assert_true(y && values);
    for (int64_t t = 0; t < own->samples; t++) {
        double reference = 0;
        for (int64_t c = 0; c < own->channels; c++) {
            const int64_t *group = options->groups ? &options->groups[c] : NULL;
            if (group && *group == SGM_NO_GROUP)
                reference = 0;
            else if (c == 0 || options->positions || (group && group[0] != group[-1]))
                reference = reference_at(own, x, c, t, values);
            y[c * own->samples + t] =
                rounded(own->type, (double)x[c * own->samples + t] - reference);
        }
    }
    free(values);
    return y;
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    reference_case *own = data;
    own->options.candidate = candidate;
    return sgm_reference_plan(own->device, &own->input.array, &own->options, plan);
}

/* A long list takes a software driver seconds to compile, so one length stands for all. */
static bool is_left_to_full_runs(const reference_case *own, const sgm_plan *plan)
{
    const char *name = sgm_plan_choice(plan);
    return !tries_all_forms(own->device) && !sgm_device_describe(own->device)->is_gpu &&
           strstr(name, "lists") && strcmp(name, "lists-48") != 0;
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const reference_case *own = data;
    if (is_left_to_full_runs(own, plan))
        return;
    const int64_t count = own->channels * own->samples;
    guarded output = guarded_make(own->device, own->type, own->channels, own->samples, 1, own->to);
    assert_ok(sgm_run(plan, &own->input.array, &output.array));
    exact *got = guarded_take(&output);
    if (own->options.statistic == SGM_REFERENCE_MEDIAN)
        check_equal(got, own->wanted, count);
    else
        check_close(got, own->wanted, count, accuracy_of(own->type), sqrt((double)count));
    free(got);
}

static void run_case(reference_case own, exact *x, const exact *wanted)
{
    describe_case("%s %ld x %ld, statistic %d, groups %d, ring to %g, from %d/%d to %d/%d",
                  sgm_type_name(own.type), (long)own.channels, (long)own.samples,
                  own.options.statistic, own.options.groups != NULL, own.options.outer,
                  own.from.arrangement, own.from.on_device, own.to.arrangement, own.to.on_device);
    own.input = guarded_make(own.device, own.type, own.channels, own.samples, 1, own.from);
    guarded_put(&own.input, x);
    own.wanted = plain_result(&own, x);
    if (wanted)
        check_equal(own.wanted, wanted, own.channels * own.samples);
    for_each_candidate(&own, make_plan, try_plan);
    free(own.wanted);
    guarded_free(&own.input);
}

static void run_on_noise(reference_case own)
{
    exact *x = awkward_values(own.channels * own.samples);
    run_case(own, x, NULL);
    free(x);
}

static reference_case plain_case(sgm_device *device, int64_t channels, int64_t samples)
{
    return (reference_case){device, SGM_F32, channels, samples, .options = SGM_REFERENCE_DEFAULTS};
}

static void vary(reference_case *own)
{
    own->from = random_placement();
    own->to = one_in(2) ? own->from : random_placement();
    if (tries_all_forms(own->device)) {
        own->type = random_precision(own->device);
        own->options.statistic = one_in(3) ? SGM_REFERENCE_MEAN : SGM_REFERENCE_MEDIAN;
    } else {
        own->from.arrangement = one_in(2) ? PLANAR : PLANAR_WITH_GAPS;
    }
    set_cramped(own->device, one_in(3));
}

static void small_cases_are_as_documented(void **state)
{
    reference_case own = plain_case(*state, 4, 3);
    run_case(own, (exact[]){1, 1, -INFINITY, 2, NAN, 2, 10, 3, 4, 4, 4, INFINITY},
             (const exact[]){-2, NAN, -INFINITY, -1, NAN, -1, 7, NAN, 1, 1, NAN, INFINITY});
    own.samples = 1;
    own.options.excluded = (const bool[]){false, false, true, false};
    run_case(own, (exact[]){1, 2, NAN, 4}, (const exact[]){-1, 0, NAN, 2});
    own.options.groups = (const int64_t[]){7, SGM_NO_GROUP, 7, 7};
    run_case(own, (exact[]){1, 2, 10, 4}, (const exact[]){-1.5, 2, 7.5, 1.5});
    own.options.statistic = SGM_REFERENCE_MEAN;
    run_case(own, (exact[]){1, 2, 10, 4}, (const exact[]){-1.5, 2, 7.5, 1.5});
}

static void any_number_of_channels_matches_plain_loops(void **state)
{
    static const int64_t samples[] = {0, 1, 2, 15, 33, 70, 257};
    const bool all = tries_all_forms(*state);
    for (int i = 0; i < case_count(all ? 150 : 12); i++) {
        const int64_t channels =
            !all ? random_between(361, 384) : random_between(1, one_in(4) ? 700 : 70);
        reference_case own = plain_case(*state, channels, random_of(samples));
        vary(&own);
        run_on_noise(own);
    }
}

static void a_probe_matches_in_each_layout(void **state)
{
    int64_t groups[385] = {[384] = SGM_NO_GROUP};
    reference_case own = plain_case(*state, 385, 301);
    own.options.groups = groups;
    run_on_noise(own);
    own.options.statistic = SGM_REFERENCE_MEAN;
    own.from = own.to = (placement){INTERLEAVED, true};
    run_on_noise(own);
    own.options.statistic = SGM_REFERENCE_MEDIAN;
    own.type = sgm_device_describe(own.device)->has_float64 ? SGM_F64 : SGM_F32;
    own.channels = 67;
    run_on_noise(own);
}

static void the_most_channels_match_plain_loops(void **state)
{
    reference_case own = plain_case(*state, SGM_MAX_CHANNELS, 3);
    run_on_noise(own);
    own.channels--;
    run_on_noise(own);
    own.options.statistic = SGM_REFERENCE_MEAN;
    run_on_noise(own);
}

/* The first channel of each group is never excluded, so that no group is empty. */
static void groups_and_exclusions_match_plain_loops(void **state)
{
    enum {
        CHANNELS = 570,
        GROUPS = 3
    };
    int64_t groups[CHANNELS];
    bool excluded[CHANNELS];
    for (int i = 0; i < case_count(5); i++) {
        /* Group 0 is the largest, and always has 379 members. */
        for (int64_t c = 0; c < CHANNELS; c++) {
            const bool is_fixed = c % 3 != 2 && c > 0;
            const int64_t drawn = c < 3 * GROUPS ? c / 3 : random_between(SGM_NO_GROUP, GROUPS - 1);
            groups[c] = is_fixed ? 0 : drawn;
            excluded[c] = !is_fixed && (groups[c] == 0 || (c >= 3 * GROUPS && one_in(4)));
        }
        reference_case own = plain_case(*state, CHANNELS, random_between(1, 100));
        own.options.groups = groups;
        own.options.excluded = excluded;
        vary(&own);
        run_on_noise(own);
    }
}

/* Two shanks of two columns, in no order, on which distances of just 20 and 60 occur. */
static void rings_match_plain_loops(void **state)
{
    enum {
        CHANNELS = 121
    };
    static const double outers[] = {60, 45, 60, 130, 200, 1000};
    double positions[CHANNELS][3] = {[CHANNELS - 1] = {NAN}};
    int64_t groups[CHANNELS] = {[CHANNELS - 1] = SGM_NO_GROUP};
    bool excluded[CHANNELS] = {[17] = true, [80] = true};
    for (int i = 0; i < case_count(tries_all_forms(*state) ? 12 : 2); i++) {
        for (int64_t c = 0; c < CHANNELS - 1; c++) {
            const int64_t site = c * 7 % (CHANNELS - 1);
            const int64_t probe_row = site / 4;
            groups[c] = site % 4 / 2;
            positions[c][i % 3] = 32.0 * (double)(site % 4);
            positions[c][(i + 1) % 3] = 20.0 * (double)probe_row;
            positions[c][(i + 2) % 3] = 5;
        }
        reference_case own = plain_case(*state, CHANNELS, random_between(1, 70));
        own.options.groups = groups;
        own.options.excluded = excluded;
        own.options.positions = positions[0];
        own.options.inner = i % 2 ? 0 : 20;
        own.options.outer = outers[i % SGM_COUNT_OF(outers)];
        vary(&own);
        run_on_noise(own);
    }
}

/* The rows span several bindings of a cramped device, and a CPU stores past its caches. */
static void long_rows_are_cut_in_time_only(void **state)
{
    set_cramped(*state, true);
    for (arrangement kind = PLANAR; kind < ARRANGEMENTS; kind++) {
        reference_case own =
            plain_case(*state, 4, kind == PLANAR && is_cpu(*state) ? 1100000 : 50001);
        own.from = own.to = (placement){kind, true};
        run_on_noise(own);
    }
}

enum {
    PROBE_CHANNELS = 9
};

/* Two shanks of three sites 20 apart, and three channels that must be left alone. */
static sgm_signal *small_probe(void)
{
    sgm_signal *signal = NULL;
    assert_ok(sgm_signal_create(SGM_F32, PROBE_CHANNELS, 1, 30000, &signal));
    for (int c = 0; c < PROBE_CHANNELS; c++) {
        sgm_channel channel = SGM_CHANNEL_DEFAULTS;
        channel.unit = c == 0 ? "degC" : "uV";
        channel.kind = c < 7    ? SGM_CHANNEL_SIGNAL
                       : c == 7 ? SGM_CHANNEL_AUXILIARY
                                : SGM_CHANNEL_DIGITAL;
        channel.has_position = c > 0 && c < 7;
        channel.position[1] = 20 * c;
        channel.shank = c > 3;
        assert_ok(sgm_signal_set_channel(signal, c, &channel));
    }
    return signal;
}

static void check_stage(sgm_device *device, const char *text, const float *wanted)
{
    float x[PROBE_CHANNELS] = {37, 1, 2, 4, 8, 16, 32, 500, 64};
    float y[PROBE_CHANNELS] = {0};
    const sgm_array input = sgm_planar(x, SGM_F32, PROBE_CHANNELS, 1);
    const sgm_array output = sgm_planar(y, SGM_F32, PROBE_CHANNELS, 1);
    sgm_signal *signal = small_probe();
    sgm_pipeline *pipeline = NULL;
    sgm_stream *stream = NULL;
    int64_t produced = 0;
    assert_ok(sgm_pipeline_create(device, signal, text, NULL, &pipeline));
    assert_ok(sgm_stream_create(pipeline, NULL, &stream));
    assert_ok(sgm_stream_push(stream, &input, &output, &produced));
    assert_int_equal(produced, 1);
    for (int c = 0; c < PROBE_CHANNELS; c++)
        check(y[c] == wanted[c], "%s gives %g for channel %d, not %g", text, y[c], c, wanted[c]);
    sgm_stream_free(stream);
    sgm_pipeline_free(pipeline);
    sgm_signal_free(signal);
}

static void the_stage_follows_kinds_units_shanks_and_positions(void **state)
{
    check_stage(*state, "reference:median,exclude=5-6",
                (const float[]){37, -2, -1, 1, 5, 13, 29, 500, 64});
    check_stage(*state, "reference:median,by=shank",
                (const float[]){37, -1, 0, 2, -8, 0, 16, 500, 64});
    check_stage(*state, "reference:median,ring=20-40",
                (const float[]){37, -3, -6, -4.5F, -9, 12, 24, 500, 64});
    check_stage(*state, "reference:median,ring=0-20,by=shank",
                (const float[]){37, -1, -0.5F, 2, -8, -4, 16, 500, 64});

    sgm_signal *signal = small_probe();
    sgm_pipeline *pipeline = NULL;
    assert_refused(
        sgm_pipeline_create(*state, signal, "reference:mean,ring=20-40,by=shank", NULL, &pipeline),
        SGM_ERROR_ARGUMENT, "channel 2 has no reference");
    sgm_signal_free(signal);
}

static void bad_references_are_refused(void **state)
{
    const sgm_array x = sgm_planar(NULL, SGM_F32, 2, 100);
    const sgm_array counts = sgm_planar(NULL, SGM_I16, 2, 100);
    const sgm_array none = sgm_planar(NULL, SGM_F32, 0, 100);
    const sgm_array many = sgm_planar(NULL, SGM_F32, SGM_MAX_CHANNELS + 1, 1);
    sgm_plan *plan = NULL;
    assert_refused(sgm_reference_plan(*state, &counts, NULL, &plan), SGM_ERROR_ARGUMENT, "int16");
    assert_refused(sgm_reference_plan(*state, &none, NULL, &plan), SGM_ERROR_ARGUMENT,
                   "0 channels");
    assert_refused(sgm_reference_plan(*state, &many, NULL, &plan), SGM_ERROR_LIMIT, "65536");

    const struct {
        sgm_reference_options options;
        const char *message;
    } cases[] = {
        {{.statistic = (sgm_reference_statistic)5}, "statistic is 5"},
        {{.groups = (const int64_t[]){0, -2}}, "group of channel 1 is -2"},
        {{.groups = (const int64_t[]){-1, -1}}, "every channel"},
        {{.excluded = (const bool[]){true, true}}, "exclude fewer"},
        {{.outer = 5}, "`positions` is NULL"},
        {{.positions = (const double[6]){0}, .inner = 5, .outer = 5}, "from 5 to 5"},
        {{.positions = (const double[6]){[4] = INFINITY}, .outer = 5}, "position of channel 1"},
        {{.positions = (const double[6]){6}, .outer = 5}, "widen the ring"},
    };
    for (int i = 0; i < SGM_COUNT_OF(cases); i++) {
        sgm_reference_options options = cases[i].options;
        options.size = sizeof options;
        assert_refused(sgm_reference_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT,
                       cases[i].message);
    }
    assert_null(plan);
}

static void rings_past_the_limit_are_refused(void **state)
{
    enum {
        CHANNELS = 4100
    };
    static double positions[CHANNELS][3];
    for (int c = 0; c < CHANNELS; c++)
        positions[c][1] = c;
    const sgm_array x = sgm_planar(NULL, SGM_F32, CHANNELS, 1);
    sgm_reference_options options = SGM_REFERENCE_DEFAULTS;
    options.positions = positions[0];
    options.outer = INFINITY;
    sgm_plan *plan = NULL;
    assert_refused(sgm_reference_plan(*state, &x, &options, &plan), SGM_ERROR_LIMIT, "16777216");
}

static void calls_of_other_shapes_are_refused(void **state)
{
    float samples[2][32] = {{0}};
    sgm_array x = sgm_planar(samples[0], SGM_F32, 4, 3);
    sgm_array y = sgm_planar(samples[1], SGM_F32, 4, 2);
    sgm_plan *plan = NULL;
    assert_ok(sgm_reference_plan(*state, &x, NULL, &plan));
    assert_refused(sgm_run(plan, &x, &y), SGM_ERROR_ARGUMENT, "equal lengths");
    assert_refused(sgm_run(plan, &x, &x), SGM_ERROR_ARGUMENT, "overlaps");
    x = y = (sgm_array){.type = SGM_F32, .axes = 3, .size = {2, 2, 3}, .stride = {16, 3, 1}};
    x.data = samples[0];
    y.data = samples[1];
    assert_refused(sgm_run(plan, &x, &y), SGM_ERROR_ARGUMENT, "several axes");
    sgm_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_cases_are_as_documented),
        cmocka_unit_test(any_number_of_channels_matches_plain_loops),
        cmocka_unit_test(a_probe_matches_in_each_layout),
        cmocka_unit_test(the_most_channels_match_plain_loops),
        cmocka_unit_test(groups_and_exclusions_match_plain_loops),
        cmocka_unit_test(rings_match_plain_loops),
        cmocka_unit_test(long_rows_are_cut_in_time_only),
        cmocka_unit_test(the_stage_follows_kinds_units_shanks_and_positions),
        cmocka_unit_test(bad_references_are_refused),
        cmocka_unit_test(rings_past_the_limit_are_refused),
        cmocka_unit_test(calls_of_other_shapes_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
