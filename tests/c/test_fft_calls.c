/* The FFT's plans and calls: threads, progress, transfers and errors. */
#include "support/fourier.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#define PLANNERS 8
#define LONGEST 1009

typedef struct planner {
    sgm_device *device;
    const sgm_plan *shared; /* for LONGEST points */
    int delay, plans, wrong;
} planner;

static bool transforms_impulse(const sgm_plan *plan, int64_t length, int delay)
{
    float x[LONGEST][2] = {{0}};
    float y[LONGEST][2] = {{0}};
    x[delay][0] = 1;
    const sgm_array input = sgm_planar(x, SGM_C64, 1, length);
    const sgm_array output = sgm_planar(y, SGM_C64, 1, length);
    bool right = sgm_run(plan, &input, &output) == SGM_OK;
    for (int64_t k = 0; k < length; k++) {
        const double angle = 2 * acos(-1) * (double)(k * delay % length) / (double)length;
        right &= fabs(y[k][0] - cos(angle)) + fabs(y[k][1] + sin(angle)) < 1e-5;
    }
    return right;
}

static void *make_plans(void *argument)
{
    static const int64_t lengths[] = {96, 250, LONGEST};
    planner *own = argument;
    for (int i = 0; i < own->plans; i++) {
        const int64_t length = lengths[(i + own->delay) % 3];
        const sgm_array shape = sgm_planar(NULL, SGM_C64, 1, length);
        sgm_plan *plan = NULL;
        own->wrong += sgm_fft_plan(own->device, &shape, &shape, NULL, &plan) != SGM_OK;
        own->wrong += !transforms_impulse(plan, length, own->delay);
        sgm_plan_free(plan);
        if (i % 4 == 0)
            own->wrong += !transforms_impulse(own->shared, LONGEST, own->delay);
    }
    return NULL;
}

static void threads_make_run_and_share_plans(void **state)
{
    const sgm_array shape = sgm_planar(NULL, SGM_C64, 1, LONGEST);
    sgm_plan *shared = NULL;
    assert_ok(sgm_fft_plan(*state, &shape, &shape, NULL, &shared));
    const int plans = is_full_run() || (is_cpu(*state) && !is_brief_run()) ? 500 : 20;
    pthread_t threads[PLANNERS];
    planner planners[PLANNERS];
    for (int i = 0; i < PLANNERS; i++) {
        planners[i] = (planner){*state, shared, i + 1, plans, 0};
        assert_int_equal(pthread_create(&threads[i], NULL, make_plans, &planners[i]), 0);
    }
    for (int i = 0; i < PLANNERS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < PLANNERS; i++)
        assert_int_equal(planners[i].wrong, 0);
    sgm_plan_free(shared);
}

typedef struct watcher {
    double done, stop_at;
    bool went_back;
} watcher;

static bool watch(void *user, double done)
{
    watcher *own = user;
    own->went_back |= done < own->done;
    own->done = done;
    return done < own->stop_at;
}

static sgm_status watch_two_axes(sgm_device *device, watcher *progress)
{
    static float x[2][96][96][2];
    const sgm_array input = sgm_planar(x[0], SGM_C64, 96, 96);
    const sgm_array output = sgm_planar(x[1], SGM_C64, 96, 96);
    sgm_fft_options options = SGM_FFT_DEFAULTS;
    options.axes = (const int[]){0, 1};
    options.axis_count = 2;
    sgm_plan *plan = NULL;
    assert_ok(sgm_fft_plan(device, &input, &output, &options, &plan));
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input;
    call.outputs = &output;
    call.progress = watch;
    call.user = progress;
    const sgm_status status = sgm_submit(plan, &call);
    sgm_plan_free(plan);
    return status;
}

static void several_axes_report_one_progress_and_can_be_cancelled(void **state)
{
    watcher whole = {.stop_at = 2};
    assert_ok(watch_two_axes(*state, &whole));
    assert_true(whole.done == 1 && !whole.went_back);
    watcher half = {.stop_at = 0.4};
    assert_refused(watch_two_axes(*state, &half), SGM_ERROR_CANCELLED, "cancelled");
    assert_true(half.done <= 0.5);
}

static void several_axes_cross_to_a_gpu_once(void **state)
{
    int64_t before = 0;
    int64_t after = 0;
    int64_t uploaded = 0;
    sgm_device_traffic(*state, &uploaded, &before);
    assert_ok(watch_two_axes(*state, &(watcher){.stop_at = 2}));
    sgm_device_traffic(*state, &uploaded, &after);
    assert_int_equal(after - before, is_cpu(*state) ? 0 : 96 * 96 * 8);
}

static void run_once(sgm_device *device, sgm_array x, sgm_array y, const sgm_fft_options *options)
{
    sgm_plan *plan = NULL;
    assert_ok(sgm_fft_plan(device, &x, &y, options, &plan));
    assert_ok(sgm_run(plan, &x, &y));
    sgm_plan_free(plan);
}

static void an_empty_batch_is_no_error(void **state)
{
    const sgm_array x = sgm_dense(NULL, SGM_C64, 3, (const int64_t[]){0, 96, 96});
    sgm_fft_options options = SGM_FFT_DEFAULTS;
    run_once(*state, x, x, &options);
    options.axes = (const int[]){1, 2};
    options.axis_count = 2;
    run_once(*state, x, x, &options);
    options.kind = SGM_FFT_TO_REAL;
    run_once(*state, sgm_slice(x, 2, 0, 49), sgm_dense(NULL, SGM_F32, 3, x.size), &options);
}

static void refuse_plan(sgm_device *device, sgm_array x, sgm_array y, sgm_fft_options options,
                        const char *words)
{
    sgm_plan *plan = NULL;
    assert_refused(sgm_fft_plan(device, &x, &y, &options, &plan), SGM_ERROR_ARGUMENT, words);
    assert_null(plan);
}

static void lengths_of_zero_or_past_the_limit_are_refused(void **state)
{
    const sgm_array none = sgm_planar(NULL, SGM_F32, 2, 0);
    const sgm_array huge = sgm_planar(NULL, SGM_F32, 2, SGM_MAX_FFT_LENGTH + 1);
    sgm_plan *plan = NULL;
    assert_refused(sgm_fft_plan(*state, &none, &none, NULL, &plan), SGM_ERROR_ARGUMENT,
                   "length is 0; 1 to 268435456");
    assert_refused(sgm_fft_plan(*state, &huge, &huge, NULL, &plan), SGM_ERROR_LIMIT,
                   "length is 268435457; 1 to 268435456");
    assert_refused(sgm_analytic_plan(*state, &none, NULL, &plan), SGM_ERROR_ARGUMENT, "is 0");
    assert_refused(sgm_analytic_plan(*state, &huge, NULL, &plan), SGM_ERROR_LIMIT, "268435456");
    assert_null(plan);
}

static void bad_types_and_sizes_are_refused(void **state)
{
    const sgm_array x = sgm_planar(NULL, SGM_C64, 2, 10);
    const sgm_array real = sgm_planar(NULL, SGM_F32, 2, 10);
    sgm_fft_options options = SGM_FFT_DEFAULTS;
    refuse_plan(*state, sgm_planar(NULL, SGM_I16, 2, 10), x, options, "the input is int16");
    refuse_plan(*state, x, sgm_planar(NULL, SGM_C128, 2, 10), options, "the output complex128");
    refuse_plan(*state, x, sgm_planar(NULL, SGM_C64, 2, 16), options, "it must be 10");
    refuse_plan(*state, x, sgm_planar(NULL, SGM_C64, 3, 10), options, "axis 0 of the output");
    refuse_plan(*state, x, sgm_dense(NULL, SGM_C64, 1, x.size), options, "has 2 axes");
    options.kind = SGM_FFT_FROM_REAL;
    refuse_plan(*state, x, x, options, "the input is complex64");
    refuse_plan(*state, real, sgm_planar(NULL, SGM_C64, 2, 5), options, "it must be 6");
    options.kind = SGM_FFT_TO_REAL;
    refuse_plan(*state, x, x, options, "the output is complex64");
    refuse_plan(*state, x, real, options, "it must be 6");
    sgm_plan *plan = NULL;
    assert_refused(sgm_analytic_plan(*state, &x, NULL, &plan), SGM_ERROR_ARGUMENT, "complex64");
}

static void bad_options_are_refused(void **state)
{
    const sgm_array x = sgm_planar(NULL, SGM_C64, 2, 10);
    sgm_fft_options options = SGM_FFT_DEFAULTS;
    options.candidate = "magic";
    refuse_plan(*state, x, x, options, "no candidate 'magic'");
    options.axis_count = 3;
    refuse_plan(*state, x, x, options, "axis_count is 3");
    options.axis_count = 2;
    refuse_plan(*state, x, x, options, "axes` is NULL");
    options.axes = (const int[]){0, 2};
    refuse_plan(*state, x, x, options, "there is no axis 2");
    options.axes = (const int[]){1, -1};
    refuse_plan(*state, x, x, options, "axis 1 is listed twice");
    options.norm = (sgm_norm)3;
    refuse_plan(*state, x, x, options, "norm is 3");
    options.kind = (sgm_fft_kind)3;
    refuse_plan(*state, x, x, options, "kind is 3");
}

static void refuse_call(const sgm_plan *plan, sgm_array x, sgm_array y, const char *words)
{
    assert_refused(sgm_run(plan, &x, &y), SGM_ERROR_ARGUMENT, words);
}

static void arrays_that_do_not_fit_the_plan_are_refused(void **state)
{
    static float memory[400][2];
    const sgm_array x = sgm_planar(memory, SGM_C64, 2, 96);
    const sgm_array y = sgm_planar(memory + 200, SGM_C64, 2, 96);
    sgm_plan *plan = NULL;
    assert_ok(sgm_fft_plan(*state, &x, &y, NULL, &plan));
    refuse_call(plan, sgm_slice(x, 1, 0, 95), y, "size of 95; the plan is for 96");
    refuse_call(plan, x, sgm_planar(y.data, SGM_F32, 2, 96), "the output is float32");
    refuse_call(plan, x, sgm_planar(memory + 1, SGM_C64, 2, 96), "overlaps");
    refuse_call(plan, x, sgm_interleaved(memory, SGM_C64, 2, 96), "overlaps");
    sgm_plan_free(plan);

    const sgm_array real = sgm_planar(memory, SGM_F32, 2, 96);
    assert_ok(sgm_fft_plan(*state, &real, &y, NULL, &plan));
    refuse_call(plan, real, y, "takes 2 and 1");
    sgm_plan_free(plan);
    assert_ok(sgm_analytic_plan(*state, &real, NULL, &plan));
    refuse_call(plan, sgm_slice(real, 1, 0, 95), y, "length of 95; the plan is for 96");
    refuse_call(plan, real, x, "overlaps");
    sgm_plan_free(plan);
}

static bool is_smooth(int64_t length)
{
    for (int factor = 2; factor <= 7; factor++)
        while (length % factor == 0)
            length /= factor;
    return length == 1;
}

static void a_fast_length_is_the_next_without_a_large_factor(void **state)
{
    (void)state;
    int64_t next = 1;
    for (int64_t length = 1; length <= 5000; length++) {
        while (next < length || !is_smooth(next))
            next++;
        assert_int_equal(sgm_fft_fast_length(length), next);
    }
    assert_int_equal(sgm_fft_fast_length(SGM_MAX_POSITION), SGM_MAX_POSITION);
    assert_int_equal(sgm_fft_fast_length(SGM_MAX_POSITION + 1), 0);
    assert_int_equal(sgm_fft_fast_length(0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lengths_of_zero_or_past_the_limit_are_refused),
        cmocka_unit_test(bad_types_and_sizes_are_refused),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(arrays_that_do_not_fit_the_plan_are_refused),
        cmocka_unit_test(a_fast_length_is_the_next_without_a_large_factor),
        cmocka_unit_test(an_empty_batch_is_no_error),
        cmocka_unit_test(several_axes_report_one_progress_and_can_be_cancelled),
        cmocka_unit_test(several_axes_cross_to_a_gpu_once),
        cmocka_unit_test(threads_make_run_and_share_plans),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
