#include "plot/ruler.h"

#include <math.h>

enum {
    TICK_LENGTH = 5,
    LABEL_GAP = 8,
    /* The usual pixels between ticks: labels are wider than they are high. */
    GAP_ACROSS = 70,
    GAP_UPWARDS = 32,
    MOST_MARKS = 512
};

typedef struct mark {
    double value;
    char label[32]; /* empty for a minor one */
} mark;

typedef struct marks {
    int count;
    mark list[MOST_MARKS];
} marks;

double along_ruler(ruler scale, double value)
{
    return scale.is_log ? log(value / scale.low) / log(scale.high / scale.low)
                        : (value - scale.low) / (scale.high - scale.low);
}

double ruler_value(ruler scale, double along)
{
    return scale.is_log ? scale.low * pow(scale.high / scale.low, along)
                        : scale.low + along * (scale.high - scale.low);
}

static void add_mark(marks *found, double value, phrase label)
{
    if (found->count == MOST_MARKS)
        return;
    mark *next = &found->list[found->count++];
    next->value = value;
    snprintf(next->label, sizeof next->label, "%.31s", label.text);
}

/* Never so far apart that fewer than two are left, unless they would then be too close to read. */
static void mark_evenly(ruler scale, double length, double gap, marks *found)
{
    const double low = scale.low / scale.unit;
    const double high = scale.high / scale.unit;
    ticks even = ticks_within(low, high, round_up((high - low) * gap / length));
    for (int tries = 0; tries < 3 && even.count < 2; tries++)
        even = ticks_within(low, high, round_down(0.9 * even.step));
    for (int i = 0; i < even.count; i++)
        add_mark(found, tick_value(even, i) * scale.unit, tick_label(even, i));
}

static phrase decade_label(double value)
{
    if (value >= 1e9)
        return phrase_of("%gG", value / 1e9);
    if (value >= 1e6)
        return phrase_of("%gM", value / 1e6);
    return value >= 1e3 ? phrase_of("%gk", value / 1e3) : phrase_of("%g", value);
}

static void mark_decades(ruler scale, double length, double gap, marks *found)
{
    const double decade = length / log10(scale.high / scale.low);
    for (int power = (int)floor(log10(scale.low)); power <= log10(scale.high); power++) {
        for (int digit = 1; digit <= (decade >= 2 * GAP_UPWARDS ? 9 : 1); digit++) {
            const double value = digit * pow(10, power);
            const bool labelled = digit == 1 || ((digit == 2 || digit == 5) && decade >= 2 * gap);
            if (value >= scale.low && value <= scale.high)
                add_mark(found, value, labelled ? decade_label(value) : (phrase){""});
        }
    }
}

static void find_marks(box area, ruler_side side, ruler scale, marks *found)
{
    const bool has_decades = scale.is_log && scale.high >= 10 * scale.low;
    found->count = 0;
    (has_decades ? mark_decades
                 : mark_evenly)(scale, side == RULER_BELOW ? area.width : area.height,
                                side == RULER_BELOW ? GAP_ACROSS : GAP_UPWARDS, found);
}

/* The pixels between the ruler's low end and the value's tick. */
static double distance_of(box area, ruler_side side, ruler scale, double value)
{
    const double length = side == RULER_BELOW ? area.width : area.height;
    return floor(fmax(0, fmin(length - 1, along_ruler(scale, value) * length)));
}

static void draw_tick(cairo_t *pen, box area, ruler_side side, double distance, double length,
                      phrase label)
{
    const double bottom = area.top + area.height;
    const double y = bottom - 1 - distance;
    text_style style = {LABEL_FONT, faint_ink, ALIGN_CENTRE, 0};
    if (side == RULER_BELOW) {
        draw_vertical(pen, area.left + distance, bottom, bottom + length, rule_colour);
        draw_text(pen, label, area.left + distance, bottom + 15, style);
    } else if (side == RULER_LEFT) {
        style.align = ALIGN_RIGHT;
        draw_horizontal(pen, area.left - length, area.left, y, rule_colour);
        draw_text(pen, label, area.left - LABEL_GAP, y, style);
    } else {
        const double right = area.left + area.width;
        style.align = ALIGN_LEFT;
        draw_horizontal(pen, right, right + length, y, rule_colour);
        draw_text(pen, label, right + LABEL_GAP, y, style);
    }
}

void draw_ruler(cairo_t *pen, box area, ruler_side side, ruler scale, double overhang)
{
    marks found;
    find_marks(area, side, scale, &found);
    const double last = (side == RULER_BELOW ? area.width : area.height) + overhang;
    double free_from = -INFINITY;
    for (int i = 0; i < found.count; i++) {
        const phrase label = phrase_of("%s", found.list[i].label);
        const double distance = distance_of(area, side, scale, found.list[i].value);
        const double half =
            (side == RULER_BELOW ? text_width(pen, label, LABEL_FONT) : LABEL_FONT) / 2;
        const bool shown = *label.text && distance - half >= free_from && distance + half <= last;
        draw_tick(pen, area, side, distance, shown ? TICK_LENGTH : TICK_LENGTH - 2,
                  shown ? label : (phrase){""});
        if (shown)
            free_from = distance + half + (side == RULER_BELOW ? LABEL_GAP : 2);
    }
}

void draw_grid(cairo_t *pen, box area, ruler_side side, ruler scale)
{
    marks found;
    find_marks(area, side, scale, &found);
    const double bottom = area.top + area.height;
    for (int i = 0; i < found.count; i++) {
        const double distance = distance_of(area, side, scale, found.list[i].value);
        if (side == RULER_BELOW)
            draw_vertical(pen, area.left + distance, area.top, bottom, grid_colour);
        else
            draw_horizontal(pen, area.left, area.left + area.width, bottom - 1 - distance,
                            grid_colour);
    }
}

void draw_ruler_title(cairo_t *pen, box area, ruler_side side, phrase title)
{
    if (side == RULER_BELOW)
        draw_text(pen, title, area.left + area.width / 2, area.top + area.height + 35,
                  (text_style){LABEL_FONT, ink, ALIGN_CENTRE, area.width});
    else
        draw_upright_text(pen, title, SIDE_MARGIN + LABEL_FONT / 2.0, area.top + area.height / 2,
                          (text_style){LABEL_FONT, ink, ALIGN_CENTRE, area.height});
}
