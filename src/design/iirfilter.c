/* Recursive filters by design: a prototype is moved to its band, and then made digital by the
 * bilinear transform s = (z - 1) / (z + 1). */
#include "base/error.h"
#include "design/cutoffs.h"
#include "design/sos.h"
#include "design/zpk.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* float64 resolves no more than about this many dB. */
#define MAX_DECIBELS 300

/* Over an elliptic filter's ripple. Rounding must not make the two equal. */
#define LEAST_ATTENUATION (1 + 1e-9)

/* What takes the place of the prototype's s: s / width, or (s^2 + centre^2) / (s width) for two
 * edges; or the reciprocal of either. */
typedef struct substitution {
    bool two_edges, reciprocal;
    double width, centre_squared;
    bool analog; /* the roots stay in the s-plane */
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

static sgm_status check_ripples(const sgm_iirfilter_options *options)
{
    const bool has_both = options->family == SGM_ELLIPTIC;
    if (has_both || options->family == SGM_CHEBYSHEV1)
        SGM_TRY(check_decibels("ripple", options->ripple));
    if (has_both || options->family == SGM_CHEBYSHEV2)
        SGM_TRY(check_decibels("attenuation", options->attenuation));
    if (has_both && options->attenuation < options->ripple * LEAST_ATTENUATION)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the attenuation is %g dB; it must be above the ripple of %g dB",
                        options->attenuation, options->ripple);
    return SGM_OK;
}

static sgm_status check_options(const sgm_iirfilter_options *options, bool analog)
{
    if ((unsigned)options->family > SGM_ELLIPTIC)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the family is %d, which is not an sgm_filter_family",
                        (int)options->family);
    if ((unsigned)options->band > SGM_BANDSTOP)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the band is %d, which is not an sgm_band",
                        (int)options->band);
    if (options->order < 1 || options->order > SGM_MAX_ORDER)
        return sgm_fail(options->order < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "the order is %d; it must be 1 to %d", options->order, SGM_MAX_ORDER);
    SGM_TRY(check_ripples(options));
    return sgm_check_cutoffs("cut-off", options->cutoffs, has_two_edges(options->band) ? 2 : 1,
                             analog ? DBL_MAX : options->rate);
}

/* The analogue frequency that the bilinear transform takes to this one. */
static double warped(double frequency, double rate)
{
    return tan(M_PI * (frequency / rate));
}

static substitution substitution_for(const sgm_iirfilter_options *options, bool analog)
{
    const double low = analog ? options->cutoffs[0] : warped(options->cutoffs[0], options->rate);
    const bool reciprocal = options->band == SGM_HIGHPASS || options->band == SGM_BANDSTOP;
    if (!has_two_edges(options->band))
        return (substitution){false, reciprocal, low, 0, analog};
    const double high = analog ? options->cutoffs[1] : warped(options->cutoffs[1], options->rate);
    return (substitution){true, reciprocal, high - low, low * high, analog};
}

/* A digital root is (1 + s) / (1 - s), with a small s rounded only once. */
static double complex placed(const substitution *band, double complex s)
{
    return band->analog ? s : 1 + 2 * s / (1 - s);
}

/* Adds the roots that one of the prototype becomes. */
static void add_images(const substitution *band, double complex root, sgm_root_list *images)
{
    const double complex s = band->reciprocal ? band->width / root : band->width * root;
    if (!band->two_edges) {
        sgm_add_root(images, placed(band, s));
        return;
    }
    /* The smaller solution comes from their product, since a difference would cancel. */
    const double complex offset = csqrt(s * s / 4 - band->centre_squared);
    const double complex larger = s / 2 + (creal(conj(s) * offset) < 0 ? -offset : offset);
    sgm_add_root(images, placed(band, larger));
    sgm_add_root(images, placed(band, band->centre_squared / larger));
}

/* The same for a zero at infinity, of which a prototype has as many as it lacks others. */
static void add_images_of_infinity(const substitution *band, sgm_root_list *images)
{
    if (band->two_edges && band->reciprocal) {
        sgm_add_conjugates(images, placed(band, sqrt(band->centre_squared) * I));
        return;
    }
    if (band->two_edges || band->reciprocal)
        sgm_add_root(images, placed(band, 0));
    if (!band->reciprocal && !band->analog)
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

/* The factor of the highest powers of s. A reciprocal takes the prototype's 0 to infinity. */
static double analog_gain(const sgm_prototype *prototype, const substitution *band)
{
    double gain = prototype->gain;
    for (int i = 0; !band->reciprocal && i < prototype->poles.count; i++)
        gain *= cabs(prototype->poles.at[i]) *
                (i < prototype->zeros.count ? 1 / cabs(prototype->zeros.at[i]) : band->width);
    return gain;
}

static sgm_status design(const sgm_iirfilter_options *options, bool analog, sgm_zpk *filter)
{
    SGM_TRY(check_options(options, analog));
    sgm_prototype prototype;
    sgm_make_prototype(options, &prototype);
    const substitution band = substitution_for(options, analog);
    for (int i = 0; i < options->order; i++) {
        add_images(&band, prototype.poles.at[i], &filter->poles);
        if (i < prototype.zeros.count)
            add_images(&band, prototype.zeros.at[i], &filter->zeros);
        else
            add_images_of_infinity(&band, &filter->zeros);
    }
    if (analog)
        filter->gain = analog_gain(&prototype, &band);
    else
        find_gain(&prototype, &band, filter);
    return SGM_OK;
}

sgm_status sgm_iirfilter_roots(const sgm_iirfilter_options *options, bool analog,
                               sgm_filter_roots *roots)
{
    sgm_iirfilter_options chosen = SGM_IIRFILTER_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_REQUIRE(roots);
    sgm_zpk filter = {0};
    SGM_TRY(design(&chosen, analog, &filter));
    *roots = (sgm_filter_roots){filter.zeros.count, filter.poles.count,
                                .gain = ldexp(filter.gain, filter.exponent)};
    memcpy(roots->zeros, filter.zeros.at, sizeof roots->zeros);
    memcpy(roots->poles, filter.poles.at, sizeof roots->poles);
    return SGM_OK;
}

static bool make_stable_sections(const sgm_zpk *filter, int *count, double *sections)
{
    for (int i = 0; i < filter->poles.count; i++)
        if (!(cabs(filter->poles.at[i]) < 1))
            return false;
    return sgm_zpk_to_sections(filter, count, sections) == SGM_OK &&
           sgm_sos_check(sections, *count) == SGM_OK;
}

sgm_status sgm_iirfilter(const sgm_iirfilter_options *options, int *section_count, double *sections)
{
    sgm_iirfilter_options chosen = SGM_IIRFILTER_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    sgm_zpk filter = {0};
    SGM_TRY(design(&chosen, false, &filter));
    SGM_REQUIRE(section_count);
    int count = 0;
    double made[SGM_MAX_SECTIONS * SGM_SECTION_SIZE];
    if (!make_stable_sections(&filter, &count, made))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the filter with the cut-off %.10g at a rate of %.10g is unstable once "
                        "rounded to float64; keep cut-offs further from 0, half the rate and "
                        "each other",
                        chosen.cutoffs[0], chosen.rate);
    *section_count = count;
    if (sections)
        memcpy(sections, made, sizeof *made * SGM_SECTION_SIZE * (size_t)count);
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
