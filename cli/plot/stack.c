/* Many channels, each about its own median, with one scale bar for all that are alike. */
#include "plot/forms.h"
#include "plot/line.h"

#include <float.h>
#include <math.h>

enum {
    BAR_GAP = 10,
    LABEL_GAP = 8,
    SHORTEST_BAR = 24
};

/* Peaks may run this many lanes into their neighbours, as spikes do on a probe's display. */
static const double overhang = 2;

/* Noise leaves air between the lanes, and peaks reach at most a lane further, unless that would
 * flatten all else for one artefact. */
static double shared_reach(const levels *found)
{
    return usable_reach(0, fmax(1.25 * found->usual, fmin(found->peak / 3, 5 * found->usual)));
}

static lane make_lane(const levels *found, box area, int64_t channel, int64_t channels)
{
    const level *own = &found->channels[channel];
    lane place = {.channel = channel, .area = lane_area(area, channel, channels)};
    if (own->is_apart) {
        place.centre = mid_range(own);
        place.reach = usable_reach(place.centre, 1.2 * half_range(own));
        place.paint = apart_colour;
    } else {
        place.centre = own->centre;
        place.reach = shared_reach(found);
        place.overhang = overhang * place.area.height;
        place.paint = trace_colours[channel % 2];
    }
    return place;
}

static double bar_value(const levels *found, double lane_height)
{
    const double lanes = fmax(1, 2.5 * SHORTEST_BAR / lane_height);
    return round_down(fmin(DBL_MAX, 2 * shared_reach(found) * lanes));
}

static phrase bar_label(const traces *plot, const levels *found, double lane_height)
{
    return phrase_of("%g %s", bar_value(found, lane_height), unit_label(plot, found->unit).text);
}

static phrase range_label(const traces *plot, const levels *found, int64_t channel)
{
    const level *own = &found->channels[channel];
    /* An offset takes digits before the two ends differ. */
    const int digits = (int)fmin(17, 5 + log10(1 + fabs(mid_range(own)) / half_range(own)));
    return phrase_of("%.*g to %.*g %s", digits, own->range.low, digits, own->range.high,
                     unit_label(plot, sgm_signal_channel(plot->signal, channel)->unit).text);
}

static double scale_width(cairo_t *pen, const traces *plot, const levels *found, double height)
{
    const int64_t channels = sgm_signal_channels(plot->signal);
    double ranges = 0;
    for (int64_t i = 0; i < channels; i++)
        if (found->channels[i].is_apart)
            ranges = fmax(ranges, text_width(pen, range_label(plot, found, i), SMALL_FONT));
    const phrase label = bar_label(plot, found, height / (double)channels);
    return BAR_GAP + fmax(ranges, LABEL_GAP + text_width(pen, label, LABEL_FONT));
}

/* The bar goes beside the first lanes that have no label of their own there. */
static box place_bar(const levels *found, box area, int64_t channels)
{
    const double lane_height = area.height / (double)channels;
    const double length = bar_value(found, lane_height) / shared_reach(found) * lane_height / 2;
    box bar = {area.left + area.width + BAR_GAP, area.top, 2, length};
    for (int64_t i = 0; i < channels; i++) {
        const box own = lane_area(area, i, channels);
        if (own.top > bar.top + length + SMALL_FONT)
            break;
        if (found->channels[i].is_apart)
            bar.top = own.top + own.height + SMALL_FONT;
    }
    bar.top = round(fmin(bar.top, area.top + area.height - length));
    return bar;
}

static void draw_scales(cairo_t *pen, const traces *plot, const levels *found, box area)
{
    const int64_t channels = sgm_signal_channels(plot->signal);
    const box bar = place_bar(found, area, channels);
    fill_box(pen, bar, ink);
    draw_text(pen, bar_label(plot, found, area.height / (double)channels), bar.left + LABEL_GAP,
              bar.top + bar.height / 2, (text_style){LABEL_FONT, ink, ALIGN_LEFT, 0});
    double free_from = 0;
    for (int64_t i = 0; i < channels; i++) {
        const box own = lane_area(area, i, channels);
        const double y = own.top + own.height / 2;
        if (!found->channels[i].is_apart || y < free_from)
            continue;
        draw_text(pen, range_label(plot, found, i), bar.left, y,
                  (text_style){SMALL_FONT, apart_colour, ALIGN_LEFT, 0});
        free_from = y + SMALL_FONT;
    }
}

static outcome draw(cairo_t *pen, const traces *plot, const levels *found, box area)
{
    const int64_t channels = sgm_signal_channels(plot->signal);
    const double spare = stack_form.spare_lanes * area.height / (double)channels;
    draw_scales(pen, plot, found, area);
    cairo_save(pen);
    cairo_rectangle(pen, 0, area.top - spare, area.left + area.width + 1, area.height + 2 * spare);
    cairo_clip(pen);
    for (int64_t channel = 0; channel < channels; channel++) {
        const lane place = make_lane(found, area, channel, channels);
        draw_line(pen, plot, &place);
    }
    cairo_restore(pen);
    return DONE;
}

const plot_form stack_form = {.least_lane = 6,
                              .spare_lanes = 1,
                              .scale_width = scale_width,
                              .draw = draw,
                              .apart_note = "orange traces have their own scales"};
