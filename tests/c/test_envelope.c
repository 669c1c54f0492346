#include "support/guarded.h"

#include <math.h>
#include <stdlib.h>

typedef struct envelope_case {
    sgm_device *device;
    sgm_type type;
    int64_t channels, samples;
    placement from, to;
    sgm_envelope_options options;
    int64_t position; /* of the input */
    sgm_range columns;
    guarded input;
    exact *wanted;
} envelope_case;

static int64_t column_begin(const envelope_case *own, int64_t x)
{
    const sgm_envelope_options *options = &own->options;
    if (options->bucket > 0)
        return options->start + x * options->bucket;
    const int64_t length = options->length >= 0
                               ? options->length
                               : sgm_max(own->position + own->samples - options->start, 0);
    return options->start + (int64_t)((__int128)x * length / options->columns);
}

static exact *reference_envelope(const envelope_case *own, const exact *x)
{
    const int64_t count = sgm_range_size(own->columns);
    exact *y = noise_values(2 * own->channels * count, 0);
    for (int64_t i = 0; i < own->channels * count; i++) {
        const int64_t column = own->columns.begin + i % count;
        const int64_t end = sgm_min(column_begin(own, column + 1) - own->position, own->samples);
        exact *pair = &y[2 * i];
        pair[0] = pair[1] = NAN;
        for (int64_t t = sgm_max(column_begin(own, column) - own->position, 0); t < end; t++) {
            pair[0] = fminl(pair[0], x[i / count * own->samples + t]);
            pair[1] = fmaxl(pair[1], x[i / count * own->samples + t]);
        }
    }
    return y;
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    envelope_case *own = data;
    own->options.candidate = candidate;
    return sgm_envelope_plan(own->device, &own->input.array, &own->options, plan);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const envelope_case *own = data;
    const int64_t count = sgm_range_size(own->columns);
    guarded output =
        guarded_make(own->device, sgm_compute_type(own->type), own->channels, count, 2, own->to);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &own->input.array;
    call.outputs = &output.array;
    call.input_position = own->position;
    call.output_position = own->columns.begin;
    assert_ok(sgm_submit(plan, &call));
    exact *got = guarded_take(&output);
    check_equal(got, own->wanted, 2 * own->channels * count);
    free(got);
}

static void run_case(envelope_case own, exact *x, const exact *wanted)
{
    describe_case("%s %ld x %ld at %ld, start %ld, length %ld, columns %ld-%ld of %ld, bucket %ld, "
                  "from %d/%d to %d/%d",
                  sgm_type_name(own.type), (long)own.channels, (long)own.samples,
                  (long)own.position, (long)own.options.start, (long)own.options.length,
                  (long)own.columns.begin, (long)own.columns.end, (long)own.options.columns,
                  (long)own.options.bucket, own.from.arrangement, own.from.on_device,
                  own.to.arrangement, own.to.on_device);
    own.input = guarded_make(own.device, own.type, own.channels, own.samples, 1, own.from);
    guarded_put(&own.input, x);
    own.wanted = reference_envelope(&own, x);
    if (wanted)
        check_equal(own.wanted, wanted, 2 * own.channels * sgm_range_size(own.columns));
    for_each_candidate(&own, make_plan, try_plan);
    free(own.wanted);
    guarded_free(&own.input);
}

static envelope_case plain_case(sgm_device *device, int64_t samples, int64_t columns,
                                int64_t bucket)
{
    envelope_case own = {device, SGM_F32, 1, samples, .options = SGM_ENVELOPE_DEFAULTS};
    own.options.columns = columns;
    own.options.bucket = bucket;
    own.columns.end = bucket ? sgm_divide_up(samples, bucket) : columns;
    return own;
}

static void run_on_noise(envelope_case own)
{
    static const exact oddities[] = {NAN, NAN, INFINITY, -INFINITY};
    const int64_t count = own.channels * own.samples;
    exact *x = noise_values(count, 32000);
    for (int i = 0; own.type != SGM_I16 && count > 0 && i < 4; i++) {
        const exact oddity = random_of(oddities);
        const int64_t first = random_between(0, count - 1);
        const int64_t end = sgm_min(first + (isnan(oddity) ? random_between(1, 300) : 1), count);
        for (int64_t t = first; t < end; t++)
            x[t] = oddity;
    }
    run_case(own, x, NULL);
    free(x);
}

static void random_shapes_match_the_reference(void **state)
{
    static const int64_t channels[] = {1, 1, 2, 3, 8, 17, 40};
    static const int64_t samples[] = {0, 1, 5, 16, 100, 1024, 4099, 20011};
    static const int64_t lengths[] = {1, 1, 2, 3, 7, 16, 33, 256, 1000, 50000};
    for (int i = 0; i < case_count(150); i++) {
        const int64_t count = random_of(samples);
        const int64_t length = random_of(lengths);
        const int64_t columns = one_in(8) ? 2 * count + 3 : sgm_max(count / length, 1);
        envelope_case own = one_in(3) ? plain_case(*state, count, 0, length)
                                      : plain_case(*state, count, columns, 0);
        own.type = one_in(3) ? SGM_I16 : random_precision(own.device);
        own.channels = random_of(channels);
        own.from = random_placement();
        own.to = random_placement();
        if (one_in(2)) {
            own.position = one_in(2) ? INT64_C(1) << 40 : random_between(0, 50);
            own.options.start = own.position + random_between(-count / 2 - 1, count / 2);
            own.options.length = own.options.bucket ? -1 : random_between(-1, 2 * count);
            own.columns.begin = random_between(0, own.columns.end / 3);
        }
        set_cramped(own.device, one_in(3));
        run_on_noise(own);
    }
}

static void very_long_columns_match_the_reference(void **state)
{
    for (int i = 0; i < 4; i++) {
        envelope_case own = plain_case(*state, 400009, 1 + i / 2, 0);
        own.channels = 2;
        own.from = (placement){i % 2 ? INTERLEAVED : PLANAR, i != 2};
        set_cramped(own.device, i >= 2);
        run_on_noise(own);
    }
}

static void many_channels_match_the_reference(void **state)
{
    for (arrangement kind = PLANAR; kind <= INTERLEAVED; kind++) {
        envelope_case own = plain_case(*state, 130, 3, 0);
        own.channels = 1100;
        own.from.arrangement = kind;
        run_on_noise(own);
    }
}

/* x * length passes 2^64 here, and only the last bits of the quotient place the edges. */
static void edges_are_exact_in_huge_recordings(void **state)
{
    for (int i = 0; i < case_count(10); i++) {
        envelope_case own = plain_case(*state, 3000, INT32_MAX - random_between(0, 1000), 0);
        own.options.length = one_in(2) ? random_between(INT64_C(1) << 30, INT64_C(1) << 35)
                                       : random_between(INT64_C(1) << 58, INT64_C(1) << 59);
        own.columns.begin = random_between(1 << 30, own.options.columns - 5000);
        own.columns.end = own.columns.begin + 5000;
        own.position = column_begin(&own, own.columns.begin + 300) - 100;
        run_on_noise(own);
    }
}

static void spikes_in_the_last_bucket_are_kept(void **state)
{
    exact x[] = {0, 0, 0, -4, 0, 0, 0, 0, 0, 7};
    run_case(plain_case(*state, 10, 0, 4), x, (const exact[]){-4, 0, 0, 0, 0, 7});
    run_case(plain_case(*state, 10, 4, 0), x, (const exact[]){0, 0, -4, 0, 0, 0, 0, 7});
}

static void a_bucket_of_nans_is_empty(void **state)
{
    exact buckets[] = {-1, 2, NAN, NAN, 5, 5};
    run_case(plain_case(*state, 9, 0, 3), (exact[]){NAN, 2, -1, NAN, NAN, NAN, 5, NAN, NAN},
             buckets);
    run_case(plain_case(*state, 6, 1, 0), buckets, (const exact[]){-1, 5});
}

static void only_the_columns_come_back(void **state)
{
    guarded x = guarded_make(*state, SGM_F32, 4, 50000, 1, (placement){PLANAR, true});
    float columns[4][10][2];
    const sgm_array y = sgm_dense(columns, SGM_F32, 3, (const int64_t[]){4, 10, 2});
    sgm_envelope_options options = SGM_ENVELOPE_DEFAULTS;
    options.columns = 10;
    sgm_plan *plan = NULL;
    assert_ok(sgm_envelope_plan(*state, &x.array, &options, &plan));
    int64_t before[2];
    int64_t after[2];
    sgm_device_traffic(*state, &before[0], &before[1]);
    assert_ok(sgm_run(plan, &x.array, &y));
    sgm_device_traffic(*state, &after[0], &after[1]);
    assert_int_equal(after[0], before[0]);
    assert_int_equal(after[1] - before[1], before[0] > 0 ? sizeof columns : 0);
    sgm_plan_free(plan);
    guarded_free(&x);
}

static void bad_envelopes_are_refused(void **state)
{
    float samples[8] = {0};
    float columns[5][2];
    const sgm_array x = sgm_planar(samples, SGM_F32, 1, 8);
    const sgm_array bytes = sgm_planar(samples, SGM_U8, 1, 8);
    sgm_plan *plan = NULL;
    sgm_envelope_options options = SGM_ENVELOPE_DEFAULTS;
    assert_refused(sgm_envelope_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT,
                   "one must be");
    options.columns = INT64_C(1) << 31;
    assert_refused(sgm_envelope_plan(*state, &x, &options, &plan), SGM_ERROR_LIMIT, "2^31");
    options.columns = 4;
    assert_refused(sgm_envelope_plan(*state, &bytes, &options, &plan), SGM_ERROR_ARGUMENT, "uint8");
    assert_ok(sgm_envelope_plan(*state, &x, &options, &plan));
    sgm_array y = sgm_dense(columns, SGM_F32, 2, (const int64_t[]){5, 2});
    assert_refused(sgm_run(plan, &x, &y), SGM_ERROR_ARGUMENT, "only 4");
    y = sgm_planar(columns, SGM_F32, 1, 4);
    assert_refused(sgm_run(plan, &x, &y), SGM_ERROR_ARGUMENT, "axis of size 2");
    sgm_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spikes_in_the_last_bucket_are_kept),
        cmocka_unit_test(a_bucket_of_nans_is_empty),
        cmocka_unit_test(random_shapes_match_the_reference),
        cmocka_unit_test(very_long_columns_match_the_reference),
        cmocka_unit_test(many_channels_match_the_reference),
        cmocka_unit_test(edges_are_exact_in_huge_recordings),
        cmocka_unit_test(only_the_columns_come_back),
        cmocka_unit_test(bad_envelopes_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
