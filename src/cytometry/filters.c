/* Removing the events at a channel's margins, and doublets. */
#include "base/memory.h"
#include "cytometry/events.h"
#include "cytometry/robust.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* R's reader lets a linear channel's range go no further below zero. */
#define LEAST_MIN_RANGE (-111)

/* Keeps a height of 0 from being divided by. */
#define HEIGHT_FLOOR 1e-10

static void find_extremes(const sgm_event_array *events, sgm_band *bands)
{
    for (int64_t c = 0; c < events->count; c++)
        bands[c] = (sgm_band){INFINITY, -INFINITY};
    double values[SGM_EVENT_BLOCK];
    for (int64_t first = 0; first < events->all.samples; first += SGM_EVENT_BLOCK) {
        const sgm_range block = sgm_event_block(first, events->all.samples);
        for (int64_t c = 0; c < events->count; c++) {
            sgm_events_read(events, c, block, values);
            sgm_band band = bands[c];
            for (int64_t i = 0; i < sgm_range_size(block); i++) {
                band.low = values[i] < band.low ? values[i] : band.low;
                band.high = values[i] > band.high ? values[i] : band.high;
            }
            bands[c] = band;
        }
    }
}

static void keep_inside(const sgm_event_array *events, const sgm_band *bands, uint8_t *good)
{
    double values[SGM_EVENT_BLOCK];
    for (int64_t first = 0; first < events->all.samples; first += SGM_EVENT_BLOCK) {
        const sgm_range block = sgm_event_block(first, events->all.samples);
        memset(good + first, 1, (size_t)sgm_range_size(block));
        for (int64_t c = 0; c < events->count; c++) {
            sgm_events_read(events, c, block, values);
            const sgm_band band = bands[c];
            for (int64_t i = 0; i < sgm_range_size(block); i++)
                good[first + i] &= (values[i] > band.low) & (values[i] < band.high);
        }
    }
}

static sgm_status check_ranges(const char *name, const double *ranges, int64_t count)
{
    for (int64_t c = 0; ranges && c < count; c++)
        SGM_TRY(sgm_check_between(name, ranges[c], -INFINITY, INFINITY));
    return SGM_OK;
}

sgm_status sgm_remove_margins(const sgm_array *events, const sgm_margin_options *options,
                              uint8_t *good)
{
    sgm_margin_options own = SGM_MARGIN_DEFAULTS;
    SGM_TRY(sgm_read_options(&own, sizeof own, options));
    sgm_event_array chosen;
    SGM_TRY(sgm_events_open_on_host(events, own.channels, own.channel_count, &chosen));
    SGM_TRY(check_ranges("min_range", own.min_range, chosen.count));
    SGM_TRY(check_ranges("max_range", own.max_range, chosen.count));
    SGM_REQUIRE(good);
    sgm_band *bands = sgm_allocate(chosen.count, sizeof *bands);
    if (!bands)
        return SGM_ERROR_MEMORY;
    find_extremes(&chosen, bands);
    for (int64_t c = 0; c < chosen.count; c++) {
        const double min_range = own.min_range ? own.min_range[c] : LEAST_MIN_RANGE;
        bands[c].low = fmax(fmin(min_range, 0), bands[c].low);
        bands[c].high = fmin(own.max_range ? own.max_range[c] : INFINITY, bands[c].high);
    }
    keep_inside(&chosen, bands, good);
    free(bands);
    return SGM_OK;
}

/* Of the first chosen channel to the second. */
static void find_ratios(const sgm_event_array *pair, double b, double *ratios)
{
    double heights[SGM_EVENT_BLOCK];
    for (int64_t first = 0; first < pair->all.samples; first += SGM_EVENT_BLOCK) {
        const sgm_range block = sgm_event_block(first, pair->all.samples);
        sgm_events_read(pair, 0, block, ratios + first);
        sgm_events_read(pair, 1, block, heights);
        for (int64_t i = 0; i < sgm_range_size(block); i++)
            ratios[first + i] /= HEIGHT_FLOOR + heights[i] + b;
    }
}

sgm_status sgm_remove_doublets(const sgm_array *events, int64_t area, int64_t height,
                               const sgm_doublet_options *options, uint8_t *good)
{
    sgm_doublet_options own = SGM_DOUBLET_DEFAULTS;
    SGM_TRY(sgm_read_options(&own, sizeof own, options));
    SGM_TRY(sgm_check_between("nmad", own.nmad, 0, DBL_MAX));
    SGM_TRY(sgm_check_between("b", own.b, -DBL_MAX, DBL_MAX));
    const int64_t channels[] = {area, height};
    sgm_event_array pair;
    SGM_TRY(sgm_events_open_on_host(events, channels, 2, &pair));
    SGM_REQUIRE(good);
    double *ratios = sgm_allocate_samples(pair.all.samples, sizeof *ratios);
    if (!ratios)
        return SGM_ERROR_MEMORY;
    find_ratios(&pair, own.b, ratios);
    int64_t count = 0;
    for (int64_t i = 0; i < pair.all.samples; i++)
        if (!isnan(ratios[i]))
            ratios[count++] = ratios[i];
    const double limit = sgm_mad_band(ratios, count, own.nmad).high;
    find_ratios(&pair, own.b, ratios);
    for (int64_t i = 0; i < pair.all.samples; i++)
        good[i] = ratios[i] < limit;
    free(ratios);
    return SGM_OK;
}

/* Moves a run of events towards the front, where it may overlap itself. */
static void move_run(const sgm_view *all, sgm_range run, int64_t to)
{
    const size_t size = sgm_type_size(all->type);
    const size_t bytes = (size_t)sgm_range_size(run) * size;
    if (sgm_view_is_packed(all, SGM_INTERLEAVED)) {
        memmove(sgm_view_at(all, 0, to), sgm_view_at(all, 0, run.begin), bytes * (size_t)all->rows);
        return;
    }
    for (int64_t row = 0; row < all->rows; row++) {
        if (all->sample_stride == 1)
            memmove(sgm_view_at(all, row, to), sgm_view_at(all, row, run.begin), bytes);
        else
            for (int64_t i = 0; i < sgm_range_size(run); i++)
                memmove(sgm_view_at(all, row, to + i), sgm_view_at(all, row, run.begin + i), size);
    }
}

sgm_status sgm_keep_events(sgm_array *events, const uint8_t *good)
{
    sgm_event_array own;
    SGM_TRY(sgm_events_open_on_host(events, NULL, 0, &own));
    SGM_REQUIRE(good);
    int64_t kept = 0;
    for (sgm_range run = {0, 0}; run.begin < own.all.samples; run.begin = ++run.end) {
        while (run.end < own.all.samples && good[run.end])
            run.end++;
        if (kept < run.begin && run.begin < run.end)
            move_run(&own.all, run, kept);
        kept += sgm_range_size(run);
    }
    events->size[1] = kept;
    return SGM_OK;
}
