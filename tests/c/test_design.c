/* What designed filters do to signals, and what is refused. The numbers themselves are compared
 * with SciPy's in tests/python/test_design.py. */
#include "support/unit.h"

#include <math.h>

enum {
    TAPS = 129,
    RATE = 30000
};

static double gain_at(const double *taps, int count, double frequency)
{
    double real = 0;
    double imaginary = 0;
    for (int k = 0; k < count; k++) {
        real += taps[k] * cos(2 * M_PI * frequency * k / RATE);
        imaginary += taps[k] * sin(2 * M_PI * frequency * k / RATE);
    }
    return hypot(real, imaginary);
}

static void assert_gain(const double *taps, int from, int to, double gain, double tolerance)
{
    for (int frequency = from; frequency <= to; frequency += 10)
        assert_true(fabs(gain_at(taps, TAPS, frequency) - gain) <= tolerance);
}

static sgm_firwin_options filter(const double *cutoffs, int count, bool pass_zero)
{
    sgm_firwin_options options = SGM_FIRWIN_DEFAULTS;
    options.cutoffs = cutoffs;
    options.cutoff_count = count;
    options.rate = RATE;
    options.pass_zero = pass_zero;
    return options;
}

/* A Hamming window gives about 53 dB, beyond a transition of 3.3 / TAPS of the rate. */
static void bands_fit_the_hamming_mask(void **state)
{
    (void)state;
    const double cutoffs[] = {3000, 9000};
    for (int pass_zero = 0; pass_zero <= 1; pass_zero++) {
        double taps[TAPS];
        const sgm_firwin_options options = filter(cutoffs, 2, pass_zero);
        assert_ok(sgm_firwin(&options, TAPS, taps));
        assert_gain(taps, 0, 2550, pass_zero, 0.004);
        assert_gain(taps, 3450, 8550, !pass_zero, 0.004);
        assert_gain(taps, 9450, RATE / 2, pass_zero, 0.004);
        assert_gain(taps, 3000, 3000, 0.5, 0.004);
        assert_true(fabs(gain_at(taps, TAPS, pass_zero ? 0 : 6000) - 1) < 1e-13);
        for (int k = 0; k < TAPS; k++)
            assert_true(taps[k] == taps[TAPS - 1 - k]);
    }
}

static void a_kaiser_window_rejects_what_its_beta_promises(void **state)
{
    (void)state;
    double taps[TAPS];
    sgm_firwin_options options = filter((const double[]){6000}, 1, false);
    options.window = SGM_WINDOW_KAISER;
    options.window_parameter = 0.1102 * (102 - 8.7);
    assert_ok(sgm_firwin(&options, TAPS, taps));
    assert_gain(taps, 0, 5200, 0, 1e-5);
    assert_gain(taps, 6800, RATE / 2, 1, 2e-5);
}

static void a_huge_beta_stays_finite(void **state)
{
    (void)state;
    double values[5];
    assert_ok(sgm_window(SGM_WINDOW_KAISER, 1e308, false, 5, values));
    assert_memory_equal(values, ((const double[]){0, 0, 1, 0, 0}), sizeof values);
}

static void periodic_hann_windows_overlap_to_one(void **state)
{
    (void)state;
    double values[65] = {[64] = 7};
    assert_ok(sgm_window(SGM_WINDOW_HANN, 0, true, 64, values));
    for (int n = 0; n < 32; n++)
        assert_true(fabs(values[n] + values[n + 32] - 1) < 1e-15);
    assert_true(values[64] == 7);
}

static void gaussian_taps_have_the_variance_asked_for(void **state)
{
    (void)state;
    double taps[49];
    int64_t count = 0;
    assert_ok(sgm_gaussian_taps(3, 8, &count, NULL));
    assert_int_equal(count, 49);
    assert_ok(sgm_gaussian_taps(3, 8, &count, taps));
    double variance = 0;
    for (int k = 0; k < 49; k++)
        variance += taps[k] * (k - 24) * (k - 24);
    assert_true(fabs(variance - 9) < 1e-11);
}

static void hilbert_taps_keep_their_band(void **state)
{
    (void)state;
    double taps[400];
    int64_t count = 0;
    for (int low = 300; low < RATE / 4; low += 130) {
        assert_ok(sgm_hilbert_taps(low, RATE, &count, taps));
        for (int frequency = low; frequency <= RATE / 2 - low; frequency += low / 20)
            assert_true(fabs(gain_at(taps, (int)count, frequency) - 1) <= 1e-4);
    }
    assert_refused(sgm_hilbert_taps(1, 4, &count, NULL), SGM_ERROR_ARGUMENT, "quarter of the rate");
    assert_refused(sgm_hilbert_taps(1e-9, 4, &count, NULL), SGM_ERROR_LIMIT, "at most");
}

static void bad_filters_are_refused(void **state)
{
    (void)state;
    double taps[TAPS];
    sgm_firwin_options options = filter((const double[]){15000}, 1, true);
    assert_refused(sgm_firwin(&options, TAPS, taps), SGM_ERROR_ARGUMENT,
                   "cut-off 15000 is at or past half the rate");
    options = filter((const double[]){NAN}, 1, true);
    assert_refused(sgm_firwin(&options, TAPS, taps), SGM_ERROR_ARGUMENT, "above 0");
    options = filter((const double[]){600, 300}, 2, true);
    assert_refused(sgm_firwin(&options, TAPS, taps), SGM_ERROR_ARGUMENT, "300 comes after 600");
    options = filter((const double[]){300}, 1, false);
    assert_refused(sgm_firwin(&options, 128, taps), SGM_ERROR_ARGUMENT, "odd number, such as 129");
    assert_refused(sgm_firwin(&options, 0, taps), SGM_ERROR_ARGUMENT, "0 taps");
    assert_refused(sgm_firwin(&options, SGM_MAX_TAPS + 1, taps), SGM_ERROR_LIMIT, "16777216");
    assert_refused(sgm_firwin(&options, TAPS, NULL), SGM_ERROR_ARGUMENT, "`taps` is NULL");
    options.pass_zero = true;
    options.window = SGM_WINDOW_HANN;
    assert_refused(sgm_firwin(&options, 2, taps), SGM_ERROR_ARGUMENT, "pass nothing");
    options.rate = 0;
    assert_refused(sgm_firwin(&options, TAPS, taps), SGM_ERROR_ARGUMENT, "the rate is 0");
    assert_refused(sgm_firwin(NULL, TAPS, taps), SGM_ERROR_ARGUMENT, "cutoff_count is 0");

    int64_t count = 0;
    assert_refused(sgm_gaussian_taps(0, 4, &count, NULL), SGM_ERROR_ARGUMENT, "sigma is 0");
    assert_refused(sgm_gaussian_taps(1, -1, &count, NULL), SGM_ERROR_ARGUMENT, "truncate is -1");
    assert_refused(sgm_gaussian_taps(1e300, 4, &count, NULL), SGM_ERROR_LIMIT, "at most 16777216");
}

static void bad_windows_are_refused(void **state)
{
    (void)state;
    double values[4];
    sgm_window_kind kind;
    double parameter = 0;
    assert_refused(sgm_window_parse("han", &kind, &parameter), SGM_ERROR_SYNTAX,
                   "hamming, hann, boxcar");
    assert_refused(sgm_window_parse("tukey", &kind, &parameter), SGM_ERROR_SYNTAX, "tukey:NUMBER");
    assert_refused(sgm_window_parse("hann:1", &kind, &parameter), SGM_ERROR_SYNTAX, "no parameter");
    assert_refused(sgm_window((sgm_window_kind)99, 0, false, 4, values), SGM_ERROR_ARGUMENT, "99");
    assert_refused(sgm_window(SGM_WINDOW_GAUSSIAN, 0, false, 4, values), SGM_ERROR_ARGUMENT,
                   "standard deviation is 0");
    assert_refused(sgm_window(SGM_WINDOW_KAISER, INFINITY, false, 4, values), SGM_ERROR_ARGUMENT,
                   "beta is inf");
    assert_refused(sgm_window(SGM_WINDOW_HANN, 0, false, -1, values), SGM_ERROR_ARGUMENT, "is -1");
    assert_ok(sgm_window(SGM_WINDOW_HANN, NAN, false, 0, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bands_fit_the_hamming_mask),
        cmocka_unit_test(a_kaiser_window_rejects_what_its_beta_promises),
        cmocka_unit_test(a_huge_beta_stays_finite),
        cmocka_unit_test(periodic_hann_windows_overlap_to_one),
        cmocka_unit_test(gaussian_taps_have_the_variance_asked_for),
        cmocka_unit_test(hilbert_taps_keep_their_band),
        cmocka_unit_test(bad_filters_are_refused),
        cmocka_unit_test(bad_windows_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
