/* What designed recursive filters do, and what is refused. Their numbers are compared with SciPy's
 * in tests/python/test_design_iir.py. */
#include "support/unit.h"

#include "design/sos.h"

#include <complex.h>
#include <math.h>

typedef struct cascade {
    int count;
    double sections[SGM_MAX_SECTIONS * SGM_SECTION_SIZE];
} cascade;

static sgm_iirfilter_options filter(sgm_filter_family family, sgm_band band, int order, double low,
                                    double high)
{
    return (sgm_iirfilter_options){
        sizeof(sgm_iirfilter_options), family, band, order, {low, high}, 1, 1, 50};
}

static cascade designed(sgm_iirfilter_options options)
{
    cascade made = {0};
    assert_ok(sgm_iirfilter(&options, &made.count, made.sections));
    return made;
}

static double complex response_at(const cascade *made, double frequency)
{
    double parts[2];
    assert_ok(sgm_sosfreqz(made->sections, made->count, 1, &frequency, 1, parts));
    return parts[0] + parts[1] * I;
}

static void assert_decibels(const cascade *made, double frequency, double decibels)
{
    assert_true(fabs(20 * log10(cabs(response_at(made, frequency))) - decibels) < 1e-3);
}

static void cutoffs_have_the_gain_of_their_family(void **state)
{
    (void)state;
    const sgm_filter_family families[] = {SGM_BUTTERWORTH, SGM_CHEBYSHEV1, SGM_CHEBYSHEV2,
                                          SGM_BESSEL_MAGNITUDE, SGM_ELLIPTIC};
    const double decibels[] = {-3.0103, -1, -50, -3.0103, -1};
    for (int f = 0; f < 5; f++)
        for (sgm_band band = SGM_LOWPASS; band <= SGM_BANDSTOP; band++)
            for (int order = 1; order <= (families[f] == SGM_ELLIPTIC ? 16 : SGM_MAX_ORDER);
                 order++) {
                const double low = 0.3 / (order * order);
                const double high = 0.49 - 0.002 * order;
                const cascade made = designed(filter(families[f], band, order, low, high));
                assert_int_equal(made.count, band < SGM_BANDPASS ? (order + 1) / 2 : order);
                assert_decibels(&made, low, decibels[f]);
                if (band >= SGM_BANDPASS)
                    assert_decibels(&made, high, decibels[f]);
            }
}

static void a_bessel_filter_has_the_delay_asked_for(void **state)
{
    (void)state;
    const double cutoff = 1e-3;
    for (int order = 2; order <= SGM_MAX_ORDER; order++) {
        const cascade made = designed(filter(SGM_BESSEL_DELAY, SGM_LOWPASS, order, cutoff, 0));
        assert_true(fabs(carg(response_at(&made, cutoff / 10)) + 0.1) < 1e-6);
    }
}

static double complex product_at(double complex point, const double *roots, int64_t count)
{
    double complex product = 1;
    for (int64_t i = 0; i < count; i++)
        product *= point - (roots[2 * i] + roots[2 * i + 1] * I);
    return product;
}

static double complex response_of_roots(sgm_iirfilter_options options, bool analog,
                                        double complex point)
{
    sgm_filter_roots roots;
    assert_ok(sgm_iirfilter_roots(&options, analog, &roots));
    return roots.gain * product_at(point, roots.zeros, roots.zero_count) /
           product_at(point, roots.poles, roots.pole_count);
}

/* The bilinear transform takes the analogue frequency tan(pi f) to f. */
static void roots_have_the_response_of_the_sections(void **state)
{
    (void)state;
    for (sgm_filter_family family = SGM_BUTTERWORTH; family <= SGM_ELLIPTIC; family++)
        for (sgm_band band = SGM_LOWPASS; band <= SGM_BANDSTOP; band++)
            for (int order = 4; order <= 5; order++) {
                const sgm_iirfilter_options digital = filter(family, band, order, 0.1, 0.3);
                const sgm_iirfilter_options analog =
                    filter(family, band, order, tan(M_PI * 0.1), tan(M_PI * 0.3));
                const cascade made = designed(digital);
                const double complex wanted = response_at(&made, 0.11);
                assert_true(cabs(response_of_roots(digital, false, cexp(0.22 * M_PI * I)) -
                                 wanted) < 1e-12);
                assert_true(cabs(response_of_roots(analog, true, tan(0.11 * M_PI) * I) - wanted) <
                            1e-12);
            }
}

static void a_gain_beyond_float64_is_shared(void **state)
{
    (void)state;
    const cascade low = designed(filter(SGM_BUTTERWORTH, SGM_LOWPASS, 64, 2e-6, 0));
    assert_decibels(&low, 0, 0);
    const cascade narrow = designed(filter(SGM_BUTTERWORTH, SGM_BANDPASS, 64, 0.1, 0.100001));
    assert_decibels(&narrow, 0.1000005, 0);
    const cascade high = designed(filter(SGM_BESSEL, SGM_HIGHPASS, 64, 0.499998, 0));
    assert_decibels(&high, 0.5, 0);
}

static void a_notch_has_the_width_asked_for(void **state)
{
    (void)state;
    cascade notch = {.count = 1};
    assert_ok(sgm_iirnotch(0.25, 25, 1, notch.sections));
    assert_true(cabs(response_at(&notch, 0.25)) < 1e-14);
    assert_decibels(&notch, 0.245, -3.0103);
    assert_decibels(&notch, 0, 0);
}

static void the_steady_state_stays(void **state)
{
    (void)state;
    const cascade made = designed(filter(SGM_CHEBYSHEV1, SGM_BANDSTOP, 4, 0.1, 0.2));
    double z[2 * SGM_MAX_SECTIONS];
    assert_ok(sgm_sosfilt_zi(made.sections, made.count, z));
    double x = 1;
    for (int s = 0; s < made.count; s++) {
        const double *c = made.sections + s * SGM_SECTION_SIZE;
        const double y = c[0] * x + z[2 * s];
        assert_true(fabs(c[1] * x - c[4] * y + z[2 * s + 1] - z[2 * s]) < 1e-14);
        assert_true(fabs(c[2] * x - c[5] * y - z[2 * s + 1]) < 1e-14);
        x = y;
    }
}

/* Each numerator of up to seven values from -1, 0 and 1: delays, repeated and evenly spread roots.
 */
static void sections_multiply_back_to_their_taps(void **state)
{
    (void)state;
    for (int code = 0; code < 2187; code++) {
        double b[7];
        for (int k = 0, rest = code; k < 7; k++, rest /= 3)
            b[k] = rest % 3 - 1;
        cascade made;
        assert_ok(sgm_tf2sos(b, 7, (double[]){1}, 1, &made.count, made.sections));
        const double frequency = 0.137;
        double wanted[2];
        assert_ok(sgm_freqz(b, 7, 1, &frequency, 1, wanted));
        assert_true(cabs(response_at(&made, frequency) - (wanted[0] + wanted[1] * I)) < 1e-13);
    }
}

static void assert_design_refused(sgm_iirfilter_options options, const char *words)
{
    int count = 0;
    assert_refused(sgm_iirfilter(&options, &count, NULL),
                   options.order > SGM_MAX_ORDER ? SGM_ERROR_LIMIT : SGM_ERROR_ARGUMENT, words);
}

static void bad_designs_are_refused(void **state)
{
    (void)state;
    assert_design_refused(filter(SGM_BESSEL, SGM_LOWPASS, 0, 0.1, 0), "order is 0");
    assert_design_refused(filter(SGM_BESSEL, SGM_LOWPASS, 65, 0.1, 0), "order is 65");
    assert_design_refused(filter(SGM_BESSEL, SGM_HIGHPASS, 4, 0.5, 0), "0.5 is at or past half");
    assert_design_refused(filter(SGM_BESSEL, SGM_BANDPASS, 4, 0.2, 0.1), "must rise");
    assert_design_refused(filter(SGM_BESSEL, SGM_LOWPASS, 4, NAN, 0), "is nan");
    assert_design_refused(filter(SGM_BESSEL, SGM_LOWPASS, 4, 1e-11, 0), "unstable once rounded");
    assert_design_refused(filter(SGM_CHEBYSHEV2, SGM_BANDSTOP, 5, 1e-320, 2e-320), "unstable");
    assert_design_refused(filter((sgm_filter_family)9, SGM_LOWPASS, 4, 0.1, 0), "family is 9");
    assert_design_refused(filter(SGM_BESSEL, (sgm_band)4, 4, 0.1, 0), "band is 4");
    sgm_iirfilter_options flat = filter(SGM_CHEBYSHEV1, SGM_LOWPASS, 4, 0.1, 0);
    flat.ripple = 0;
    assert_design_refused(flat, "ripple is 0 dB");
    flat.family = SGM_ELLIPTIC;
    flat.ripple = flat.attenuation;
    assert_design_refused(flat, "must be above the ripple");

    double notch[SGM_SECTION_SIZE];
    assert_refused(sgm_iirnotch(60, 30, 100, notch), SGM_ERROR_ARGUMENT, "frequency 60 is at or");
    assert_refused(sgm_iirnotch(40, 0.8, 100, notch), SGM_ERROR_ARGUMENT, "quality is 0.8");
    assert_refused(sgm_iirnotch(40, 1e20, 100, notch), SGM_ERROR_ARGUMENT, "unstable");
}

static void assert_second_section_refused(double a0, double a1, double a2, const char *words)
{
    const double sections[] = {1, 0, 0, -2, 1, -1, 1, 0, 0, a0, a1, a2};
    assert_ok(sgm_sos_check(sections, 1));
    assert_refused(sgm_sos_check(sections, 2), SGM_ERROR_ARGUMENT, words);
}

static void bad_coefficients_are_refused(void **state)
{
    (void)state;
    assert_second_section_refused(1, -1, 0, "section 1 is unstable, with a pole at radius 1;");
    assert_second_section_refused(1, 0, 1, "radius 1;");
    assert_second_section_refused(-2, -5, -2, "radius 2;");
    assert_second_section_refused(1, 0, -4, "radius 2;");
    assert_second_section_refused(0, 1, 0, "a0 of section 1 is 0");
    assert_second_section_refused(1, NAN, 0, "a1 of section 1 is nan");
    assert_refused(sgm_sos_check(NULL, 0), SGM_ERROR_ARGUMENT, "0 sections");
    assert_refused(sgm_sos_check(NULL, 65), SGM_ERROR_LIMIT, "65 sections");

    const double one[] = {1};
    int count = 0;
    double integrator[SGM_SECTION_SIZE];
    assert_ok(sgm_tf2sos(one, 1, (double[]){1, -1}, 2, &count, integrator));
    assert_refused(sgm_sosfilt_zi(integrator, 1, (double[2]){0}), SGM_ERROR_ARGUMENT, "pole at 1");
    assert_refused(sgm_tf2sos(one, 1, (double[]){0, 1}, 2, &count, NULL), SGM_ERROR_ARGUMENT,
                   "a[0] is 0");
    assert_refused(sgm_tf2sos(one, 1, (double[]){1e-300, 1e300}, 2, &count, NULL),
                   SGM_ERROR_ARGUMENT, "beyond float64");
    assert_refused(sgm_tf2sos((double[]){1, INFINITY}, 2, one, 1, &count, NULL), SGM_ERROR_ARGUMENT,
                   "b[1] is inf");
    assert_refused(sgm_tf2sos(one, 130, one, 1, &count, NULL), SGM_ERROR_LIMIT, "b has 130");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cutoffs_have_the_gain_of_their_family),
        cmocka_unit_test(a_bessel_filter_has_the_delay_asked_for),
        cmocka_unit_test(roots_have_the_response_of_the_sections),
        cmocka_unit_test(a_gain_beyond_float64_is_shared),
        cmocka_unit_test(a_notch_has_the_width_asked_for),
        cmocka_unit_test(the_steady_state_stays),
        cmocka_unit_test(sections_multiply_back_to_their_taps),
        cmocka_unit_test(bad_designs_are_refused),
        cmocka_unit_test(bad_coefficients_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
