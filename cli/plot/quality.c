#include "plot/quality.h"

#include "plot/course.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The room around each panel's plot, and around the grid of panels. */
enum {
    LEFT = 66,
    RIGHT = 14,
    ABOVE = 28,
    BELOW = 22,
    CELL_WIDTH = LEFT + PANEL_WIDTH + RIGHT,
    CELL_HEIGHT = ABOVE + PANEL_HEIGHT + BELOW,
    HEAD = 84,
    FOOT = 28,
    MOST_PANELS = 256
};

static int count_panels(const course *own)
{
    return (int)fmin(MOST_PANELS, (double)own->run->judged.count + own->is_timed);
}

/* Two at least, which the legend needs. */
static int count_columns(int panels)
{
    return panels <= 8 ? 2 : panels <= 24 ? 3 : 4;
}

static phrase subtitle_of(const course *own)
{
    const sample *run = own->run;
    const peacoqc_settings *wanted = &run->steps->asked->for_peacoqc;
    const sgm_peacoqc_result *result = run->result;
    phrase text = phrase_of("Kept %" PRId64 " of %s. Removed: ", result->good_count,
                            count_phrase(run->length, "event").text);
    if (wanted->margins)
        text = phrase_of("%s%" PRId64 " at margins, ", text.text, run->margin_count);
    if (wanted->doublets)
        text = phrase_of("%s%s, ", text.text, count_phrase(run->doublet_count, "doublet").text);
    text = phrase_of("%s%" PRId64 " (%.1f%%) by PeacoQC, in bins of %" PRId64 ".%s", text.text,
                     result->event_count - result->good_count, result->percent_removed,
                     result->events_per_bin, wanted->compensate ? " Compensated." : "");
    if (run->judged.count + own->is_timed > MOST_PANELS)
        text = phrase_of("%s Only the first channels are shown.", text.text);
    return text;
}

/* Draws a key of the legend, and returns where the next begins. */
static double draw_key(cairo_t *pen, box mark, colour paint, phrase words)
{
    enum {
        MIDDLE = 68,
        MARK_ROOM = 22,
        GAP = 20
    };
    const double left = mark.left;
    mark.left += (MARK_ROOM - 6 - mark.width) / 2;
    mark.top = MIDDLE - mark.height / 2;
    fill_box(pen, mark, paint);
    draw_text(pen, words, left + MARK_ROOM, MIDDLE, (text_style){LABEL_FONT, ink, ALIGN_LEFT, 0});
    return left + MARK_ROOM + text_width(pen, words, LABEL_FONT) + GAP;
}

static void draw_legend(cairo_t *pen, const sgm_peacoqc_result *result)
{
    static const char *const steps[] = {"isolation tree", "MAD step", "short runs"};
    const double percents[] = {result->percent_it, result->percent_mad,
                               result->percent_consecutive};
    double x = LEFT;
    for (int i = 0; i < COUNT_OF(steps); i++)
        x = draw_key(pen, (box){x, 0, 16, 12}, verdict_colours[SGM_BIN_ISOLATED + i],
                     isnan(percents[i]) ? phrase_of("%s: not run", steps[i])
                                        : phrase_of("%s: %.1f%%", steps[i], percents[i]));
    x = draw_key(pen, (box){x, 0, 4, 4}, peak_colour, phrase_of("a bin's peak"));
    if (!isnan(result->percent_mad))
        draw_key(pen, (box){x, 0, 16, 2}, smooth_colour,
                 phrase_of("smoothed peaks, with their limits dashed"));
}

static const char *axis_name(const course *own)
{
    if (!own->is_timed)
        return "Event";
    return own->run->header->time_step > 0 ? "Time (s)" : "Time (ticks)";
}

static outcome draw_page(cairo_t *pen, box page, const void *subject)
{
    const course *own = subject;
    const char *slash = strrchr(own->run->path, '/');
    draw_heading(pen, (box){LEFT, 0, page.width - LEFT - RIGHT, 0},
                 phrase_of("%s", slash ? slash + 1 : own->run->path), subtitle_of(own));
    draw_legend(pen, own->run->result);
    const int panels = count_panels(own);
    const int columns = count_columns(panels);
    for (int i = 0; i < panels; i++) {
        const int row = i / columns;
        const box area = {LEFT + i % columns * CELL_WIDTH, HEAD + ABOVE + row * CELL_HEIGHT,
                          PANEL_WIDTH, PANEL_HEIGHT};
        if (own->is_timed && i == 0)
            draw_rate_panel(pen, area, own);
        else
            TRY(draw_channel_panel(pen, area, own, i - own->is_timed));
        if (i + columns >= panels)
            draw_text(pen, phrase_of("%s", axis_name(own)), area.left + area.width / 2,
                      area.top + area.height + 32, (text_style){LABEL_FONT, ink, ALIGN_CENTRE, 0});
    }
    return DONE;
}

outcome draw_quality(const sample *own, sgm_output *output)
{
    picture_format format = FORMAT_PNG;
    TRY(picture_format_of(phrase_of("a.%s", own->steps->asked->for_peacoqc.figure).text, &format));
    course whole;
    outcome result = open_course(own, &whole);
    if (result == DONE) {
        const int columns = count_columns(count_panels(&whole));
        const int rows = (count_panels(&whole) + columns - 1) / columns;
        const box page = {0, 0, columns * CELL_WIDTH + RIGHT, HEAD + rows * CELL_HEIGHT + FOOT};
        result = draw_picture(output, format, page, draw_page, &whole);
    }
    close_course(&whole);
    return result;
}
