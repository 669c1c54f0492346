/* A few channels, each in a panel with an axis of true values. */
#include "plot/forms.h"
#include "plot/line.h"

#include <float.h>
#include <math.h>

enum {
    PANEL_GAP = 10,
    LABEL_GAP = 8,
    UNIT_WIDTH = 20
};

/* Channels this close in size get equal scales, so that their traces can be compared by eye. */
static const double comparable = 4;
static const double headroom = 1.06;

static double panel_reach(const levels *found, int64_t channel, int64_t channels)
{
    const level *own = &found->channels[channel];
    double largest = 0;
    for (int64_t i = 0; i < channels; i++)
        if (!found->channels[i].is_apart)
            largest = fmax(largest, half_range(&found->channels[i]));
    return !own->is_apart && largest / comparable < half_range(own) ? largest : half_range(own);
}

static lane make_panel(const traces *plot, const levels *found, box area, int64_t channel)
{
    const int64_t channels = sgm_signal_channels(plot->signal);
    lane panel = {.channel = channel,
                  .area = lane_area(area, channel, channels),
                  .centre = mid_range(&found->channels[channel]),
                  .paint = trace_colours[channel % 2]};
    panel.area.top += PANEL_GAP / 2.0;
    panel.area.height -= PANEL_GAP;
    panel.reach = usable_reach(panel.centre, headroom * panel_reach(found, channel, channels));
    return panel;
}

/* Steps of at least this many pixels, but never so long that fewer than two ticks are left. */
static ticks panel_ticks(const lane *panel)
{
    enum {
        TICK_GAP = 32
    };
    const double wanted = round_up(panel->reach / panel->area.height * 2 * TICK_GAP);
    return ticks_within(fmax(-DBL_MAX, panel->centre - panel->reach),
                        fmin(DBL_MAX, panel->centre + panel->reach),
                        fmin(wanted, round_down(panel->reach)));
}

static double label_width(cairo_t *pen, const traces *plot, const levels *found, double height)
{
    double width = 0;
    for (int64_t channel = 0; channel < sgm_signal_channels(plot->signal); channel++) {
        const lane panel = make_panel(plot, found, (box){.height = height}, channel);
        const ticks marks = panel_ticks(&panel);
        for (int i = 0; i < marks.count; i++)
            width = fmax(width, text_width(pen, tick_label(marks, i), SMALL_FONT));
    }
    return width;
}

static double scale_width(cairo_t *pen, const traces *plot, const levels *found, double height)
{
    return LABEL_GAP + label_width(pen, plot, found, height) + UNIT_WIDTH;
}

static void draw_axis(cairo_t *pen, const lane *panel)
{
    const box area = panel->area;
    const double right = area.left + area.width;
    const ticks marks = panel_ticks(panel);
    for (int i = 0; i < marks.count; i++) {
        const double y = lane_y(panel, tick_value(marks, i));
        draw_horizontal(pen, area.left, right, y, grid_colour);
        draw_horizontal(pen, right, right + 5, y, rule_colour);
        draw_text(pen, tick_label(marks, i), right + LABEL_GAP, y,
                  (text_style){SMALL_FONT, faint_ink, ALIGN_LEFT, 0});
    }
    draw_vertical(pen, right, round(area.top), round(area.top + area.height), rule_colour);
}

static outcome draw(cairo_t *pen, const traces *plot, const levels *found, box area)
{
    const double unit_x = area.left + area.width + scale_width(pen, plot, found, area.height) - 6;
    for (int64_t channel = 0; channel < sgm_signal_channels(plot->signal); channel++) {
        const lane panel = make_panel(plot, found, area, channel);
        draw_axis(pen, &panel);
        draw_upright_text(pen, unit_label(plot, sgm_signal_channel(plot->signal, channel)->unit),
                          unit_x, panel.area.top + panel.area.height / 2,
                          (text_style){LABEL_FONT, ink, ALIGN_CENTRE, panel.area.height});
        draw_line(pen, plot, &panel);
    }
    return DONE;
}

const plot_form panels_form = {.least_lane = 64, .scale_width = scale_width, .draw = draw};
