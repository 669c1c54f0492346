#include "plot/traces.h"

#include "plot/forms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAME_GAP = 10
};

int64_t usual_height(int64_t channels)
{
    enum {
        MOST_PANELS = 8,
        MOST_TRACES = 128,
        MAP_HEIGHT = 1200
    };
    const double count = (double)channels;
    double height = MAP_HEIGHT;
    if (channels <= MOST_PANELS)
        height = fmin(260 + 110 * count, 900);
    else if (channels <= MOST_TRACES)
        height = count * floor(fmin(56, 900 / count + 4));
    else if (channels <= MAP_HEIGHT) /* whole pixels, so that all rows are equally high */
        height = count * fmin(stack_form.least_lane - 1, floor(MAP_HEIGHT / count));
    return TOP_MARGIN + (int64_t)height + BOTTOM_MARGIN;
}

phrase unit_label(const traces *plot, const char *unit)
{
    if (!*unit && plot->in_counts)
        return phrase_of("counts");
    return phrase_of("%s", strcmp(unit, "uV") == 0 ? "µV" : unit);
}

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

static phrase name_of(const traces *plot, int64_t channel)
{
    return phrase_of("%s", sgm_signal_channel(plot->signal, channel)->name);
}

static double names_width(cairo_t *pen, const traces *plot, double height)
{
    const int64_t channels = sgm_signal_channels(plot->signal);
    double width = 0;
    for (int64_t i = 0; i < channels; i += name_step(channels, height))
        width = fmax(width, text_width(pen, name_of(plot, i), name_font(channels, height)));
    return width;
}

static void draw_names(cairo_t *pen, const traces *plot, box area)
{
    const int64_t channels = sgm_signal_channels(plot->signal);
    const int64_t step = name_step(channels, area.height);
    const text_style style = {name_font(channels, area.height), ink, ALIGN_RIGHT,
                              area.left - NAME_GAP - SIDE_MARGIN + 1};
    for (int64_t i = 0; i < channels; i += step) {
        const box own = lane_area(area, i, channels);
        const double y = own.top + own.height / 2;
        draw_text(pen, name_of(plot, i), area.left - NAME_GAP, y, style);
        if (step > 1)
            draw_horizontal(pen, area.left - NAME_GAP + 3, area.left - 2, y, rule_colour);
    }
}

static const plot_form *choose_form(double lane_height)
{
    if (lane_height >= panels_form.least_lane)
        return &panels_form;
    return lane_height >= stack_form.least_lane ? &stack_form : &map_form;
}

static outcome draw_measured(cairo_t *pen, box page, const traces *plot, const levels *found)
{
    const double channels = (double)sgm_signal_channels(plot->signal);
    const double height = page.height - TOP_MARGIN - BOTTOM_MARGIN;
    const plot_form *form = choose_form(height / channels);
    const double spare = height * form->spare_lanes / (channels + 2 * form->spare_lanes);
    box area = {.top = TOP_MARGIN + spare, .height = height - 2 * spare};
    const double names = fmin(names_width(pen, plot, area.height), page.width / 6);
    const double scale = fmin(form->scale_width(pen, plot, found, area.height), page.width / 3);
    area.left = ceil(SIDE_MARGIN + names + NAME_GAP);
    area.width = floor(page.width - SIDE_MARGIN - scale - area.left);

    const bool noted = found->apart > 0 && form->apart_note;
    draw_heading(pen, area, plot->title,
                 noted ? phrase_of("%s  ·  %s", plot->subtitle.text, form->apart_note)
                       : plot->subtitle);
    draw_time_axis(pen, (box){area.left, TOP_MARGIN, area.width, height}, plot->span);
    draw_names(pen, plot, area);
    TRY(form->draw(pen, plot, found, area));
    if (plot->span.count == 0)
        draw_text(pen, phrase_of("No samples"), area.left + area.width / 2,
                  area.top + area.height / 2, (text_style){TITLE_FONT, faint_ink, ALIGN_CENTRE, 0});
    return DONE;
}

outcome draw_traces(cairo_t *pen, box page, const void *subject)
{
    levels found;
    outcome result = measure_levels(subject, &found);
    if (result == DONE)
        result = draw_measured(pen, page, subject, &found);
    free(found.channels);
    return result;
}
