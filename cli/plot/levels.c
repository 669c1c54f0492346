#include "plot/levels.h"

#include "shell/quantile.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Columns beyond this share count as rare peaks. */
static const double usual_share = 0.9;

/* At the shared scale, a channel this much larger than the typical one would bury its neighbours,
 * and one this much smaller would be a flat line. */
static const double too_large = 8;
static const double too_small = 1.0 / 25;

static double value_at(const sgm_array *envelope, int64_t index)
{
    return envelope->type == SGM_F64 ? ((const double *)envelope->data)[index]
                                     : ((const float *)envelope->data)[index];
}

extent part_extent(const traces *plot, int64_t channel, int64_t index, int64_t parts)
{
    const int64_t columns = plot->envelope.size[1];
    extent part = {NAN, NAN};
    for (int64_t x = index * columns / parts; x < (index + 1) * columns / parts; x++) {
        part.low = fmin(part.low, value_at(&plot->envelope, 2 * (channel * columns + x)));
        part.high = fmax(part.high, value_at(&plot->envelope, 2 * (channel * columns + x) + 1));
    }
    return part;
}

double mid_range(const level *own)
{
    return own->range.low / 2 + own->range.high / 2;
}

double half_range(const level *own)
{
    return own->range.high / 2 - own->range.low / 2;
}

double relative(double value, double centre, double reach)
{
    return (value / 2 - centre / 2) / reach * 2;
}

double usable_reach(double centre, double reach)
{
    static const double tiny = 1e-300;
    if (reach > tiny)
        return fmin(DBL_MAX, fmax(reach, 1e-13 * fabs(centre)));
    return fabs(centre) > tiny ? fabs(centre) / 10 : 1;
}

/* A few hundred parts place the median well enough, and are quick to sort. */
enum {
    LEVEL_PARTS = 500
};

static extent finite_range(const traces *plot, int64_t channel)
{
    const int64_t values = 2 * plot->envelope.size[1];
    extent range = {INFINITY, -INFINITY};
    for (int64_t i = 0; i < values; i++) {
        const double value = value_at(&plot->envelope, channel * values + i);
        if (isfinite(value))
            range = (extent){fmin(range.low, value), fmax(range.high, value)};
    }
    return range.low <= range.high ? range : (extent){0, 0};
}

static double distance(extent part, double centre)
{
    return fmin(DBL_MAX, fmax(part.high - centre, centre - part.low));
}

static level measure_channel(const traces *plot, int64_t channel)
{
    const int64_t parts = (int64_t)fmin(LEVEL_PARTS, (double)plot->envelope.size[1]);
    extent finite[LEVEL_PARTS];
    double values[LEVEL_PARTS];
    int count = 0;
    for (int64_t i = 0; i < parts; i++) {
        finite[count] = part_extent(plot, channel, i, parts);
        values[count] = finite[count].low / 2 + finite[count].high / 2;
        count += isfinite(values[count]) != 0;
    }
    level found = {.range = finite_range(plot, channel), .centre = quantile(values, count, 0.5)};
    for (int i = 0; i < count; i++)
        values[i] = distance(finite[i], found.centre);
    found.peak = distance(found.range, found.centre);
    found.usual = quantile(values, count, usual_share);
    if (found.usual == 0) /* pulses on a flat line */
        found.usual = found.peak;
    return found;
}

/* The unit of most channels, if most have the same: Boyer and Moore's majority vote. */
static const char *common_unit(const sgm_signal *signal)
{
    const char *unit = "";
    int64_t lead = 0;
    for (int64_t i = 0; i < sgm_signal_channels(signal); i++) {
        if (lead == 0)
            unit = sgm_signal_channel(signal, i)->unit;
        lead += strcmp(unit, sgm_signal_channel(signal, i)->unit) == 0 ? 1 : -1;
    }
    return unit;
}

static bool is_other_kind(const sgm_channel *channel, const char *unit)
{
    return channel->kind == SGM_CHANNEL_DIGITAL || strcmp(channel->unit, unit) != 0;
}

static outcome find_typical(const sgm_signal *signal, levels *found)
{
    double *values = allocate(sgm_signal_channels(signal), sizeof *values);
    if (!values)
        return FAILED;
    int64_t count = 0;
    for (int64_t i = 0; i < sgm_signal_channels(signal); i++)
        if (found->channels[i].usual > 0 &&
            !is_other_kind(sgm_signal_channel(signal, i), found->unit))
            values[count++] = found->channels[i].usual;
    found->usual = usable_reach(0, quantile(values, count, 0.5));
    free(values);
    return DONE;
}

outcome measure_levels(const traces *plot, levels *found)
{
    const int64_t channels = sgm_signal_channels(plot->signal);
    *found =
        (levels){.channels = allocate(channels, sizeof(level)), .unit = common_unit(plot->signal)};
    if (!found->channels)
        return FAILED;
    for (int64_t i = 0; i < channels; i++)
        found->channels[i] = measure_channel(plot, i);
    TRY(find_typical(plot->signal, found));
    for (int64_t i = 0; i < channels; i++) {
        level *own = &found->channels[i];
        const double ratio = own->usual / found->usual;
        own->is_apart =
            ratio > 0 && (ratio > too_large || ratio < too_small ||
                          is_other_kind(sgm_signal_channel(plot->signal, i), found->unit));
        found->apart += own->is_apart;
        if (!own->is_apart)
            found->peak = fmax(found->peak, own->peak);
    }
    return DONE;
}
