#include "plot/power.h"

#include "plot/heat.h"
#include "shell/quantile.h"

#include <math.h>
#include <stdlib.h>

enum {
    RULER_ROOM = 88,  /* for a title, and labels like 1090.005 */
    LABEL_ROOM = 24,  /* for half of the last label below */
    LEAST_DEPTH = 10, /* in dB */
    /* This many powers place a quantile well enough, and are quick to sort. */
    SAMPLE_SIZE = 1 << 15
};

/* A scale reaches this much below the noise, which then does not look like silence. */
static const double footroom_share = 0.08;

cells cells_between(double low, double high, int64_t count)
{
    double first = ceil(low);
    double end = ceil(high);
    if (end <= first) {
        first = round((low + high) / 2);
        end = first + 1;
    }
    first = fmax(0, fmin((double)count - 1, first));
    return (cells){(int64_t)first, (int64_t)fmax(first + 1, fmin((double)count, end))};
}

cells bins_in_part(const power_plot *plot, double index, double parts)
{
    const spectra *found = &plot->found;
    const double low = bin_of_frequency(found, ruler_value(plot->frequencies, index / parts));
    const double high =
        bin_of_frequency(found, ruler_value(plot->frequencies, (index + 1) / parts));
    /* A bin at the very end of the axis belongs to the last part. */
    return cells_between(low, index + 1 < parts ? high : high + 1e-6, found->bins);
}

double peak_decibels(const power_plot *plot, int64_t channel, cells columns, cells bins)
{
    double peak = 0;
    for (int64_t column = columns.first; column < columns.end; column++) {
        for (int64_t bin = bins.first; bin < bins.end; bin++) {
            const double power = power_at(&plot->found, channel, column, bin);
            if (!isfinite(power))
                return NAN;
            peak = fmax(peak, power);
        }
    }
    return 10 * log10(peak);
}

/* The powers above 0 that are shown: the extremes, and an even sample. The bin at 0 Hz counts only
 * for the greatest, since detrending leaves next to nothing there. */
typedef struct survey {
    double *sample;
    int64_t count;
    double least, peak;
    bool has_zero;
} survey;

static void survey_powers(const power_plot *plot, survey *seen)
{
    const sgm_array *power = &plot->found.power;
    const cells bins = bins_in_part(plot, 0, 1);
    const int64_t rows = power->size[0] * power->size[1];
    /* A step that is no whole number does not keep to the same bins of each row. */
    const double step = 1 + M_SQRT2 * (double)(rows * (bins.end - bins.first)) / SAMPLE_SIZE;
    const int64_t zero_bin = llround(bin_of_frequency(&plot->found, plot->found.centre));
    double due = 0;
    for (int64_t row = 0; row < rows; row++) {
        const int64_t channel = row / power->size[1];
        for (int64_t bin = bins.first; bin < bins.end; bin++) {
            const double value = power_at(&plot->found, channel, row % power->size[1], bin);
            seen->has_zero |= value == 0;
            if (!isfinite(value) || value == 0)
                continue;
            seen->peak = fmax(seen->peak, value);
            if (bin == zero_bin)
                continue;
            seen->least = fmin(seen->least, value);
            if (due < 1 && seen->count < SAMPLE_SIZE) {
                seen->sample[seen->count++] = value;
                due += step;
            }
            due--;
        }
    }
}

outcome measure_power(const power_plot *plot, double share, double depth, power_levels *levels)
{
    survey seen = {.sample = allocate(SAMPLE_SIZE, sizeof(double)), .least = INFINITY};
    if (!seen.sample)
        return FAILED;
    if (plot->found.segments > 0)
        survey_powers(plot, &seen);
    *levels = (power_levels){.scale = {-depth, 0, 1, false}};
    if (seen.peak > 0) {
        const double high = 10 * log10(seen.peak);
        const double low =
            10 * log10(share > 0 ? quantile(seen.sample, seen.count, share) : seen.least);
        const double footroom = share > 0 ? footroom_share * fmin(depth, high - low) : 0;
        levels->scale.high = high;
        levels->scale.low = fmin(high - LEAST_DEPTH, fmax(high - depth, low - footroom));
    } else if (plot->found.segments == 0) {
        levels->absent = "No samples";
    } else {
        levels->absent = seen.has_zero ? "Silent or constant" : "NaN or infinity throughout";
    }
    if (plot->decibels.high > plot->decibels.low)
        levels->scale = plot->decibels;
    free(seen.sample);
    return DONE;
}

void draw_absence(cairo_t *pen, box area, const power_levels *levels)
{
    if (!levels->absent)
        return;
    const phrase words = phrase_of("%s", levels->absent);
    const double width = fmin(area.width, text_width(pen, words, TITLE_FONT) + 2 * TITLE_FONT);
    const double x = round(area.left + area.width / 2);
    const double y = round(area.top + area.height / 2);
    fill_box(pen, (box){round(x - width / 2), y - TITLE_FONT, round(width), 2 * TITLE_FONT}, paper);
    draw_text(pen, words, x, y, (text_style){TITLE_FONT, faint_ink, ALIGN_CENTRE, width});
}

box heading_area(box page)
{
    return (box){RULER_ROOM, 0, page.width - RULER_ROOM - SIDE_MARGIN, TOP_MARGIN};
}

box power_area(box page, bool has_bar)
{
    const double right = SIDE_MARGIN + (has_bar ? HEAT_BAR_ROOM : LABEL_ROOM);
    return (box){RULER_ROOM, TOP_MARGIN, page.width - RULER_ROOM - right,
                 page.height - TOP_MARGIN - BOTTOM_MARGIN};
}

phrase frequency_title(const power_plot *plot)
{
    static const char *const units[] = {"Hz", "kHz", "MHz", "GHz"};
    if (plot->span.rate == 0)
        return phrase_of("Frequency (cycles/sample)");
    return phrase_of("Frequency (%s)", units[lround(log10(plot->frequencies.unit) / 3)]);
}

phrase power_title(const power_plot *plot)
{
    return phrase_of("Power (dB re %s)", plot->reference.text);
}
