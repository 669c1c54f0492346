/* How decimate cuts its calls. tests/python/test_resample.py has its filters, against SciPy. */
#include "support/guarded.h"

#include <math.h>
#include <stdlib.h>

#define SECTIONS 4

/* One pass of the sections, from rest. */
static void filter_plainly(const double *sections, exact *x, int64_t count, int64_t step)
{
    for (const double *s = sections; s < sections + (int64_t)6 * SECTIONS; s += 6) {
        double state[2] = {0, 0};
        for (int64_t i = 0; i < count; i++) {
            const double value = (double)x[i * step];
            const double result = s[0] * value + state[0];
            state[0] = s[1] * value - s[4] * result + state[1];
            state[1] = s[2] * value - s[5] * result;
            x[i * step] = result;
        }
    }
}

static void filter_channel(const sgm_decimate_options *options, exact *x, int64_t samples)
{
    sgm_iirfilter_options design = SGM_IIRFILTER_DEFAULTS;
    design.family = SGM_CHEBYSHEV1;
    design.order = 2 * SECTIONS;
    design.ripple = 0.05;
    design.cutoffs[0] = 0.8 / (double)options->factor;
    double sections[6 * SECTIONS];
    assert_ok(sgm_iirfilter(&design, &(int){0}, sections));
    filter_plainly(sections, x, samples, 1);
    if (options->zero_phase)
        filter_plainly(sections, x + samples - 1, samples, -1);
}

static bool note_progress(void *user, double done)
{
    check(done > *(double *)user && done <= 1, "progress went to %g", done);
    *(double *)user = done;
    return true;
}

/* The noise has silence at both ends, so that the filter is at rest there whatever its padding. */
static void try_case(sgm_device *device, const sgm_decimate_options *options, int64_t channels)
{
    const int64_t silence = 300 * options->factor;
    const int64_t samples = 2 * silence + random_between(1, 150000 / channels);
    exact *x = noise_values(channels * samples, 1);
    for (int64_t i = 0; i < channels * samples; i++)
        x[i] *= i % samples >= silence && i % samples < samples - silence;
    guarded input = guarded_make(device, SGM_F32, channels, samples, 1, random_placement());
    guarded_put(&input, x);
    const int64_t results = sgm_resample_poly_length(samples, 1, options->factor);
    const int64_t first = one_in(2) ? 0 : random_between(0, results - 1);
    const int64_t count = one_in(2) ? results - first : random_between(1, results - first);
    guarded output = guarded_make(device, SGM_F32, channels, count, 1, random_placement());
    describe_case("%ld x %ld by %ld, zero phase %d, %ld from %ld", (long)channels, (long)samples,
                  (long)options->factor, options->zero_phase, (long)count, (long)first);

    sgm_plan *plan = NULL;
    assert_ok(sgm_decimate_plan(device, &input.array, options, &plan));
    double done = 0;
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input.array;
    call.outputs = &output.array;
    call.output_position = first;
    call.progress = one_in(2) ? note_progress : NULL;
    call.user = &done;
    assert_ok(sgm_submit(plan, &call));
    assert_true(!call.progress || done == 1);
    call.output_position = results - count + 1;
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "must lie within");
    sgm_plan_free(plan);

    exact *got = guarded_take(&output);
    for (int64_t c = 0; c < channels; c++) {
        filter_channel(options, x + c * samples, samples);
        for (int64_t j = 0; j < count; j++) {
            const exact error = got[c * count + j] - x[c * samples + (first + j) * options->factor];
            check(fabsl(error) < 1e-5, "channel %ld is off by %g at %ld", (long)c, (double)error,
                  (long)j);
        }
    }
    guarded_free(&input);
    free(got);
    free(x);
}

static void any_part_matches_plain_sections(void **state)
{
    if (!is_cpu(*state) && !is_full_run())
        skip();
    for (int i = 0; i < case_count(16); i++) {
        sgm_decimate_options options = SGM_DECIMATE_DEFAULTS;
        options.factor = random_between(2, 13);
        options.zero_phase = one_in(2);
        set_cramped(*state, !one_in(4));
        try_case(*state, &options, one_in(2) ? 1 : 5);
    }
}

static void bad_options_are_refused(void **state)
{
    const sgm_array x = sgm_planar(NULL, SGM_F32, 2, 100);
    sgm_plan *plan = NULL;
    sgm_decimate_options options = SGM_DECIMATE_DEFAULTS;
    assert_refused(sgm_decimate_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "is 0");
    options.factor = 1;
    options.order = 65;
    assert_refused(sgm_decimate_plan(*state, &x, &options, &plan), SGM_ERROR_LIMIT, "1 to 64");
    options.filter = SGM_DECIMATE_FIR;
    assert_refused(sgm_decimate_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "2 to");
    options.factor = SGM_MAX_FACTOR;
    options.order = 0;
    assert_refused(sgm_decimate_plan(*state, &x, &options, &plan), SGM_ERROR_LIMIT, "in steps");
    options.filter = (sgm_decimate_filter)5;
    assert_refused(sgm_decimate_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "is 5");
    assert_null(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_part_matches_plain_sections),
        cmocka_unit_test(bad_options_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
