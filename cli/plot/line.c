#include "plot/line.h"

#include <math.h>

const colour trace_colours[2] = {{0.09, 0.29, 0.55}, {0.10, 0.52, 0.60}};
const colour apart_colour = {0.82, 0.45, 0.08};
static const colour infinity_colour = {0.85, 0.13, 0.15};

/* Samples this many pixels apart get a dot each. */
enum {
    DOT_SPACING = 8
};

/* The time that Cairo takes to fill a path grows faster than the path. */
enum {
    COLUMNS_A_FILL = 32
};

/* A lane, cut into the parts that are drawn: samples, or columns of one pixel. */
typedef struct strip {
    const traces *plot;
    const lane *place;
    int64_t parts;
    double step; /* pixels a part */
    double thickness;
    bool shows_samples;
} strip;

double lane_y(const lane *place, double value)
{
    const double half = place->area.height / 2;
    const double limit = half + (isinf(value) ? 0 : place->overhang);
    const double rise = half * relative(value, place->centre, place->reach);
    return place->area.top + half - fmax(-limit, fmin(limit, rise));
}

static extent extent_at(const strip *line, int64_t index)
{
    return part_extent(line->plot, line->place->channel, index, line->parts);
}

static double x_at(const strip *line, int64_t index)
{
    return line->place->area.left + ((double)index + (line->shows_samples ? 0 : 0.5)) * line->step;
}

static void draw_dot(cairo_t *pen, double x, double y, double radius)
{
    cairo_arc(pen, x, y, radius, 0, 2 * M_PI);
    cairo_fill(pen);
}

static void draw_samples(cairo_t *pen, const strip *line, int64_t begin, int64_t end)
{
    for (int64_t i = begin; i < end; i++)
        cairo_line_to(pen, x_at(line, i), lane_y(line->place, extent_at(line, i).low));
    cairo_set_line_width(pen, line->thickness);
    cairo_set_line_join(pen, CAIRO_LINE_JOIN_BEVEL);
    cairo_stroke(pen);
    const bool roomy = line->step >= DOT_SPACING && line->place->area.height >= 2 * DOT_SPACING;
    for (int64_t i = begin; (roomy || end - begin == 1) && i < end; i++)
        draw_dot(pen, x_at(line, i), lane_y(line->place, extent_at(line, i).low),
                 line->thickness * (roomy ? 2 : 1));
}

/* The pixels that a column covers, from top to bottom. */
static extent cover(const strip *line, int64_t index)
{
    const extent values = extent_at(line, index);
    return (extent){lane_y(line->place, values.high), lane_y(line->place, values.low)};
}

/* Each column reaches halfway to a neighbour that it does not touch, so that slopes have no holes.
 */
static void draw_columns(cairo_t *pen, const strip *line, int64_t begin, int64_t end)
{
    extent before = cover(line, begin);
    extent own = before;
    for (int64_t i = begin; i < end; i++) {
        const extent after = i + 1 < end ? cover(line, i + 1) : own;
        const double top = fmin(own.low, (own.low + fmin(before.high, after.high)) / 2);
        const double bottom = fmax(own.high, (own.high + fmax(before.low, after.low)) / 2);
        cairo_rectangle(pen, x_at(line, i) - line->step / 2, top - line->thickness / 2, line->step,
                        bottom - top + line->thickness);
        if (i % COLUMNS_A_FILL == 0)
            cairo_fill(pen);
        before = own;
        own = after;
    }
    cairo_fill(pen);
}

static void shade_gap(cairo_t *pen, const strip *line, int64_t begin, int64_t end)
{
    box gap = line->place->area;
    const double right =
        end == line->parts ? gap.left + gap.width : x_at(line, end) - line->step / 2;
    gap.left = fmax(gap.left, x_at(line, begin) - line->step / 2);
    gap.width = right - gap.left;
    fill_box(pen, gap, gap_colour);
    if (gap.width > 4 * SMALL_FONT && gap.height > SMALL_FONT)
        draw_text(pen, phrase_of("NaN"), gap.left + gap.width / 2, gap.top + gap.height / 2,
                  (text_style){SMALL_FONT, faint_ink, ALIGN_CENTRE, 0});
}

/* An arrowhead at the lane's edge. */
static void mark_infinity(cairo_t *pen, const strip *line, int64_t index, double value)
{
    if (!isinf(value))
        return;
    const double size = fmin(4, line->place->area.height / 2);
    cairo_move_to(pen, x_at(line, index), lane_y(line->place, value));
    cairo_rel_line_to(pen, size, copysign(1.5 * size, value));
    cairo_rel_line_to(pen, -2 * size, 0);
    set_colour(pen, infinity_colour);
    cairo_fill(pen);
}

static void draw_run(cairo_t *pen, const strip *line, int64_t begin, int64_t end)
{
    set_colour(pen, line->place->paint);
    (line->shows_samples ? draw_samples : draw_columns)(pen, line, begin, end);
    for (int64_t i = begin; i < end; i++) {
        mark_infinity(pen, line, i, extent_at(line, i).low);
        mark_infinity(pen, line, i, extent_at(line, i).high);
    }
}

void draw_line(cairo_t *pen, const traces *plot, const lane *place)
{
    const int64_t columns = plot->envelope.size[1];
    const int64_t parts = (int64_t)fmin((double)columns, place->area.width);
    const strip line = {.plot = plot,
                        .place = place,
                        .parts = parts,
                        .step = place->area.width / fmax(1, (double)parts),
                        .thickness = fmin(1.25, 0.55 + place->area.height / 80),
                        .shows_samples = parts == plot->span.count};
    for (int64_t begin = 0, end = 0; begin < parts; begin = end) {
        const bool is_gap = isnan(extent_at(&line, begin).low);
        while (end < parts && (bool)isnan(extent_at(&line, end).low) == is_gap)
            end++;
        (is_gap ? shade_gap : draw_run)(pen, &line, begin, end);
    }
}
