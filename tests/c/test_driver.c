/* What the driver does for every operation: strides, axes, queues, progress, threads and checks. */
#include "support/reference.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const double difference[] = {1, -1};

static sgm_plan *plan_difference(sgm_device *device, const sgm_array *x)
{
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.taps = difference;
    options.tap_count = 2;
    sgm_plan *plan = NULL;
    assert_ok(sgm_fir_plan(device, x, &options, &plan));
    return plan;
}

static void copies_keep_every_value(void **state)
{
    static const sgm_type types[] = {SGM_U8, SGM_I16, SGM_F32, SGM_I64, SGM_C64, SGM_C128};
    static const int64_t sizes[] = {0, 1, 2, 5, 67, 300};
    for (int i = 0; i < case_count(100); i++) {
        const sgm_type type = random_of(types);
        const int64_t channels = random_of(sizes);
        const int64_t samples = random_of(sizes);
        const int64_t count = channels * samples * (1 + sgm_type_is_complex(type));
        describe_case("case %d: %s %ld x %ld", i, sgm_type_name(type), (long)channels,
                      (long)samples);
        set_cramped(*state, one_in(2));
        guarded from = guarded_make(*state, type, channels, samples, 1, random_placement());
        guarded to = guarded_make(*state, type, channels, samples, 1, random_placement());
        exact *values = noise_values(count, 100);
        for (int64_t j = 0; j < count; j++)
            values[j] += 100;
        guarded_put(&from, values);
        assert_ok(sgm_copy(*state, NULL, &from.array, &to.array));
        exact *got = guarded_take(&to);
        check_equal(got, values, count);
        guarded_free(&from);
        free(got);
        free(values);
    }
}

static void any_axis_may_be_time(void **state)
{
    static float x[3][4][50][5];
    static float y[3][4][5][50];
    for (int i = 0; i < 3 * 4 * 50 * 5; i++)
        ((float *)x)[i] = (float)random_between(-99, 99);
    const sgm_array input = {SGM_F32, 5, {3, 1, 4, 5, 50}, {1000, 7, 250, 1, 5}, .data = x};
    const sgm_array output = sgm_dense(y, SGM_F32, 4, (const int64_t[]){3, 4, 5, 50});
    sgm_plan *plan = plan_difference(*state, &input);
    assert_ok(sgm_run(plan, &input, &output));
    for (int i = 0; i < 3 * 4 * 5 * 50; i++) {
        float(*signal)[5] = x[i / 1000][i / 250 % 4];
        const int c = i / 50 % 5;
        const int t = i % 50;
        assert_true(((float *)y)[i] == signal[t][c] - (t > 0 ? signal[t - 1][c] : 0));
    }
    sgm_plan_free(plan);
}

static void gains_follow_channels_across_axes(void **state)
{
    float one = 1;
    float y[2][4][3] = {0};
    const sgm_array input = {SGM_F32, 3, {2, 3, 3}, {0, 0, 0}, .data = &one};
    const sgm_array output =
        sgm_slice(sgm_dense(y, SGM_F32, 3, (const int64_t[]){2, 4, 3}), 1, 1, 3);
    sgm_convert_options options = SGM_CONVERT_DEFAULTS;
    options.gains = (const double[]){1, 2, 3, 4, 5, 6};
    sgm_plan *plan = NULL;
    assert_ok(sgm_convert_plan(*state, &input, &output, &options, &plan));
    assert_ok(sgm_run(plan, &input, &output));
    for (int i = 0; i < 8; i++)
        assert_int_equal(y[i / 4][i % 4][2], i % 4 == 0 ? 0 : i - i / 4);
    sgm_plan_free(plan);
}

static void queued_calls_stay_on_the_device(void **state)
{
    const placement where = {PLANAR, true};
    guarded arrays[3];
    for (int i = 0; i < 3; i++)
        arrays[i] = guarded_make(*state, SGM_F32, 1, 4, 1, where);
    guarded_put(&arrays[0], (exact[]){1, 4, 9, 16});
    sgm_plan *plan = plan_difference(*state, &arrays[0].array);
    sgm_call call = SGM_CALL_DEFAULTS;
    assert_ok(sgm_queue_create(*state, &call.queue));
    int64_t before[2];
    int64_t after[2];
    sgm_device_traffic(*state, &before[0], &before[1]);
    for (int i = 0; i < 2; i++) {
        call.inputs = &arrays[i].array;
        call.outputs = &arrays[i + 1].array;
        assert_ok(sgm_submit(plan, &call));
    }
    assert_ok(sgm_queue_wait(call.queue));
    sgm_device_traffic(*state, &after[0], &after[1]);
    assert_memory_equal(before, after, sizeof before);
    exact *got = guarded_take(&arrays[2]);
    check_equal(got, (const exact[]){1, 2, 2, 2}, 4);
    free(got);
    sgm_queue_free(call.queue);
    sgm_plan_free(plan);
    guarded_free(&arrays[0]);
    guarded_free(&arrays[1]);
}

typedef struct watcher {
    int calls, most_calls;
    double fraction;
} watcher;

static bool watch(void *user, double fraction)
{
    watcher *own = user;
    assert_true(fraction > own->fraction && fraction <= 1);
    own->fraction = fraction;
    return ++own->calls < own->most_calls;
}

static void a_call_reports_progress_and_can_be_cancelled(void **state)
{
    set_cramped(*state, true);
    guarded x = guarded_make(*state, SGM_F32, 4, 20000, 1, (placement){SCATTERED, false});
    guarded y = guarded_make(*state, SGM_F32, 4, 20000, 1, (placement){PLANAR, false});
    sgm_plan *plan = plan_difference(*state, &x.array);
    watcher seen = {0, 2, 0};
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &x.array;
    call.outputs = &y.array;
    call.progress = watch;
    call.user = &seen;
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_CANCELLED, "cancelled");
    assert_true(seen.calls == 2 && seen.fraction < 0.5);
    seen = (watcher){0, 1000, 0};
    assert_ok(sgm_submit(plan, &call));
    assert_true(seen.fraction == 1);
    sgm_plan_free(plan);
    guarded_free(&x);
    guarded_free(&y);
}

#define SHARERS 8
#define SHARED_LENGTH 200000

typedef struct sharer {
    sgm_device *device;
    const sgm_plan *shared;
    int slope, wrong;
} sharer;

/* Takes turns between the shared plan and new ones, on a ramp that is this thread's alone. */
static void *share(void *argument)
{
    static const int64_t lengths[] = {96, 250, 1009};
    sharer *own = argument;
    float *x = calloc(2, SHARED_LENGTH * sizeof *x);
    float *y = x + SHARED_LENGTH;
    for (int t = 0; t < SHARED_LENGTH; t++)
        x[t] = (float)(own->slope * (t + 1));
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.taps = difference;
    options.tap_count = 2;
    for (int i = 0; i < (is_full_run() ? 500 : 50); i++) {
        const int64_t length = i % 25 == 0 ? SHARED_LENGTH : lengths[i % 3];
        const sgm_array input = sgm_planar(x, SGM_F32, 1, length);
        const sgm_array output = sgm_planar(y, SGM_F32, 1, length);
        sgm_plan *plan = NULL;
        memset(y, 0, (size_t)length * sizeof *y);
        own->wrong += sgm_fir_plan(own->device, &input, &options, &plan) != SGM_OK;
        own->wrong += sgm_run(i % 2 ? plan : own->shared, &input, &output) != SGM_OK;
        for (int64_t t = 0; t < length; t++)
            own->wrong += y[t] != (float)own->slope;
        sgm_plan_free(plan);
    }
    free(x);
    return NULL;
}

static void threads_share_a_device_and_a_plan(void **state)
{
    const sgm_array shape = sgm_planar(NULL, SGM_F32, 1, 1000);
    sgm_plan *plan = plan_difference(*state, &shape);
    pthread_t threads[SHARERS];
    sharer sharers[SHARERS];
    for (int i = 0; i < SHARERS; i++) {
        sharers[i] = (sharer){*state, plan, i + 1, 0};
        assert_int_equal(pthread_create(&threads[i], NULL, share, &sharers[i]), 0);
    }
    for (int i = 0; i < SHARERS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < SHARERS; i++)
        assert_int_equal(sharers[i].wrong, 0);
    sgm_plan_free(plan);
}

static void check_refusal(const sgm_plan *plan, sgm_array x, sgm_array y, const char *words)
{
    assert_refused(sgm_run(plan, &x, &y), SGM_ERROR_ARGUMENT, words);
}

static void arrays_that_do_not_fit_the_plan_are_refused(void **state)
{
    float memory[80] = {0};
    const sgm_array x = sgm_planar(memory, SGM_F32, 2, 10);
    const sgm_array y = sgm_planar(memory + 40, SGM_F32, 2, 10);
    sgm_plan *plan = plan_difference(*state, &x);
    check_refusal(plan, sgm_planar(memory, SGM_I16, 2, 10), y, "the input is int16");
    check_refusal(plan, x, sgm_planar(y.data, SGM_F32, 3, 10), "the output has 3 channels");
    check_refusal(plan, x, sgm_planar(y.data, SGM_F32, 2, 11), "within the input's 10");
    check_refusal(plan, sgm_planar(NULL, SGM_F32, 2, 10), y, "neither data nor a buffer");
    check_refusal(plan, sgm_planar(memory, SGM_F32, 2, -1), y, "size -1");
    check_refusal(plan, sgm_planar((char *)memory + 1, SGM_F32, 2, 10), y, "multiple of 4 bytes");
    check_refusal(plan, sgm_slice(x, 1, 5, 6), y, "0 axes");
    check_refusal(plan, x, x, "overlaps");
    check_refusal(plan, x, sgm_planar(memory + 19, SGM_F32, 2, 10), "overlaps");
    check_refusal(plan, x, (sgm_array){SGM_F32, 2, {2, 10}, {0, 1}, .data = y.data}, "stride of 0");
    check_refusal(plan, x, (sgm_array){SGM_F32, 2, {2, 10}, {9, 1}, .data = y.data}, "stride of 9");
    const sgm_array huge = sgm_planar(memory, SGM_F32, 2, INT64_MAX / 2);
    assert_refused(sgm_run(plan, &huge, &y), SGM_ERROR_LIMIT, "2^56");

    sgm_buffer *buffer = NULL;
    assert_ok(sgm_buffer_create(*state, 79, &buffer));
    check_refusal(plan, sgm_in_buffer(x, buffer), y, "a buffer that has 79");
    sgm_buffer_free(buffer);

    /* Two spans of one recording lie among each other, but share no element. */
    const sgm_array whole = sgm_planar(memory, SGM_F32, 2, 40);
    const sgm_array early = sgm_slice(whole, 1, 0, 20);
    const sgm_array late = sgm_slice(whole, 1, 20, 20);
    assert_ok(sgm_run(plan, &early, &late));
    check_refusal(plan, early, sgm_slice(whole, 1, 19, 20), "overlaps");
    sgm_plan_free(plan);
}

static void a_device_that_ran_out_of_memory_stays_usable(void **state)
{
    sgm_buffer *buffer = NULL;
    assert_refused(sgm_buffer_create(*state, SIZE_MAX, &buffer), SGM_ERROR_MEMORY, "allocate");
    assert_null(buffer);
    queued_calls_stay_on_the_device(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_keep_every_value),
        cmocka_unit_test(any_axis_may_be_time),
        cmocka_unit_test(gains_follow_channels_across_axes),
        cmocka_unit_test(queued_calls_stay_on_the_device),
        cmocka_unit_test(a_call_reports_progress_and_can_be_cancelled),
        cmocka_unit_test(threads_share_a_device_and_a_plan),
        cmocka_unit_test(arrays_that_do_not_fit_the_plan_are_refused),
        cmocka_unit_test(a_device_that_ran_out_of_memory_stays_usable),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
