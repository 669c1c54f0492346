#include "support/iir_case.h"

#include "device/device.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PI 3.14159265358979323846

static void check_on_noise(iir_case *own, bool with_holes)
{
    const int64_t count = own->channels * own->samples;
    exact *x = noise_values(count, 1);
    for (int i = 0; with_holes && count > 0 && i < 2; i++)
        x[random_between(0, count - 1)] = i == 0 ? INFINITY : NAN;
    free(check_iir_case(own, x));
    free(x);
}

/* Each number of sections is a kernel, so the usual run gives a GPU one. */
static iir_case random_case(sgm_device *device)
{
    static const int64_t channels[] = {1, 1, 2, 3, 17, 32, 70};
    static const int64_t samples[] = {0, 1, 2, 7, 64, 255, 700, 2561, 9007};
    static const double cutoffs[] = {0.002, 0.03, 0.1, 0.2, 0.3, 0.45};
    const sgm_band band = (sgm_band)random_between(0, SGM_BANDSTOP);
    const int sections = is_cpu(device) || is_full_run() ? (int)random_between(1, 7) : 3;
    const int order = band >= SGM_BANDPASS ? sections : 2 * sections - one_in(2);
    const double low = random_of(cutoffs);
    const sgm_filter_family family = one_in(3) ? SGM_BESSEL : SGM_BUTTERWORTH;
    iir_case own = iir_case_of(device, random_of(samples),
                               iir_design(family, band, order, low, fmin(2 * low, 0.48)));
    own.type = random_precision(device);
    own.channels = own.samples > 3000 ? random_between(1, 5) : random_of(channels);
    own.from = random_placement();
    own.to = random_placement();
    return own;
}

static void make_causal(iir_case *own)
{
    own->options.start = (sgm_iir_start)random_between(0, SGM_START_GIVEN);
    own->options.gives_state = one_in(2);
    own->in_place = one_in(3);
}

static void make_zero_phase(iir_case *own)
{
    own->options.zero_phase = true;
    if (one_in(2))
        own->options.edge = (sgm_edge)random_between(0, SGM_EDGE_ODD);
    if (one_in(3))
        own->options.padding = one_in(2) ? 0 : random_between(1, 900);
}

static void causal_filters_match_the_reference(void **state)
{
    for (int i = 0; i < case_count(60); i++) {
        iir_case own = random_case(*state);
        make_causal(&own);
        set_cramped(*state, one_in(4));
        check_on_noise(&own, one_in(4));
    }
}

static void zero_phase_filters_match_the_reference(void **state)
{
    for (int i = 0; i < case_count(40); i++) {
        iir_case own = random_case(*state);
        make_zero_phase(&own);
        check_on_noise(&own, one_in(4));
    }
}

/* Some of these fill the CPU's lanes with runs of channels, and others leave lanes spare. A GPU has
 * a way of its own only with two. */
static void a_few_interleaved_channels_match_the_reference(void **state)
{
    static const int64_t samples[] = {100, 1111, 4500, 9001};
    for (int i = 0; i < case_count(is_cpu(*state) ? 48 : 6); i++) {
        iir_case own = iir_case_of(*state, random_of(samples),
                                   iir_design(SGM_BUTTERWORTH, SGM_LOWPASS, 3, 0.15, 0));
        own.type = random_precision(*state);
        own.channels = is_cpu(*state) ? 2 + i % 4 : 2;
        own.from = own.to = (placement){INTERLEAVED, !is_cpu(*state)};
        (one_in(2) ? make_causal : make_zero_phase)(&own);
        check_on_noise(&own, one_in(4));
    }
}

static void parts_equal_the_whole(void **state)
{
    for (int i = 0; i < case_count(12); i++) {
        iir_case own =
            iir_case_of(*state, 9001, iir_design(SGM_BUTTERWORTH, SGM_BANDPASS, 3, 0.02, 0.2));
        make_zero_phase(&own);
        own.channels = random_between(1, 3);
        own.from = random_placement();
        own.outputs.begin = one_in(3) ? random_between(0, 30) : random_between(0, 9000);
        own.outputs.end = one_in(3) ? 9001 : random_between(own.outputs.begin + 1, 9001);
        set_cramped(*state, one_in(2));
        check_on_noise(&own, false);
    }
}

/* Such an output is stored past the caches, from its first whole cache line on. */
static void a_large_output_is_right_to_its_ends(void **state)
{
    if (!is_cpu(*state) || is_brief_run())
        return;
    iir_case own =
        iir_case_of(*state, 1 << 21, iir_design(SGM_BUTTERWORTH, SGM_LOWPASS, 2, 0.1, 0));
    own.type = SGM_F64;
    own.samples += 1001;
    own.to.arrangement = PLANAR_WITH_GAPS;
    check_on_noise(&own, false);
}

/* An offset, a tone at the cut-off and noise, for several times as long as the filter takes to
 * rise. */
static void check_accuracy(sgm_device *device, sgm_iirfilter_options design, sgm_type type,
                           bool zero_phase)
{
    const double frequency = design.cutoffs[0];
    iir_case own =
        iir_case_of(device, (int64_t)fmin(5000 + design.order / frequency, 600000), design);
    own.type = type;
    own.options.zero_phase = zero_phase;
    if (type == SGM_F32 && (design.family == SGM_CHEBYSHEV1 || design.family == SGM_CHEBYSHEV2))
        own.bound = 1e-4;
    exact *x = noise_values(own.samples, 0.1);
    const double offset = one_in(2) ? 5 : 0;
    for (int64_t t = 0; t < own.samples; t++)
        x[t] += offset + sin(2 * PI * frequency * (double)t);
    free(check_iir_case(&own, x));
    free(x);
}

static void all_cutoffs_keep_their_accuracy(void **state)
{
    static const double cutoffs[] = {1e-5, 1e-4, 1e-3, 0.004, 0.01, 0.03, 0.1, 0.25, 0.4, 0.49};
    for (int i = 0; i < case_count(8); i++) {
        const sgm_band band = (sgm_band)random_between(0, SGM_BANDSTOP);
        const int sections = is_full_run() ? (int)random_between(1, 8) : 8;
        const double low = cutoffs[random_between(
            is_brief_run() ? 2 : 0, SGM_COUNT_OF(cutoffs) - 1 - (band >= SGM_BANDPASS))];
        const double high = fmin(low * (one_in(2) ? 1.2 : 10), 0.49);
        const sgm_filter_family family = (sgm_filter_family)random_between(0, SGM_BESSEL);
        const int order = band >= SGM_BANDPASS ? sections : 2 * sections - one_in(3);
        check_accuracy(*state, iir_design(family, band, order, low, high), SGM_F32, one_in(3));
    }
}

static void float32_arithmetic_serves_low_cutoffs(void **state)
{
    sgm_device *device = *state;
    if (is_cpu(device))
        return;
    const bool had_float64 = device->info.has_float64;
    device->info.has_float64 = false;
    check_accuracy(device, iir_design(SGM_BUTTERWORTH, SGM_HIGHPASS, 16, 1e-5, 0), SGM_F32, false);
    check_accuracy(device, iir_design(SGM_CHEBYSHEV1, SGM_LOWPASS, 6, 1e-4, 0), SGM_F32, false);

    iir_case own =
        iir_case_of(device, 1, iir_design(SGM_BUTTERWORTH, SGM_BANDPASS, 3, 0.1, 0.100001));
    own.options.sections = own.sections;
    const sgm_array like = sgm_planar(NULL, SGM_F32, 1, 1);
    sgm_plan *plan = NULL;
    const sgm_status status = sgm_iir_plan(device, &like, &own.options, &plan);
    device->info.has_float64 = had_float64;
    assert_refused(status, SGM_ERROR_UNSUPPORTED, "no float64");
}

/* Under a constant, each sample is rounded as the last was, so those errors add up. */
static void float64_keeps_its_accuracy_under_an_offset(void **state)
{
    sgm_device *device = *state;
    if (!device->info.has_float64 || is_brief_run() || sizeof(exact) == sizeof(double))
        return;
    iir_case own = iir_case_of(device, 150000, iir_design(SGM_CHEBYSHEV1, SGM_LOWPASS, 6, 1e-5, 0));
    own.type = SGM_F64;
    own.options.start = SGM_START_STEADY;
    exact *x = noise_values(own.samples, 0);
    for (int64_t t = 0; t < own.samples; t++)
        x[t] = t == 0 ? 5.2 : 5.3;
    free(check_iir_case(&own, x));
    free(x);
}

static void a_slow_high_pass_removes_an_offset(void **state)
{
    iir_case own =
        iir_case_of(*state, 600000, iir_design(SGM_BUTTERWORTH, SGM_HIGHPASS, 4, 0.5 / 30000, 0));
    exact *x = noise_values(own.samples, 0);
    for (int64_t t = 0; t < own.samples; t++)
        x[t] = 500 + 100 * sin(2 * PI * 5 * (double)t / 30000);
    exact *y = check_iir_case(&own, x);
    assert_true(fabsl(y[own.samples - 1] - 25.7688) < 1e-4);
    free(x);
    free(y);
}

static void a_tiny_gain_in_one_section_loses_nothing(void **state)
{
    iir_case own =
        iir_case_of(*state, 200000, iir_design(SGM_BUTTERWORTH, SGM_LOWPASS, 16, 1e-4, 0));
    assert_true(own.sections[0] < 1e-56);
    exact *x = noise_values(own.samples, 0);
    for (int64_t t = 0; t < own.samples; t++)
        x[t] = 1;
    exact *y = check_iir_case(&own, x);
    assert_true(fabsl(y[own.samples - 1] - 1) < 1e-4);
    free(x);
    free(y);
}

/* A delay, a section whose a0 is not 1, and one with a pole that its zero cancels. */
static void any_stable_sections_will_do(void **state)
{
    static const double sections[] = {0, 0,  1, 1, 0,    0, 1, 0.5,  0,
                                      4, -2, 1, 1, -0.9, 0, 1, -0.9, 0};
    for (int i = 0; i < 4; i++) {
        iir_case own = {*state, SGM_F32, 3, 3000, .options = SGM_IIR_DEFAULTS};
        memcpy(own.sections, sections, sizeof sections);
        own.options.section_count = 3;
        (i % 2 ? make_zero_phase : make_causal)(&own);
        check_on_noise(&own, false);
    }
}

/* An integrator, and then a resonance that grows. */
static void unstable_sections_run_if_allowed(void **state)
{
    static const double sections[] = {1e-3, 0, 0, 1, -1, 0, 1, 0.5, 0, 1, 0.3, 1.0005};
    for (int i = 0; i < 2 && sgm_device_describe(*state)->has_float64; i++) {
        iir_case own = {*state, SGM_F32, 3, 3000, .options = SGM_IIR_DEFAULTS};
        memcpy(own.sections, sections, sizeof sections);
        own.options.section_count = 2;
        own.options.allows_unstable = true;
        own.options.start = i ? SGM_START_GIVEN : SGM_START_ZEROS;
        own.options.gives_state = i;
        own.bound = i ? 1e-3 : 0; /* the states' noise grows to many times the input's peak */
        check_on_noise(&own, false);
    }
}

/* Rounding a slow filter's state after each of many calls would add up. */
static void many_short_calls_equal_one(void **state)
{
    enum {
        SAMPLES = 60000
    };
    const int64_t each = is_cpu(*state) || is_full_run() ? 7 : 150;
    iir_case own =
        iir_case_of(*state, SAMPLES, iir_design(SGM_BUTTERWORTH, SGM_LOWPASS, 6, 2e-5, 0));
    own.options.sections = own.sections;
    own.options.start = SGM_START_GIVEN;
    own.options.gives_state = true;
    static float x[SAMPLES];
    exact *wanted = noise_values(SAMPLES, 0.01);
    for (int64_t t = 0; t < SAMPLES; t++)
        wanted[t] = x[t] = (float)(1 + wanted[t]);
    reference_sosfilt(own.sections, 3, wanted, SAMPLES, (exact[6]){0});

    double zi[6] = {0};
    sgm_array arrays[] = {sgm_dense(x, SGM_F32, 1, &each),
                          sgm_dense(zi, SGM_F64, 2, (int64_t[]){3, 2})};
    sgm_plan *plan = NULL;
    assert_ok(sgm_iir_plan(*state, &arrays[0], &own.options, &plan));
    const sgm_call call = {sizeof call, arrays, arrays, .input_count = 2, .output_count = 2};
    for (; arrays[0].offset < SAMPLES; arrays[0].offset += each) {
        arrays[0].size[0] = sgm_min(each, SAMPLES - arrays[0].offset);
        assert_ok(sgm_submit(plan, &call));
    }
    for (int64_t t = 0; t < SAMPLES; t++)
        check(fabsl(x[t] - wanted[t]) < 2e-6, "sample %ld is %g, not %Lg", (long)t, x[t],
              wanted[t]);
    sgm_plan_free(plan);
    free(wanted);
}

/* The response ends as zeros, not as subnormal numbers, which are slow. */
static void a_decay_leaves_the_callers_arithmetic_alone(void **state)
{
    enum {
        SAMPLES = 200000
    };
    if (!is_cpu(*state))
        return;
    iir_case own =
        iir_case_of(*state, SAMPLES, iir_design(SGM_BUTTERWORTH, SGM_LOWPASS, 4, 100 / 48000.0, 0));
    own.options.sections = own.sections;
    static double x[SAMPLES];
    memset(x, 0, sizeof x);
    x[0] = 1;
    const sgm_array array = sgm_planar(x, SGM_F64, 1, SAMPLES);
    sgm_plan *plan = NULL;
    assert_ok(sgm_iir_plan(*state, &array, &own.options, &plan));
    feclearexcept(FE_ALL_EXCEPT);
    assert_ok(sgm_run(plan, &array, &array));
    assert_int_equal(fetestexcept(FE_UNDERFLOW), 0);
    volatile double tiny = 1e-300;
    assert_true(tiny * 1e-15 > 0);
    for (int64_t t = 0; t < SAMPLES; t++)
        assert_true(fpclassify(x[t]) != FP_SUBNORMAL);
    sgm_plan_free(plan);
}

/* Eight sections that are alike ring for much longer than their pole says. */
static void a_margin_holds_all_but_a_trace_of_the_response(void **state)
{
    (void)state;
    enum {
        SAMPLES = 20000
    };
    double sections[6 * 8];
    for (int64_t i = 0; i < 8; i++)
        memcpy(sections + 6 * i, (const double[]){1e-4, 0, 0, 1, -1.98, 0.9801}, sizeof(double[6]));
    for (int count = 1; count <= 8; count += 7) {
        int64_t margin = 0;
        assert_ok(sgm_iir_margin(sections, count, SGM_F32, &margin));
        exact *response = noise_values(SAMPLES, 0);
        response[0] = 1;
        reference_sosfilt(sections, count, response, SAMPLES, (exact[16]){0});
        exact tails[2] = {0, 0};
        for (int64_t t = margin * 3 / 4; t < SAMPLES; t++)
            tails[t >= margin] += fabsl(response[t]);
        assert_true(tails[1] < 1e-6 && tails[0] > 1e-6);
        free(response);
    }
}

static void bad_filters_and_states_are_refused(void **state)
{
    float x[4] = {0};
    double zi[4] = {0};
    double sections[] = {1, 0, 0, 1, -2, 1};
    sgm_array arrays[] = {sgm_planar(x, SGM_F32, 2, 2), sgm_planar(zi, SGM_F64, 2, 2)};
    sgm_iir_options options = SGM_IIR_DEFAULTS;
    sgm_plan *plan = NULL;
    options.sections = sections;
    assert_refused(sgm_iir_plan(*state, arrays, &options, &plan), SGM_ERROR_ARGUMENT, "0 sections");
    options.section_count = 1;
    assert_refused(sgm_iir_plan(*state, arrays, &options, &plan), SGM_ERROR_ARGUMENT, "unstable");
    sections[4] = sections[5] = 0.5;
    const sgm_array integers = sgm_planar(x, SGM_I16, 2, 2);
    assert_refused(sgm_iir_plan(*state, &integers, &options, &plan), SGM_ERROR_ARGUMENT, "int16");
    options.start = SGM_START_GIVEN;
    options.zero_phase = true;
    assert_refused(sgm_iir_plan(*state, arrays, &options, &plan), SGM_ERROR_ARGUMENT, "no state");
    options.zero_phase = false;
    assert_ok(sgm_iir_plan(*state, arrays, &options, &plan));
    assert_refused(sgm_run(plan, arrays, arrays), SGM_ERROR_ARGUMENT, "input_count");
    const sgm_call call = {sizeof call, arrays, arrays, .input_count = 2, .output_count = 1};
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "have 3 axes");
    sgm_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(causal_filters_match_the_reference),
        cmocka_unit_test(zero_phase_filters_match_the_reference),
        cmocka_unit_test(a_few_interleaved_channels_match_the_reference),
        cmocka_unit_test(parts_equal_the_whole),
        cmocka_unit_test(a_large_output_is_right_to_its_ends),
        cmocka_unit_test(all_cutoffs_keep_their_accuracy),
        cmocka_unit_test(float32_arithmetic_serves_low_cutoffs),
        cmocka_unit_test(float64_keeps_its_accuracy_under_an_offset),
        cmocka_unit_test(a_slow_high_pass_removes_an_offset),
        cmocka_unit_test(a_tiny_gain_in_one_section_loses_nothing),
        cmocka_unit_test(any_stable_sections_will_do),
        cmocka_unit_test(unstable_sections_run_if_allowed),
        cmocka_unit_test(many_short_calls_equal_one),
        cmocka_unit_test(a_decay_leaves_the_callers_arithmetic_alone),
        cmocka_unit_test(a_margin_holds_all_but_a_trace_of_the_response),
        cmocka_unit_test(bad_filters_and_states_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
