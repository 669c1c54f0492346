#include "plot/names.h"

#include <math.h>

box lane_area(box area, int64_t channel, int64_t channels)
{
    const double height = area.height / (double)channels;
    return (box){area.left, area.top + height * (double)channel, area.width, height};
}

/* Where names would collide, every 2nd, 5th, 10th or so is shown. */
static int64_t name_step(int64_t channels, double height)
{
    const double lane = height / (double)channels;
    return lane >= SMALL_FONT + 1 ? 1 : (int64_t)round(round_up(2 * LABEL_FONT / lane));
}

static double name_font(int64_t channels, double height)
{
    const double room = height / (double)channels * (double)name_step(channels, height);
    return room >= LABEL_FONT + 4 ? LABEL_FONT : SMALL_FONT;
}

static phrase name_of(const sgm_signal *signal, int64_t channel)
{
    return phrase_of("%s", sgm_signal_channel(signal, channel)->name);
}

double names_width(cairo_t *pen, const sgm_signal *signal, double height)
{
    const int64_t channels = sgm_signal_channels(signal);
    double width = 0;
    for (int64_t i = 0; i < channels; i += name_step(channels, height))
        width = fmax(width, text_width(pen, name_of(signal, i), name_font(channels, height)));
    return width;
}

void draw_names(cairo_t *pen, const sgm_signal *signal, box area)
{
    const int64_t channels = sgm_signal_channels(signal);
    const int64_t step = name_step(channels, area.height);
    const text_style style = {name_font(channels, area.height), ink, ALIGN_RIGHT,
                              area.left - NAME_GAP - SIDE_MARGIN + 1};
    for (int64_t i = 0; i < channels; i += step) {
        const box own = lane_area(area, i, channels);
        const double y = own.top + own.height / 2;
        draw_text(pen, name_of(signal, i), area.left - NAME_GAP, y, style);
        if (step > 1)
            draw_horizontal(pen, area.left - NAME_GAP + 3, area.left - 2, y, rule_colour);
    }
}
