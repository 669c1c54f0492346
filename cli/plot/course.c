#include "plot/course.h"

#include "shell/quantile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const colour verdict_colours[] = {
    [SGM_BIN_GOOD] = {1, 1, 1},
    [SGM_BIN_ISOLATED] = {0.99, 0.76, 0.74},
    [SGM_BIN_OUTLYING] = {1.0, 0.88, 0.58},
    [SGM_BIN_SHORT_RUN] = {0.85, 0.79, 0.96},
};
static const colour event_colour = {0.42, 0.47, 0.54};
const colour peak_colour = {0.05, 0.07, 0.12};
const colour smooth_colour = {0.0, 0.42, 0.90};

enum {
    MOST_DRAWN = 200000, /* a few for each pixel */
    RANGE_SAMPLE = 5000, /* the values that settle a panel's range */
    USUAL_COUNTS = 256,  /* of events in a pixel, whose shades are worked out once */
    RATE_STEPS = 90
};

/* The share of a channel's values that may lie past each end of its panel. */
static const double hidden_share = 0.01;

static outcome gather(const course *own, const sgm_array *events, int64_t row, double *values)
{
    sgm_array from = sgm_slice(*events, 0, row, 1);
    from.size[1] = own->count;
    from.stride[1] *= own->stride;
    const sgm_array to = sgm_planar(values, SGM_F64, 1, own->count);
    return copy_values(own->run->steps, &from, &to);
}

/* A clock may jitter. One that stands still or starts again cannot be an axis. */
static bool make_rising(double *times, int64_t count)
{
    const double span = times[count - 1] - times[0];
    if (!(span > 0) || isinf(span))
        return false;
    for (int64_t i = 1; i < count; i++) {
        if (!isfinite(times[i]) || times[i] < times[i - 1] - 0.01 * span)
            return false;
        times[i] = fmax(times[i], times[i - 1]);
    }
    /* The labels of a clock that began long before the run would not fit. */
    const double origin = fabs(times[0]) > 1000 * span ? times[0] : 0;
    for (int64_t i = 0; i < count; i++)
        times[i] -= origin;
    return true;
}

static double along(const course *own, double place)
{
    return (place - own->start) / (own->end - own->start);
}

static int cell_at(double share, int cells)
{
    const double cell = share * cells;
    return cell >= cells ? cells - 1 : cell > 0 ? (int)cell : 0;
}

/* How far along the panel the event lies that is `offset` into a bin. */
static double along_bin(const course *own, int64_t bin, int64_t offset)
{
    const int64_t drawn = (bin * own->run->result->hop + offset) / own->stride;
    return along(own, own->places[drawn < own->count ? drawn : own->count - 1]);
}

/* Where bins overlap, the earliest step's verdict shows. */
static void mark_verdicts(course *own)
{
    const sgm_peacoqc_result *result = own->run->result;
    for (int64_t bin = 0; bin < result->bin_count; bin++) {
        const uint8_t verdict = result->verdicts[bin];
        const int last = cell_at(along_bin(own, bin, result->events_per_bin - 1), PANEL_WIDTH);
        for (int x = cell_at(along_bin(own, bin, 0), PANEL_WIDTH); verdict && x <= last; x++)
            if (!own->verdicts[x] || verdict < own->verdicts[x])
                own->verdicts[x] = verdict;
    }
}

outcome open_course(const sample *run, course *own)
{
    const int64_t events = run->result->event_count;
    *own = (course){.run = run, .stride = (events + MOST_DRAWN - 1) / MOST_DRAWN};
    own->count = (events + own->stride - 1) / own->stride;
    own->places = allocate(own->count, sizeof *own->places);
    own->values = allocate(2 * own->count, sizeof *own->values);
    if (!own->places || !own->values)
        return FAILED;
    if (run->times.data) {
        TRY(gather(own, &run->times, 0, own->places));
        for (int64_t i = 0; run->header->time_step > 0 && i < own->count; i++)
            own->places[i] *= run->header->time_step;
        own->is_timed = make_rising(own->places, own->count);
    }
    for (int64_t i = 0; !own->is_timed && i < own->count; i++)
        own->places[i] = (double)(i * own->stride);
    own->start = own->places[0];
    own->end = own->is_timed ? own->places[own->count - 1] : (double)events;
    mark_verdicts(own);
    return DONE;
}

void close_course(course *own)
{
    free(own->places);
    free(own->values);
}

typedef struct panel {
    const course *whole;
    box area;
    double low, high;
} panel;

static double y_of(const panel *own, double value)
{
    const double share = (value - own->low) / (own->high - own->low);
    return own->area.top + own->area.height * (1 - fmin(fmax(share, -1), 2));
}

static void draw_axes(cairo_t *pen, const panel *own)
{
    const box area = own->area;
    const double right = area.left + area.width;
    const double bottom = area.top + area.height;
    const course *whole = own->whole;
    const double step = round_up((whole->end - whole->start) / 7);
    const ticks across = ticks_within(whole->start, whole->end, step);
    for (int i = 0; i < across.count; i++) {
        const double x = area.left + along(whole, tick_value(across, i)) * (area.width - 1);
        draw_vertical(pen, x, bottom, bottom + 4, rule_colour);
        draw_text(pen, tick_label(across, i), x, bottom + 12,
                  (text_style){SMALL_FONT, faint_ink, ALIGN_CENTRE, 0});
    }
    const ticks up = ticks_within(own->low, own->high, round_up((own->high - own->low) / 6));
    for (int i = 0; i < up.count; i++) {
        const double y = y_of(own, tick_value(up, i));
        draw_horizontal(pen, area.left - 4, area.left, y, rule_colour);
        draw_text(pen, tick_label(up, i), area.left - 7, y,
                  (text_style){SMALL_FONT, faint_ink, ALIGN_RIGHT, 0});
    }
    draw_horizontal(pen, area.left - 1, right, bottom, rule_colour);
    draw_vertical(pen, area.left - 1, area.top, bottom, rule_colour);
}

static void draw_caption(cairo_t *pen, box area, phrase title, phrase remark)
{
    const double y = area.top - 11;
    const double room = area.width - text_width(pen, remark, SMALL_FONT) - 12;
    draw_text(pen, title, area.left, y, (text_style){LABEL_FONT, ink, ALIGN_LEFT, room});
    draw_text(pen, remark, area.left + area.width, y,
              (text_style){SMALL_FONT, faint_ink, ALIGN_RIGHT, 0});
}

void draw_rate_panel(cairo_t *pen, box area, const course *own)
{
    double rates[RATE_STEPS] = {0};
    panel plot = {own, area, 0, 0};
    const double each = (double)own->stride * RATE_STEPS / (own->end - own->start);
    for (int64_t i = 0; i < own->count; i++) {
        double *rate = &rates[cell_at(along(own, own->places[i]), RATE_STEPS)];
        *rate += each;
        plot.high = fmax(plot.high, 1.15 * *rate);
    }
    for (int x = 0; x < PANEL_WIDTH; x++)
        if (own->verdicts[x])
            draw_vertical(pen, area.left + x, area.top, area.top + area.height,
                          verdict_colours[own->verdicts[x]]);
    for (int i = 0; i < RATE_STEPS; i++) {
        cairo_line_to(pen, area.left + area.width * i / RATE_STEPS, y_of(&plot, rates[i]));
        cairo_rel_line_to(pen, area.width / RATE_STEPS, 0);
    }
    set_colour(pen, peak_colour);
    cairo_set_line_width(pen, 1.2);
    cairo_stroke(pen);
    draw_axes(pen, &plot);
    const bool in_seconds = own->run->header->time_step > 0;
    draw_caption(pen, area, phrase_of("Events a %s", in_seconds ? "second" : "tick"), (phrase){""});
}

/* Most of the values, and all the peaks. */
static void choose_range(panel *own, int64_t index)
{
    const course *whole = own->whole;
    const sgm_peacoqc_result *result = whole->run->result;
    double *some = whole->values + whole->count;
    int64_t count = 0;
    for (int64_t i = 0; i < whole->count; i += whole->count / RANGE_SAMPLE + 1)
        if (isfinite(whole->values[i]))
            some[count++] = whole->values[i];
    double low = quantile(some, count, hidden_share);
    double high = quantile(some, count, 1 - hidden_share);
    for (int64_t c = 0; c < result->column_count; c++) {
        for (int64_t bin = 0; result->columns[c].channel == index && bin < result->bin_count;
             bin++) {
            low = fmin(low, result->columns[c].peaks[bin]);
            high = fmax(high, result->columns[c].peaks[bin]);
        }
    }
    const double pad = high > low ? 0.06 * (high - low) : fmax(1, 0.1 * fabs(low));
    own->low = low - pad;
    own->high = high + pad;
}

typedef struct cloud {
    const course *whole;
    int counts[PANEL_HEIGHT][PANEL_WIDTH];
    int most;
    double shades[USUAL_COUNTS];
} cloud;

static double shade_of(const cloud *own, int count)
{
    return 0.85 * log1p(count) / log1p(own->most);
}

static colour cloud_pixel(const void *subject, int x, int y)
{
    const cloud *own = subject;
    const colour ground = verdict_colours[own->whole->verdicts[x]];
    const int count = own->counts[y][x];
    const double shade = count < USUAL_COUNTS ? own->shades[count] : shade_of(own, count);
    /* As ink on tinted paper, so that the tint shows where the events are dense too. */
    return (colour){ground.red * (1 - shade * (1 - event_colour.red)),
                    ground.green * (1 - shade * (1 - event_colour.green)),
                    ground.blue * (1 - shade * (1 - event_colour.blue))};
}

static outcome draw_cloud(cairo_t *pen, const panel *own)
{
    const course *whole = own->whole;
    cloud *dots = allocate(1, sizeof *dots);
    if (!dots)
        return FAILED;
    dots->whole = whole;
    dots->most = 1;
    for (int64_t i = 0; i < whole->count; i++) {
        const double down = (own->high - whole->values[i]) / (own->high - own->low);
        if (!(down >= 0 && down < 1))
            continue;
        const int x = cell_at(along(whole, whole->places[i]), PANEL_WIDTH);
        const int count = ++dots->counts[cell_at(down, PANEL_HEIGHT)][x];
        dots->most = count > dots->most ? count : dots->most;
    }
    for (int count = 0; count < USUAL_COUNTS; count++)
        dots->shades[count] = shade_of(dots, count);
    const outcome result = draw_image(pen, own->area, PANEL_WIDTH, PANEL_HEIGHT, cloud_pixel, dots);
    free(dots);
    return result;
}

static double x_of_bin(const panel *own, int64_t bin)
{
    const sgm_peacoqc_result *result = own->whole->run->result;
    const int64_t left = result->event_count - bin * result->hop;
    const int64_t size = left < result->events_per_bin ? left : result->events_per_bin;
    return own->area.left + own->area.width * along_bin(own->whole, bin, size / 2);
}

static void draw_limits(cairo_t *pen, const panel *own, const sgm_peacoqc_column *column)
{
    static const double dashes[] = {4, 3};
    for (int side = 0; side < 2 && !isnan(column->low); side++) {
        cairo_move_to(pen, own->area.left,
                      floor(y_of(own, side ? column->high : column->low)) + 0.5);
        cairo_rel_line_to(pen, own->area.width, 0);
    }
    set_colour(pen, smooth_colour);
    cairo_set_line_width(pen, 1);
    cairo_set_dash(pen, dashes, COUNT_OF(dashes), 0);
    cairo_stroke(pen);
    cairo_set_dash(pen, NULL, 0, 0);
}

static void draw_column(cairo_t *pen, const panel *own, const sgm_peacoqc_column *column)
{
    const int64_t bins = own->whole->run->result->bin_count;
    draw_limits(pen, own, column);
    set_colour(pen, peak_colour);
    for (int64_t bin = 0; bin < bins; bin++) {
        if (!column->found[bin])
            continue;
        cairo_arc(pen, x_of_bin(own, bin), y_of(own, column->peaks[bin]), bins > 150 ? 1.1 : 1.8, 0,
                  2 * M_PI);
        cairo_fill(pen);
    }
    for (int64_t bin = 0; bin < bins; bin++) {
        if (isnan(column->smoothed[bin]))
            cairo_new_sub_path(pen);
        else
            cairo_line_to(pen, x_of_bin(own, bin), y_of(own, column->smoothed[bin]));
    }
    set_colour(pen, smooth_colour);
    cairo_set_line_width(pen, 1.5);
    cairo_stroke(pen);
}

static phrase title_of(const sample *run, int64_t index)
{
    const int64_t position = run->judged.positions[index];
    const sgm_fcs_channel *channel = &run->header->channels[position];
    phrase title = phrase_of("%s", channel->name);
    if (*channel->stain && strcmp(channel->stain, channel->name) != 0)
        title = phrase_of("%s: %s", title.text, channel->stain);
    if (is_listed(run->transformed, position))
        title = phrase_of("%s (%s)", title.text, run->steps->asked->for_peacoqc.transform);
    return title;
}

static phrase with_item(phrase list, const char *item)
{
    return phrase_of("%s%s%s", list.text, *list.text ? " · " : "", item);
}

/* What this channel had to do with the result. */
static phrase remark_on(const sgm_peacoqc_result *result, int64_t index)
{
    phrase remark = {""};
    bool splits = false;
    for (int64_t i = 0; i < result->node_count; i++)
        splits |=
            result->nodes[i].left >= 0 && result->columns[result->nodes[i].column].channel == index;
    if (splits)
        remark = with_item(remark, "splits the tree");
    double percent = -1;
    for (int64_t i = 0; i < result->column_count; i++)
        if (result->columns[i].channel == index)
            percent = fmax(fmax(percent, 0), result->columns[i].percent_mad);
    if (percent != 0)
        remark = with_item(remark, percent < 0 ? "skipped" : phrase_of("MAD %.1f%%", percent).text);
    const sgm_trend trend = result->channels[index].trend;
    if (trend != SGM_TREND_NONE)
        remark = with_item(remark, trend == SGM_TREND_INCREASING ? "increasing" : "decreasing");
    return remark;
}

outcome draw_channel_panel(cairo_t *pen, box area, const course *own, int64_t index)
{
    const sgm_peacoqc_result *result = own->run->result;
    panel plot = {own, area, 0, 0};
    TRY(gather(own, &own->run->events, index, own->values));
    choose_range(&plot, index);
    TRY(draw_cloud(pen, &plot));
    cairo_save(pen);
    cairo_rectangle(pen, area.left, area.top, area.width, area.height);
    cairo_clip(pen);
    for (int64_t i = 0; i < result->column_count; i++)
        if (result->columns[i].channel == index)
            draw_column(pen, &plot, &result->columns[i]);
    cairo_restore(pen);
    draw_axes(pen, &plot);
    draw_caption(pen, area, title_of(own->run, index), remark_on(result, index));
    return DONE;
}
