/* Recursive filters by design: a prototype is moved to its band, and then made digital by the
 * bilinear transform s = (z - 1) / (z + 1). */
#include "base/error.h"
#include "design/cutoffs.h"
#include "design/sos.h"
#include "design/zpk.h"

#include <math.h>
#include <string.h>

/* float64 resolves no more than about this many dB. */
#define MAX_DECIBELS 300

/* What takes the place of the prototype's s: s / width, or (s^2 + centre^2) / (s width) for two
 * edges; or the reciprocal of either. */
typedef struct substitution {
    bool two_edges, reciprocal;
    double width, centre_squared;
} substitution;

static bool has_two_edges(sgm_band band)
{
    return band == SGM_BANDPASS || band == SGM_BANDSTOP;
}

static sgm_status check_decibels(const char *name, double decibels)
{
    if (!(decibels > 0 && decibels <= MAX_DECIBELS))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the %s is %g dB; it must be above 0 and at most %d",
                        name, decibels, MAX_DECIBELS);
    return SGM_OK;
}

static sgm_status check_options(const sgm_iirfilter_options *options)
{
    if ((unsigned)options->family > SGM_BESSEL_MAGNITUDE)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the family is %d, which is not an sgm_filter_family",
                        (int)options->family);
    if ((unsigned)options->band > SGM_BANDSTOP)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the band is %d, which is not an sgm_band",
                        (int)options->band);
    if (options->order < 1 || options->order > SGM_MAX_ORDER)
        return sgm_fail(options->order < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "the order is %d; it must be 1 to %d", options->order, SGM_MAX_ORDER);
    if (options->family == SGM_CHEBYSHEV1)
        SGM_TRY(check_decibels("ripple", options->ripple));
    if (options->family == SGM_CHEBYSHEV2)
        SGM_TRY(check_decibels("attenuation", options->attenuation));
    return sgm_check_cutoffs("cut-off", options->cutoffs, has_two_edges(options->band) ? 2 : 1,
                             options->rate);
}

/* The analogue frequency that the bilinear transform takes to this one. */
static double warped(double frequency, double rate)
{
    return tan(M_PI * (frequency / rate));
}

static substitution substitution_for(const sgm_iirfilter_options *options)
{
    const double low = warped(options->cutoffs[0], options->rate);
    const bool reciprocal = options->band == SGM_HIGHPASS || options->band == SGM_BANDSTOP;
    if (!has_two_edges(options->band))
        return (substitution){false, reciprocal, low, 0};
    const double high = warped(options->cutoffs[1], options->rate);
    return (substitution){true, reciprocal, high - low, low * high};
}

/* (1 + s) / (1 - s), with a small s rounded only once. */
static double complex bilinear(double complex s)
{
    return 1 + 2 * s / (1 - s);
}

/* Adds the digital roots that one of the prototype becomes. */
static void add_images(const substitution *band, double complex root, sgm_roots *images)
{
    const double complex s = band->reciprocal ? band->width / root : band->width * root;
    if (!band->two_edges) {
        sgm_add_root(images, bilinear(s));
        return;
    }
    /* The smaller solution comes from their product, since a difference would cancel. */
    const double complex offset = csqrt(s * s / 4 - band->centre_squared);
    const double complex larger = s / 2 + (creal(conj(s) * offset) < 0 ? -offset : offset);
    sgm_add_root(images, bilinear(larger));
    sgm_add_root(images, bilinear(band->centre_squared / larger));
}

/* The same for a zero at infinity, of which a prototype has as many as it lacks others. */
static void add_images_of_infinity(const substitution *band, sgm_roots *images)
{
    if (band->two_edges && band->reciprocal) {
        sgm_add_conjugates(images, bilinear(sqrt(band->centre_squared) * I));
        return;
    }
    if (band->two_edges || band->reciprocal)
        sgm_add_root(images, 1);
    if (!band->reciprocal)
        sgm_add_root(images, -1);
}

/* The gain is the response at an infinite z, which is the analogue filter's at s = 1. */
static void find_gain(const sgm_prototype *prototype, const substitution *band, sgm_zpk *filter)
{
    const double ratio = (1 + band->centre_squared) / band->width;
    const double s = band->reciprocal ? 1 / ratio : ratio;
    filter->gain = prototype->gain;
    for (int i = 0; i < prototype->poles.count; i++) {
        const double above = i < prototype->zeros.count ? cabs(1 - s / prototype->zeros.at[i]) : 1;
        const double below = cabs(1 - s / prototype->poles.at[i]);
        int exponent = 0;
        filter->gain = frexp(filter->gain * above / below, &exponent);
        filter->exponent += exponent;
    }
}

sgm_status sgm_iirfilter(const sgm_iirfilter_options *options, int *section_count, double *sections)
{
    sgm_iirfilter_options chosen = SGM_IIRFILTER_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(check_options(&chosen));
    SGM_REQUIRE(section_count);

    sgm_prototype prototype;
    sgm_make_prototype(&chosen, &prototype);
    const substitution band = substitution_for(&chosen);
    sgm_zpk filter = {0};
    for (int i = 0; i < chosen.order; i++) {
        add_images(&band, prototype.poles.at[i], &filter.poles);
        if (i < prototype.zeros.count)
            add_images(&band, prototype.zeros.at[i], &filter.zeros);
        else
            add_images_of_infinity(&band, &filter.zeros);
    }
    find_gain(&prototype, &band, &filter);
    if (sgm_zpk_to_sections(&filter, section_count, sections) != SGM_OK)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the filter with the cut-off %.10g at a rate of %.10g is unstable once "
                        "rounded to float64; keep cut-offs further from 0, half the rate and "
                        "each other",
                        chosen.cutoffs[0], chosen.rate);
    return SGM_OK;
}

sgm_status sgm_iirnotch(double frequency, double quality, double rate, double section[6])
{
    SGM_TRY(sgm_check_cutoffs("frequency", &frequency, 1, rate));
    SGM_REQUIRE(section);
    const double least = frequency / (rate / 2);
    if (!(quality > least) || !isfinite(quality))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the quality is %g; it must be finite and above %g, at which the notch is "
                        "as wide as half the rate",
                        quality, least);
    const double gain = 1 / (1 + warped(frequency / quality, rate));
    const double middle = -2 * gain * cos(M_PI * least);
    const double made[SGM_SECTION_SIZE] = {gain, middle, gain, 1, middle, 2 * gain - 1};
    if (sgm_sos_check(made, 1) != SGM_OK)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the notch at %.10g with quality %g is unstable once rounded to float64; "
                        "widen it, or keep it further from 0 and half the rate",
                        frequency, quality);
    memcpy(section, made, sizeof made);
    return SGM_OK;
}
