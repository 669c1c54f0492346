#include "plot/gather.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    /* Keep the powers of very many channels within 256 MB, and their sums likewise. */
    MOST_POWERS = 1 << 26,
    MOST_BINS = 1 << 23,
    /* A spectrum that averages about twice as many segments is smooth enough. */
    SEGMENTS_END_TO_END = 16,
    SHORTEST_SEGMENT = 256,
    /* A logarithmic axis spreads the low frequencies, which then need more bins. */
    LOG_ZOOM = 4,
    /* Overlap and zeros smooth a short signal's spectrogram, and more of them would not show. */
    MOST_SMOOTHING = 8
};

static bool is_spectrogram(const settings *asked)
{
    return strcmp(asked->kind, "spectrogram") == 0;
}

static double power_of_two_near(double value)
{
    return exp2(round(log2(value)));
}

/* The length of FFT that gives a bin to each of so many pixels. */
static double length_for(const power_plot *plot, double pixels)
{
    const ruler shown = plot->frequencies;
    const double length =
        pixels * (shown.is_log ? LOG_ZOOM : 1) * plot->found.rate / (shown.high - shown.low);
    return fmax(2, fmin(length, MOST_BINS / (double)sgm_signal_channels(plot->signal)));
}

static framing framing_for_spectrum(const power_plot *plot, box page)
{
    const double samples = (double)plot->span.count;
    const double smooth = fmax(SHORTEST_SEGMENT, samples / SEGMENTS_END_TO_END);
    const int64_t segment =
        (int64_t)fmin(samples, power_of_two_near(fmin(smooth, length_for(plot, page.width))));
    return (framing){segment, segment / 2, segment};
}

/* A signal too short to fill the pixels is blurred as much across as upwards. */
static framing framing_for_spectrogram(const power_plot *plot, box tile)
{
    const double samples = (double)plot->span.count;
    const double sharp = length_for(plot, tile.height);
    const double balanced = sqrt(2 * samples / tile.width * sharp);
    const double segment = fmin(samples, power_of_two_near(fmax(2, fmin(sharp, balanced))));
    const double hop = fmax(ceil(segment / MOST_SMOOTHING),
                            fmin(ceil(segment / 2), floor((samples - segment) / tile.width)));
    const double fft_length = fmin(MOST_SMOOTHING * segment, power_of_two_near(sharp));
    return (framing){(int64_t)segment, (int64_t)(segment - hop),
                     (int64_t)fmax(segment, fft_length)};
}

static outcome choose_frequencies(const settings *asked, const input *source, power_plot *plot)
{
    const spectra *found = &plot->found;
    const double highest = found->centre + found->rate / 2;
    const double lowest = found->two_sided ? found->centre - found->rate / 2 : 0;
    ruler *shown = &plot->frequencies;
    *shown = (ruler){lowest, highest, 1, strcmp(asked->frequency_axis, "log") == 0};
    if (shown->is_log && found->two_sided)
        return fail("%s is complex, and a logarithmic axis cannot show its negative frequencies; "
                    "leave out --frequency-axis",
                    source->path);
    if (was_given(asked, "frequencies")) {
        shown->low = fmax(lowest, asked->frequencies[0]);
        shown->high = fmin(highest, asked->frequencies[1]);
    }
    const double largest = fmax(fabs(shown->low), fabs(shown->high));
    if (!(shown->high - shown->low > 1e-12 * fmax(largest, found->rate)))
        return fail("%s: there is no band to draw; give --frequencies from %.15g to %.15g, and "
                    "check --rate and --centre",
                    source->path, lowest, highest);
    while (!shown->is_log && shown->unit < 1e9 && largest >= 5000 * shown->unit)
        shown->unit *= 1000;
    return DONE;
}

static phrase reference_of(const settings *asked, const power_plot *plot, bool in_counts)
{
    const char *first = sgm_signal_channel(plot->signal, 0)->unit;
    phrase unit = unit_name(first, in_counts);
    for (int64_t i = 1; i < sgm_signal_channels(plot->signal); i++)
        if (strcmp(sgm_signal_channel(plot->signal, i)->unit, first) != 0)
            unit = (phrase){""};
    const char *width = plot->span.rate > 0 ? "/Hz" : "/(cycle/sample)";
    return phrase_of("%s²%s", *unit.text ? unit.text : "unit",
                     strcmp(asked->scaling, "density") == 0 ? width : "");
}

static phrase method_of(const settings *asked, const spectra *found)
{
    const double averaged = (double)found->segments / (double)found->power.size[1];
    const phrase segments = phrase_of(
        "%s of %s (%s, %.0f%% overlap)", count_phrase(found->segments, "segment").text,
        count_phrase(found->frames.segment, "sample").text, asked->window,
        floor(100 * (double)found->frames.overlap / (double)found->frames.segment + 0.49));
    if (!is_spectrogram(asked))
        return phrase_of("%s of %s", asked->average, segments.text);
    if (averaged < 1.5)
        return segments;
    return phrase_of("%s, the %s of %.0f in a column", segments.text, asked->average, averaged);
}

static outcome compute(const settings *asked, input *source, box page, power_plot *plot)
{
    const int64_t channels = sgm_signal_channels(plot->signal);
    const box tile = first_tile(page, channels);
    const bool chosen = asked->segment || asked->fft_length || was_given(asked, "overlap");
    if (!chosen && plot->span.count == 0)
        return DONE;
    const framing suited = is_spectrogram(asked) ? framing_for_spectrogram(plot, tile)
                                                 : framing_for_spectrum(plot, page);
    spectra *found = &plot->found;
    TRY(frame_spectra(source, chosen ? asked_framing(asked) : suited, found));
    const double most = MOST_POWERS / (double)(channels * found->bins);
    const double columns = is_spectrogram(asked) ? fmax(1, fmin(most, tile.width)) : 1;
    TRY(compute_spectra(asked, source, (int64_t)columns, found));
    plot->subtitle = phrase_of("%s  ·  %s", plot->subtitle.text, method_of(asked, found).text);
    return DONE;
}

outcome gather_power(const settings *asked, input *source, box page, bool in_counts,
                     power_plot *plot)
{
    TRY(start_spectra(asked, source, &plot->found));
    /* A strong tone leaks into a segment's mean, and taking that out would draw a false carrier in
     * the middle of the band. */
    if (plot->found.two_sided && !was_given(asked, "detrend"))
        plot->found.detrend = SGM_DETREND_NONE;
    TRY(choose_frequencies(asked, source, plot));
    plot->decibels = (ruler){asked->decibels[0], asked->decibels[1], 1, false};
    plot->reference = reference_of(asked, plot, in_counts);
    TRY(compute(asked, source, page, plot));
    ruler *shown = &plot->frequencies;
    if (shown->is_log) { /* it starts at the first bin above 0 Hz */
        const double length = fmax(1, (double)plot->found.frames.fft_length);
        shown->low = fmax(shown->low, fmin(plot->found.rate / length, shown->high / 10));
    }
    return DONE;
}
