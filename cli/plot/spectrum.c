/* Power against frequency. A few channels are lines with a legend; more are a map with a row for
 * each, below their median and spread. */
#include "plot/heat.h"
#include "plot/names.h"
#include "plot/power.h"
#include "shell/quantile.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEGEND_ROW = 20,
    SWATCH_WIDTH = 18,
    LONGEST_NAME = 200,
    PANEL_GAP = 16,
    LEAST_SUMMARY = 80, /* pixels; a lower picture has just the map */
    LINE_DEPTH = 160,   /* in dB; anything lower is the rounding of float32 */
    MAP_DEPTH = 100
};

/* A map's scale leaves out this share of the powers, so that a dead channel wastes no colours. */
static const double map_floor = 0.02;
static const double summary_share = 0.3;

static const colour line_colours[FEW_CHANNELS] = {
    {0.09, 0.33, 0.64}, {0.88, 0.47, 0.07}, {0.10, 0.58, 0.45}, {0.78, 0.16, 0.24},
    {0.52, 0.33, 0.72}, {0.30, 0.69, 0.88}, {0.50, 0.36, 0.20}, {0.90, 0.48, 0.70},
};
static const colour inner_band = {0.66, 0.77, 0.90};
static const colour outer_band = {0.87, 0.91, 0.96};

static const cells only_column = {0, 1};

int64_t usual_spectrum_height(int64_t channels)
{
    const double rows = (double)channels * fmax(1, floor(fmin(20, 800 / (double)channels)));
    const double height = channels <= FEW_CHANNELS ? 640 : fmax(640, fmin(rows, 800) / 0.67);
    return TOP_MARGIN + (int64_t)height + BOTTOM_MARGIN;
}

/* Where a spectrum's values go on the page. */
typedef struct chart {
    cairo_t *pen;
    const power_plot *plot;
    box area;
    ruler scale;
} chart;

/* Lines run out of the area, which clips them. */
static double y_of(const chart *own, double decibels)
{
    const double along = fmax(-1, fmin(2, along_ruler(own->scale, decibels)));
    return own->area.top + own->area.height * (1 - along);
}

/* A point of a curve: one bin, or those that share a pixel. */
typedef struct point {
    double x;
    cells bins;
} point;

static double x_of(const chart *own, int64_t bin)
{
    const ruler frequencies = own->plot->frequencies;
    const double frequency = frequency_of_bin(&own->plot->found, (double)bin);
    const double along =
        frequencies.is_log && frequency <= 0 ? -INFINITY : along_ruler(frequencies, frequency);
    return own->area.left + own->area.width * fmax(-100, fmin(100, along));
}

/* Moves to the next point, from one without bins to the first; false past the last. The curve
 * takes in a bin beyond each end of the axis. */
static bool next_point(const chart *own, point *at)
{
    const cells shown = bins_in_part(own->plot, 0, 1);
    const int64_t end = shown.end + (shown.end < own->plot->found.bins);
    const int64_t first = at->bins.end > 0 ? at->bins.end : shown.first - (shown.first > 0);
    if (first >= end)
        return false;
    *at = (point){x_of(own, first), {first, first + 1}};
    while (at->bins.end < end && floor(x_of(own, at->bins.end)) == floor(at->x))
        at->bins.end++;
    return true;
}

static void stroke_curve(const chart *own, colour paint)
{
    set_colour(own->pen, paint);
    cairo_set_line_width(own->pen, 1.25);
    cairo_set_line_join(own->pen, CAIRO_LINE_JOIN_BEVEL);
    cairo_stroke(own->pen);
}

static void draw_channel(const chart *own, int64_t channel)
{
    for (point at = {0}; next_point(own, &at);) {
        const double peak = peak_decibels(own->plot, channel, only_column, at.bins);
        double least = INFINITY;
        for (int64_t bin = at.bins.first; bin < at.bins.end; bin++)
            least = fmin(least, power_at(&own->plot->found, channel, 0, bin));
        if (isnan(peak)) {
            cairo_new_sub_path(own->pen);
            continue;
        }
        cairo_line_to(own->pen, at.x, y_of(own, peak));
        if (at.bins.end - at.bins.first > 1)
            cairo_line_to(own->pen, at.x, y_of(own, 10 * log10(least)));
    }
    stroke_curve(own, line_colours[channel]);
}

/* Leaves a margin around the curves, draws the grid and the ruler, and clips to the area until
 * cairo_restore(). */
static void open_chart(chart *own, const power_levels *levels)
{
    const double margin = own->plot->decibels.high > own->plot->decibels.low
                              ? 0
                              : 0.04 * (levels->scale.high - levels->scale.low);
    own->scale = (ruler){levels->scale.low - margin, levels->scale.high + margin, 1, false};
    const box area = own->area;
    draw_grid(own->pen, area, RULER_BELOW, own->plot->frequencies);
    draw_grid(own->pen, area, RULER_LEFT, own->scale);
    draw_ruler(own->pen, area, RULER_LEFT, own->scale, LABEL_FONT / 2.0);
    const phrase title = power_title(own->plot);
    const bool fits = text_width(own->pen, title, LABEL_FONT) <= area.height;
    draw_ruler_title(own->pen, area, RULER_LEFT, fits ? title : phrase_of("dB"));
    draw_vertical(own->pen, area.left, area.top, area.top + area.height, rule_colour);
    draw_horizontal(own->pen, area.left, area.left + area.width, area.top + area.height - 1,
                    rule_colour);
    cairo_save(own->pen);
    cairo_rectangle(own->pen, area.left, area.top, area.width, area.height);
    cairo_clip(own->pen);
}

typedef struct legend_entry {
    phrase name;
    colour paint;
    double thickness;
} legend_entry;

/* Fills rows at the top of the area, and returns what is left of it. */
static box draw_legend(cairo_t *pen, box area, const legend_entry *entries, int count)
{
    const double right = area.left + area.width;
    double x = area.left;
    double top = area.top;
    for (int i = 0; i < count; i++) {
        const double room = fmin(LONGEST_NAME, area.width - SWATCH_WIDTH - 6);
        const double width =
            SWATCH_WIDTH + 6 + fmin(room, text_width(pen, entries[i].name, LABEL_FONT));
        if (x + width > right && x > area.left) {
            x = area.left;
            top += LEGEND_ROW;
        }
        if (top + LEGEND_ROW > area.top + area.height / 2)
            return (box){area.left, top, area.width, area.top + area.height - top};
        const double y = top + LABEL_FONT / 2.0;
        fill_box(pen,
                 (box){round(x), y - entries[i].thickness / 2, SWATCH_WIDTH, entries[i].thickness},
                 entries[i].paint);
        draw_text(pen, entries[i].name, x + SWATCH_WIDTH + 6, y,
                  (text_style){LABEL_FONT, ink, ALIGN_LEFT, room});
        x += width + SWATCH_WIDTH;
    }
    top += LEGEND_ROW;
    return (box){area.left, top, area.width, area.top + area.height - top};
}

/* A channel without a line says why. */
static phrase entry_name(const power_plot *plot, int64_t channel)
{
    const char *name = sgm_signal_channel(plot->signal, channel)->name;
    const double peak = plot->found.segments == 0
                            ? 0
                            : peak_decibels(plot, channel, only_column, bins_in_part(plot, 0, 1));
    if (isfinite(peak))
        return phrase_of("%s", name);
    return phrase_of("%s (%s)", name, isnan(peak) ? "NaN" : "silent");
}

static void draw_lines(cairo_t *pen, const power_plot *plot, const power_levels *levels, box area)
{
    const int channels = (int)sgm_signal_channels(plot->signal);
    legend_entry entries[FEW_CHANNELS];
    for (int i = 0; i < channels; i++)
        entries[i] = (legend_entry){entry_name(plot, i), line_colours[i], 2};
    chart own = {.pen = pen, .plot = plot, .area = draw_legend(pen, area, entries, channels)};
    open_chart(&own, levels);
    for (int i = channels - 1; i >= 0 && !levels->absent; i--)
        draw_channel(&own, i);
    cairo_restore(pen);
}

/* The shares of the channels that lie below the edges of the two bands, and the median. */
static const double spread_shares[] = {0, 0.1, 0.5, 0.9, 1};

typedef struct spread {
    double x;
    double y[COUNT_OF(spread_shares)];
} spread;

/* Channels of NaN or silence are left out; false if that leaves none. */
static bool measure_spread(const chart *own, point at, double *values, spread *found)
{
    int64_t count = 0;
    for (int64_t channel = 0; channel < sgm_signal_channels(own->plot->signal); channel++) {
        values[count] = peak_decibels(own->plot, channel, only_column, at.bins);
        count += isfinite(values[count]) != 0;
    }
    found->x = at.x;
    sort_values(values, count);
    for (int i = 0; count > 0 && i < COUNT_OF(spread_shares); i++)
        found->y[i] = y_of(own, values[lround(spread_shares[i] * (double)(count - 1))]);
    return count > 0;
}

static void fill_band(cairo_t *pen, const spread *points, int count, int lower, colour paint)
{
    for (int i = 0; i < count; i++)
        cairo_line_to(pen, points[i].x, points[i].y[lower]);
    for (int i = count - 1; i >= 0; i--)
        cairo_line_to(pen, points[i].x, points[i].y[COUNT_OF(spread_shares) - 1 - lower]);
    set_colour(pen, paint);
    cairo_fill(pen);
}

static outcome draw_spread(const chart *own)
{
    /* A point for each pixel, and a few beyond the ends. */
    const int most = (int)own->area.width + 8;
    spread *points = allocate(most, sizeof *points);
    double *values =
        points ? allocate(sgm_signal_channels(own->plot->signal), sizeof *values) : NULL;
    const outcome result = values ? DONE : FAILED;
    int count = 0;
    for (point at = {0}; values && count < most && next_point(own, &at);)
        count += measure_spread(own, at, values, &points[count]);
    fill_band(own->pen, points, count, 0, outer_band);
    fill_band(own->pen, points, count, 1, inner_band);
    for (int i = 0; i < count; i++)
        cairo_line_to(own->pen, points[i].x, points[i].y[COUNT_OF(spread_shares) / 2]);
    stroke_curve(own, line_colours[0]);
    free(points);
    free(values);
    return result;
}

static outcome draw_summary(cairo_t *pen, const power_plot *plot, const power_levels *levels,
                            box area)
{
    const legend_entry entries[] = {
        {{"median"}, line_colours[0], 2},
        {{"middle 80% of the channels"}, inner_band, 10},
        {{"all channels"}, outer_band, 10},
    };
    chart own = {
        .pen = pen, .plot = plot, .area = draw_legend(pen, area, entries, COUNT_OF(entries))};
    open_chart(&own, levels);
    const outcome result = levels->absent ? DONE : draw_spread(&own);
    cairo_restore(pen);
    return result;
}

typedef struct channel_map {
    const power_plot *plot;
    heat_map heat;
    int columns, rows;
} channel_map;

/* Where channels share a pixel, a NaN among them does not hide the others. */
static colour map_pixel(const void *subject, int x, int y)
{
    const channel_map *map = subject;
    const int64_t channels = sgm_signal_channels(map->plot->signal);
    const cells bins = bins_in_part(map->plot, x, map->columns);
    const double each = (double)channels / map->rows;
    const cells shown = cells_between(y * each - 0.5, (y + 1) * each - 0.5, channels);
    double peak = NAN;
    for (int64_t i = shown.first; i < shown.end; i++)
        peak = fmax(peak, peak_decibels(map->plot, i, only_column, bins));
    return heat_colour(&map->heat, peak);
}

static outcome draw_map(cairo_t *pen, const power_plot *plot, box area)
{
    power_levels levels;
    TRY(measure_power(plot, map_floor, MAP_DEPTH, &levels));
    channel_map map = {
        .plot = plot,
        .columns = plot->found.segments > 0 ? (int)area.width : 0,
        .rows = (int)area.height, /* not one a channel, which an SVG's viewer would blur */
    };
    make_heat_map(levels.scale, &map.heat);
    draw_names(pen, plot->signal, area);
    TRY(draw_image(pen, area, map.columns, map.rows, map_pixel, &map));
    return draw_heat_bar(pen, area, &map.heat, power_title(plot));
}

static outcome draw_many(cairo_t *pen, const power_plot *plot, const power_levels *levels, box area)
{
    const double height = round(summary_share * area.height);
    if (height >= LEAST_SUMMARY) {
        TRY(draw_summary(pen, plot, levels, (box){area.left, area.top, area.width, height}));
        area.top += height + PANEL_GAP;
        area.height -= height + PANEL_GAP;
    }
    return draw_map(pen, plot, area);
}

outcome draw_spectrum(cairo_t *pen, box page, const void *subject)
{
    const power_plot *plot = subject;
    const bool many = sgm_signal_channels(plot->signal) > FEW_CHANNELS;
    const box area = power_area(page, many);
    power_levels levels;
    TRY(measure_power(plot, 0, LINE_DEPTH, &levels));
    draw_heading(pen, heading_area(page), plot->title, plot->subtitle);
    if (many)
        TRY(draw_many(pen, plot, &levels, area));
    else
        draw_lines(pen, plot, &levels, area);
    draw_ruler(pen, area, RULER_BELOW, plot->frequencies, 2.5 * LABEL_FONT);
    draw_ruler_title(pen, area, RULER_BELOW, frequency_title(plot));
    draw_absence(pen, area, &levels);
    return DONE;
}
