#include "plot/axis.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Lets a value that is round but for a rounding error count as round. */
static const double slack = 1e-9;

static double power_below(double value)
{
    return pow(10, floor(log10(value) + slack));
}

double round_down(double value)
{
    const double power = power_below(value);
    const double leading = value / power + slack;
    return power * (leading >= 5 ? 5 : fmin(2, fmax(1, floor(leading))));
}

double round_up(double value)
{
    const double power = power_below(value);
    const double leading = value / power - slack;
    const double digit = leading > 2 ? 5 : ceil(leading);
    return fmin(DBL_MAX, power * (leading > 5 ? 10 : digit));
}

ticks ticks_within(double low, double high, double step)
{
    enum {
        MOST_TICKS = 1000
    };
    const double first = ceil(low / step - slack);
    const double count = floor(high / step + slack) - first + 1;
    return (ticks){first, step, count >= 0 && count <= MOST_TICKS ? (int)count : 0};
}

double tick_value(ticks marks, int index)
{
    return (marks.first + index) * marks.step;
}

phrase tick_label(ticks marks, int index)
{
    const double value = tick_value(marks, index);
    const double largest = fmax(fabs(tick_value(marks, 0)), tick_value(marks, marks.count - 1));
    const int last_digit = (int)floor(log10(marks.step) + slack);
    const char *sign = value < 0 ? "−" : "";
    if (value == 0)
        return phrase_of("0");
    if (largest < 1e-4 || last_digit > 6 || largest >= 1e15)
        return phrase_of("%s%.*e", sign, (int)floor(log10(fabs(value)) + slack) - last_digit,
                         fabs(value));
    return phrase_of("%s%.*f", sign, last_digit < 0 ? -last_digit : 0, fabs(value));
}

phrase unit_name(const char *unit, bool in_counts)
{
    if (!*unit && in_counts)
        return phrase_of("counts");
    return phrase_of("%s", strcmp(unit, "uV") == 0 ? "µV" : unit);
}

/* Ticks far enough apart for their labels, which grow with the distance from the start. */
static ticks time_ticks(cairo_t *pen, box area, double start, double end, double finest)
{
    enum {
        USUAL_GAP = 80,
        LABEL_PADDING = 30
    };
    const double pixel = (end - start) / area.width;
    const ticks usual = ticks_within(start, end, fmax(finest, round_up(USUAL_GAP * pixel)));
    const double gap = text_width(pen, tick_label(usual, usual.count - 1), LABEL_FONT);
    return ticks_within(start, end, fmax(usual.step, round_up((gap + LABEL_PADDING) * pixel)));
}

void draw_time_axis(cairo_t *pen, box area, time_span span)
{
    const double rate = span.rate > 0 ? span.rate : 1;
    const double start = (double)span.first / rate;
    const double end = start + fmax(1, (double)span.count) / rate;
    const double bottom = area.top + area.height;
    const double right = area.left + area.width;
    const text_style style = {LABEL_FONT, faint_ink, ALIGN_CENTRE, 0};
    const ticks marks = time_ticks(pen, area, start, end, span.rate > 0 ? 0 : 1);
    for (int i = 0; i < marks.count; i++) {
        const double along = (tick_value(marks, i) - start) / (end - start);
        const double x = fmin(area.left + fmax(0, along) * area.width, right - 1);
        draw_vertical(pen, x, area.top, bottom, grid_colour);
        draw_vertical(pen, x, bottom, bottom + 5, rule_colour);
        draw_text(pen, tick_label(marks, i), x, bottom + 15, style);
    }
    draw_horizontal(pen, area.left, right, bottom, rule_colour);
    draw_text(pen, phrase_of(span.rate > 0 ? "Time (s)" : "Sample"), area.left + area.width / 2,
              bottom + 35, (text_style){LABEL_FONT, ink, ALIGN_CENTRE, 0});
}

void draw_heading(cairo_t *pen, box area, phrase title, phrase subtitle)
{
    draw_text(pen, title, area.left, 22, (text_style){TITLE_FONT, ink, ALIGN_LEFT, area.width});
    draw_text(pen, subtitle, area.left, 43,
              (text_style){LABEL_FONT, faint_ink, ALIGN_LEFT, area.width});
}
