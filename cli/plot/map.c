/* Too many channels for traces: each pixel shows by its colour the value that lies furthest from
 * its channel's median, so that no spike is lost. */
#include "plot/forms.h"

#include <math.h>

enum {
    BAR_GAP = 12,
    BAR_WIDTH = 12,
    BAR_HEIGHT = 240,
    LABEL_GAP = 6,
    UNIT_WIDTH = 20
};

/* From the lowest value through the median to the highest. It stays pale over the noise. */
static const colour palette[] = {
    {0.03, 0.15, 0.40}, {0.16, 0.45, 0.74}, {0.80, 0.88, 0.94}, {1.00, 1.00, 1.00},
    {0.98, 0.87, 0.78}, {0.86, 0.38, 0.20}, {0.45, 0.03, 0.08},
};

/* Noise then takes the palette's pale third. */
static double full_scale(double centre, double usual)
{
    return usable_reach(centre, 3 * usual);
}

static colour colour_of(double value)
{
    if (isnan(value))
        return rule_colour;
    const double along = (fmax(-1, fmin(1, value)) + 1) / 2 * (COUNT_OF(palette) - 1);
    const int below = (int)fmin(along, COUNT_OF(palette) - 2);
    const double share = along - below;
    const colour a = palette[below];
    const colour b = palette[below + 1];
    return (colour){a.red + share * (b.red - a.red), a.green + share * (b.green - a.green),
                    a.blue + share * (b.blue - a.blue)};
}

static double furthest(double a, double b)
{
    return isnan(a) || fabs(b) > fabs(a) ? b : a;
}

typedef struct map {
    const traces *plot;
    const levels *found;
    int columns, rows;
} map;

static colour pixel_colour(const void *subject, int x, int y)
{
    const traces *plot = ((const map *)subject)->plot;
    const levels *found = ((const map *)subject)->found;
    const int columns = ((const map *)subject)->columns;
    const int rows = ((const map *)subject)->rows;
    const int64_t channels = sgm_signal_channels(plot->signal);
    double value = NAN;
    for (int64_t channel = y * channels / rows; channel < (y + 1) * channels / rows; channel++) {
        const level *own = &found->channels[channel];
        const double reach =
            own->is_apart ? full_scale(own->centre, own->usual) : full_scale(0, found->usual);
        const extent part = part_extent(plot, channel, x, columns);
        value = furthest(value, relative(part.low, own->centre, reach));
        value = furthest(value, relative(part.high, own->centre, reach));
    }
    return colour_of(value);
}

static outcome draw_pixels(cairo_t *pen, const traces *plot, const levels *found, box area)
{
    const map own = {plot, found, (int)fmin(area.width, (double)plot->envelope.size[1]),
                     (int)fmin(area.height, (double)sgm_signal_channels(plot->signal))};
    return draw_image(pen, area, own.columns, own.rows, pixel_colour, &own);
}

static ticks bar_ticks(const levels *found)
{
    const double reach = full_scale(0, found->usual);
    return ticks_within(-reach, reach, round_up(reach / 3));
}

static double scale_width(cairo_t *pen, const traces *plot, const levels *found, double height)
{
    (void)plot;
    (void)height;
    return BAR_GAP + BAR_WIDTH + LABEL_GAP +
           text_width(pen, tick_label(bar_ticks(found), 0), SMALL_FONT) + UNIT_WIDTH;
}

static void draw_bar(cairo_t *pen, const levels *found, box bar)
{
    for (int y = 0; y < (int)bar.height; y++)
        fill_box(pen, (box){bar.left, bar.top + y, bar.width, bar.height - y},
                 colour_of(1 - 2 * (y + 0.5) / bar.height));
    const ticks marks = bar_ticks(found);
    const double right = bar.left + bar.width;
    for (int i = 0; i < marks.count; i++) {
        const double value = tick_value(marks, i) / full_scale(0, found->usual);
        const double y = bar.top + bar.height * (1 - value) / 2;
        draw_horizontal(pen, right, right + 3, y, rule_colour);
        draw_text(pen, tick_label(marks, i), right + LABEL_GAP, y,
                  (text_style){SMALL_FONT, faint_ink, ALIGN_LEFT, 0});
    }
}

static outcome draw(cairo_t *pen, const traces *plot, const levels *found, box area)
{
    const double right = area.left + area.width;
    const box bar = {right + BAR_GAP, area.top, BAR_WIDTH, fmin(BAR_HEIGHT, area.height)};
    const phrase unit = unit_label(plot, found->unit);
    draw_bar(pen, found, bar);
    draw_upright_text(pen, phrase_of("%s from the median", *unit.text ? unit.text : "Distance"),
                      right + scale_width(pen, plot, found, area.height) - 6,
                      bar.top + bar.height / 2,
                      (text_style){LABEL_FONT, ink, ALIGN_CENTRE, bar.height});
    return draw_pixels(pen, plot, found, area);
}

const plot_form map_form = {.least_lane = 0,
                            .scale_width = scale_width,
                            .draw = draw,
                            .apart_note = "channels unlike the rest have their own scales"};
