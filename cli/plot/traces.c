#include "plot/traces.h"

#include "plot/forms.h"

#include <math.h>
#include <stdlib.h>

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
    return unit_name(unit, plot->in_counts);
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
    const double band = mark_band_within(plot->marks, page.height - TOP_MARGIN - BOTTOM_MARGIN);
    const double top = TOP_MARGIN + band;
    const double height = page.height - top - BOTTOM_MARGIN;
    const plot_form *form = choose_form(height / channels);
    const double spare = height * form->spare_lanes / (channels + 2 * form->spare_lanes);
    box area = {.top = top + spare, .height = height - 2 * spare};
    const double names = fmin(names_width(pen, plot->signal, area.height), page.width / 6);
    const double scale = fmin(form->scale_width(pen, plot, found, area.height), page.width / 3);
    area.left = ceil(SIDE_MARGIN + names + NAME_GAP);
    area.width = floor(page.width - SIDE_MARGIN - scale - area.left);

    const bool noted = found->apart > 0 && form->apart_note;
    draw_heading(pen, area, plot->title,
                 noted ? phrase_of("%s  ·  %s", plot->subtitle.text, form->apart_note)
                       : plot->subtitle);
    const box frame = {area.left, top, area.width, height};
    draw_time_axis(pen, frame, plot->span);
    draw_mark_tints(pen, frame, plot->span, plot->marks);
    draw_names(pen, plot->signal, area);
    TRY(form->draw(pen, plot, found, area));
    draw_mark_lines(pen, frame, plot->span, plot->marks);
    if (band > 0)
        draw_mark_band(pen, frame, plot->span, plot->marks);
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
