#include "plot/marks.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ROWS = 3,
    ROW_HEIGHT = 14,
    FOOT_HEIGHT = 7, /* below the labels, for ticks and for the bars of durations */
    BAR_HEIGHT = 3,
    LABEL_GAP = 4,
    WIDEST_LABEL = 220,
    NARROWEST_LABEL = 30,
    RECENT_TEXTS = 16,
    /* With fewer pixels than this for each, marks stay in their band. */
    LEAST_SPACING = 8
};

/* Dark enough for small text, and apart from the blues of traces. */
static const colour palette[] = {
    {0.66, 0.42, 0.00}, {0.05, 0.50, 0.33}, {0.50, 0.27, 0.70},
    {0.00, 0.48, 0.58}, {0.70, 0.22, 0.52}, {0.38, 0.47, 0.08},
};
static const colour gap_ink = {0.80, 0.12, 0.10};
static const double tint_opacity = 0.09;

/* Equal texts get one colour, and the first few that differ get different ones. */
typedef struct colouring {
    const char *texts[COUNT_OF(palette)];
    int count;
} colouring;

static colouring choose_colours(const time_marks *marks)
{
    colouring own = {0};
    for (int64_t i = 0; i < marks->count && own.count < COUNT_OF(palette); i++) {
        bool is_new = marks->list[i].text != NULL;
        for (int j = 0; is_new && j < own.count; j++)
            is_new = strcmp(own.texts[j], marks->list[i].text) != 0;
        if (is_new)
            own.texts[own.count++] = marks->list[i].text;
    }
    return own;
}

static colour colour_of(const colouring *own, time_mark one)
{
    if (!one.text)
        return gap_ink;
    for (int i = 0; i < own->count; i++)
        if (strcmp(own->texts[i], one.text) == 0)
            return palette[i];
    unsigned sum = 0;
    for (const char *c = one.text; *c; c++)
        sum += (unsigned char)*c;
    return palette[sum % COUNT_OF(palette)];
}

/* The pixel of the area that a time falls in, or its nearest. */
static double x_of(box area, time_span span, double time)
{
    const double along = (time * span.rate - (double)span.first) / fmax(1, (double)span.count);
    return area.left + floor(fmin(fmax(along * area.width, 0), area.width - 1));
}

static bool starts_inside(time_span span, time_mark one)
{
    return one.onset * span.rate >= (double)span.first - 0.5;
}

static bool is_crowded(box area, const time_marks *marks)
{
    return (double)marks->count * LEAST_SPACING > area.width;
}

static int rows_of(const time_marks *marks)
{
    return marks->count < MOST_ROWS ? (int)marks->count : MOST_ROWS;
}

double mark_band_height(const time_marks *marks)
{
    return marks->count > 0 ? rows_of(marks) * ROW_HEIGHT + FOOT_HEIGHT : 0;
}

double mark_band_within(const time_marks *marks, double height)
{
    return 2 * mark_band_height(marks) <= height ? mark_band_height(marks) : 0;
}

void draw_mark_tints(cairo_t *pen, box area, time_span span, const time_marks *marks)
{
    const colouring colours = choose_colours(marks);
    for (int64_t i = 0; i < marks->count && !is_crowded(area, marks); i++) {
        const time_mark one = marks->list[i];
        const colour paint = colour_of(&colours, one);
        const double left = x_of(area, span, one.onset);
        cairo_set_source_rgba(pen, paint.red, paint.green, paint.blue, tint_opacity);
        cairo_rectangle(pen, left, area.top, x_of(area, span, mark_end(one)) - left, area.height);
        cairo_fill(pen);
    }
}

void draw_mark_lines(cairo_t *pen, box area, time_span span, const time_marks *marks)
{
    const colouring colours = choose_colours(marks);
    const bool has_few_gaps = (double)marks->gap_count * LEAST_SPACING <= area.width;
    for (int64_t i = 0; i < marks->count; i++) {
        const time_mark one = marks->list[i];
        const bool is_shown = one.text ? !is_crowded(area, marks) : has_few_gaps;
        if (is_shown && starts_inside(span, one))
            fill_box(pen,
                     (box){x_of(area, span, one.onset), area.top, one.text ? 1 : 2, area.height},
                     colour_of(&colours, one));
    }
}

/* Each pixel is painted once for bars and once for ticks, however many marks there are. */
static void draw_foot(cairo_t *pen, box area, time_span span, const time_marks *marks)
{
    const colouring colours = choose_colours(marks);
    box bar = {-1, area.top - BAR_HEIGHT, 0, BAR_HEIGHT};
    double ticked = -1;
    for (int64_t i = 0; i < marks->count; i++) {
        const time_mark one = marks->list[i];
        const double left = x_of(area, span, one.onset);
        const double right = x_of(area, span, mark_end(one));
        if (right > left && (left > bar.left || right > bar.left + bar.width)) {
            bar = (box){left, bar.top, right - left, bar.height};
            fill_box(pen, bar, colour_of(&colours, one));
        }
        if (left > ticked && starts_inside(span, one)) {
            draw_vertical(pen, left, area.top - FOOT_HEIGHT, area.top, colour_of(&colours, one));
            ticked = left;
        }
    }
}

static phrase label_of(time_mark one)
{
    if (one.text)
        return phrase_of("%s", one.text);
    return phrase_of(one.duration < 0 ? "overlap of %s" : "gap of %s",
                     duration_phrase(fabs(one.duration)).text);
}

/* The pixels that labels take so far in each row. */
typedef struct band {
    double taken[MOST_ROWS];
    int rows;
    const char *recent[RECENT_TEXTS]; /* of the last labels, as a ring */
    int count;
} band;

static bool is_recent(const band *labels, const char *text)
{
    for (int i = 0; text && i < RECENT_TEXTS && labels->recent[i]; i++)
        if (strcmp(labels->recent[i], text) == 0)
            return true;
    return false;
}

/* Labels start in the top row and step down, so that no label's line runs through an earlier one.
 * Near the right edge a label stands before its line. */
static void place_label(cairo_t *pen, box area, band *labels, double x, phrase text, colour paint)
{
    const double wanted = fmin(text_width(pen, text, SMALL_FONT), WIDEST_LABEL);
    const double after = area.left + area.width + SIDE_MARGIN - x - LABEL_GAP;
    int row = labels->rows;
    while (row > 0 && labels->taken[row - 1] <= x)
        row--;
    const double before = x - LABEL_GAP - fmax(labels->taken[row], area.left);
    const bool is_before = after < wanted && before > after;
    const double room = fmin(WIDEST_LABEL, is_before ? before : after);
    if (room < fmin(wanted, NARROWEST_LABEL))
        return;
    const double top = area.top - FOOT_HEIGHT - (labels->rows - row) * ROW_HEIGHT;
    draw_vertical(pen, x, top + 1, area.top, paint);
    draw_text(pen, text, is_before ? x - LABEL_GAP : x + LABEL_GAP, top + ROW_HEIGHT / 2.0,
              (text_style){SMALL_FONT, paint, is_before ? ALIGN_RIGHT : ALIGN_LEFT, room});
    labels->taken[row] = x + 2 * LABEL_GAP + (is_before ? 0 : wanted);
}

void draw_mark_band(cairo_t *pen, box area, time_span span, const time_marks *marks)
{
    const colouring colours = choose_colours(marks);
    band labels = {.rows = rows_of(marks)};
    draw_foot(pen, area, span, marks);
    double tried = -1;
    int tries = 0; /* at that pixel */
    for (int64_t i = 0; i < marks->count; i++) {
        const time_mark one = marks->list[i];
        const double x = x_of(area, span, one.onset);
        /* In a crowd, a text that repeats would take the room of the rare ones. */
        if (labels.taken[labels.rows - 1] > x || (x == tried && tries == labels.rows) ||
            (is_crowded(area, marks) && is_recent(&labels, one.text)))
            continue;
        tries = x > tried ? 1 : tries + 1;
        tried = x;
        place_label(pen, area, &labels, x, label_of(one), colour_of(&colours, one));
        if (one.text)
            labels.recent[labels.count++ % RECENT_TEXTS] = one.text;
    }
}
