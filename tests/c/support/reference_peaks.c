#include "support/reference_peaks.h"

#include <stdlib.h>
#include <string.h>

typedef struct line {
    const exact *x;
    int64_t samples;
    double sign, position;
} line;

static double at(line own, int64_t t)
{
    return own.sign * (double)own.x[t];
}

static bool allows(sgm_bounds bounds, double value)
{
    return (isinf(bounds.least) || value >= bounds.least) &&
           (isinf(bounds.most) || value <= bounds.most);
}

static double *add_row(event_rows *list)
{
    if ((list->count & (list->count - 1)) == 0) {
        void *rows = realloc(list->rows, (size_t)(2 * list->count + 1) * sizeof *list->rows);
        if (!rows)
            abort();
        list->rows = rows;
    }
    return memset(list->rows[list->count++], 0, sizeof *list->rows);
}

static int64_t base_of(line own, int64_t peak, int step, int64_t wlen)
{
    int64_t base = peak;
    for (int64_t t = peak; t >= 0 && t < own.samples && at(own, t) <= at(own, peak); t += step)
        if ((wlen == 0 || sgm_abs(t - peak) <= wlen / 2) && at(own, t) < at(own, base))
            base = t;
    return base;
}

static double crossing_of(line own, int64_t t, int64_t base, int step, double level)
{
    while (t != base && level < at(own, t))
        t += step;
    const double share =
        at(own, t) < level ? (level - at(own, t)) / (at(own, t - step) - at(own, t)) : 0;
    return own.position + (double)t - step * share;
}

static void measure(line own, int64_t peak, const sgm_peak_options *options, double *row)
{
    const int64_t left = base_of(own, peak, -1, options->wlen);
    const int64_t right = base_of(own, peak, 1, options->wlen);
    row[SGM_PEAK_PROMINENCE] = at(own, peak) - fmax(at(own, left), at(own, right));
    row[SGM_PEAK_LEFT_BASE] = own.position + (double)left;
    row[SGM_PEAK_RIGHT_BASE] = own.position + (double)right;
    const volatile double depth = row[SGM_PEAK_PROMINENCE] * options->rel_height;
    const double level = at(own, peak) - depth;
    row[SGM_PEAK_WIDTH_HEIGHT] = own.sign * level;
    row[SGM_PEAK_LEFT_IP] = crossing_of(own, peak, left, -1, level);
    row[SGM_PEAK_RIGHT_IP] = crossing_of(own, peak, right, 1, level);
    row[SGM_PEAK_WIDTH] = row[SGM_PEAK_RIGHT_IP] - row[SGM_PEAK_LEFT_IP];
}

void reference_measure(const exact *x, int64_t samples, int64_t position, int64_t sample,
                       const sgm_peak_options *options, double *row)
{
    measure((line){x, samples, 1, (double)position}, sample, options, row);
}

static void add_candidates(line own, int64_t channel, const sgm_peak_options *options,
                           event_rows *list)
{
    const sgm_bounds height = options->heights ? options->heights[channel] : options->height;
    for (int64_t left = 1, right; left < own.samples; left = right + 1) {
        for (right = left; right + 1 < own.samples && own.x[right + 1] == own.x[left];)
            right++;
        own.sign = own.x[left - 1] < own.x[left] ? 1 : -1;
        if (right + 1 == own.samples || !(at(own, left - 1) < at(own, left)) ||
            !(at(own, right + 1) < at(own, left)) || !allows(height, at(own, left)) ||
            options->polarity == (own.sign > 0 ? SGM_POLARITY_NEGATIVE : SGM_POLARITY_POSITIVE))
            continue;
        const int64_t peak = (left + right) / 2;
        double *row = add_row(list);
        const double first[] = {(double)channel,
                                own.position + (double)peak,
                                (double)own.x[peak],
                                own.sign,
                                (double)(right - left + 1),
                                own.position + (double)left,
                                own.position + (double)right};
        memcpy(row, first, sizeof first);
        row[SGM_PEAK_LEFT_THRESHOLD] = at(own, peak) - at(own, peak - 1);
        row[SGM_PEAK_RIGHT_THRESHOLD] = at(own, peak) - at(own, peak + 1);
        measure(own, peak, options, row);
        list->count -= !allows(options->plateau_size, row[SGM_PEAK_PLATEAU_SIZE]) ||
                       !allows(options->threshold, row[SGM_PEAK_LEFT_THRESHOLD]) ||
                       !allows(options->threshold, row[SGM_PEAK_RIGHT_THRESHOLD]);
    }
}

/* The higher first, then the later, then the later channel's. */
static int by_priority(const void *first, const void *second)
{
    const double *a = *(double *const *)first;
    const double *b = *(double *const *)second;
    const double heights[] = {a[SGM_PEAK_SIGN] * a[SGM_PEAK_AMPLITUDE],
                              b[SGM_PEAK_SIGN] * b[SGM_PEAK_AMPLITUDE]};
    if (heights[0] != heights[1])
        return heights[0] > heights[1] ? -1 : 1;
    if (a[SGM_PEAK_SAMPLE] != b[SGM_PEAK_SAMPLE])
        return a[SGM_PEAK_SAMPLE] > b[SGM_PEAK_SAMPLE] ? -1 : 1;
    return (a[SGM_PEAK_CHANNEL] < b[SGM_PEAK_CHANNEL]) -
           (a[SGM_PEAK_CHANNEL] > b[SGM_PEAK_CHANNEL]);
}

static bool are_rivals(const double *a, const double *b, const sgm_peak_options *options,
                       bool by_distance)
{
    const double apart = fabs(a[SGM_PEAK_SAMPLE] - b[SGM_PEAK_SAMPLE]);
    const int64_t i = (int64_t)a[SGM_PEAK_CHANNEL];
    const int64_t j = (int64_t)b[SGM_PEAK_CHANNEL];
    if (by_distance)
        return i == j && apart < (double)options->distance;
    const double *places = options->positions;
    return apart <= (double)options->exclusion &&
           (options->radius > 0
                ? hypot(hypot(places[3 * i] - places[3 * j], places[3 * i + 1] - places[3 * j + 1]),
                        places[3 * i + 2] - places[3 * j + 2]) <= options->radius
                : sgm_abs(i - j) <= options->neighbours);
}

/* Rows are dropped by a sign of 0. A dropped peak still excludes others, but keeps none away. */
static void drop_rivals(event_rows *list, const sgm_peak_options *options, bool by_distance)
{
    double **order = test_calloc((size_t)list->count + 1, sizeof *order);
    for (int64_t i = 0; i < list->count; i++)
        order[i] = list->rows[i];
    qsort(order, (size_t)list->count, sizeof *order, by_priority);
    for (int64_t i = 0; i < list->count; i++)
        for (int64_t j = i + 1; j < list->count && (!by_distance || order[i][SGM_PEAK_SIGN]); j++)
            if (are_rivals(order[i], order[j], options, by_distance))
                order[j][SGM_PEAK_SIGN] = 0;
    test_free(order);
}

static void keep_allowed(event_rows *list, const sgm_peak_options *options)
{
    int64_t count = 0;
    for (int64_t i = 0; i < list->count; i++) {
        const double *row = list->rows[i];
        if (row[SGM_PEAK_SIGN] != 0 && allows(options->prominence, row[SGM_PEAK_PROMINENCE]) &&
            allows(options->width, row[SGM_PEAK_WIDTH]))
            memmove(list->rows[count++], row, sizeof *list->rows);
    }
    list->count = count;
}

event_rows reference_find_peaks(const exact *x, int64_t channels, int64_t samples, int64_t position,
                                const sgm_peak_options *options)
{
    event_rows list = {0};
    for (int64_t channel = 0; channel < channels; channel++)
        add_candidates((line){x + channel * samples, samples, 1, (double)position}, channel,
                       options, &list);
    if (options->distance > 1)
        drop_rivals(&list, options, true);
    keep_allowed(&list, options);
    if (options->exclusion >= 0)
        drop_rivals(&list, options, false);
    keep_allowed(&list, options);
    return list;
}

/* 1, 0, or -1 if the value leaves the state as it is. */
static int state_of(sgm_trigger trigger, int bit, exact value)
{
    if (bit < 0)
        return value >= trigger.high ? 1 : value < trigger.low ? 0 : -1;
    return isnan(value) || !(trigger.bits >> bit & 1) ? -1
                                                      : (int)((uint64_t)(int64_t)value >> bit & 1);
}

event_rows reference_crossings(const exact *x, int64_t channels, int64_t samples, int64_t position,
                               const sgm_crossing_options *options)
{
    event_rows list = {0};
    for (int64_t channel = 0; channel < channels; channel++) {
        const sgm_trigger trigger =
            options->triggers ? options->triggers[channel] : options->trigger;
        int states[65];
        memset(states, -1, sizeof states);
        for (int64_t t = 0; t < samples; t++) {
            const exact value = x[channel * samples + t];
            for (int bit = trigger.bits ? 0 : -1; bit < (trigger.bits ? 64 : 0); bit++) {
                const int state = state_of(trigger, bit, value);
                const double row[] = {(double)channel, (double)(position + t), (double)value,
                                      2 * state - 1, bit};
                if (state >= 0 && states[bit + 1] == !state &&
                    options->polarity != (state ? SGM_POLARITY_NEGATIVE : SGM_POLARITY_POSITIVE))
                    memcpy(add_row(&list), row, sizeof row);
                states[bit + 1] = state >= 0 ? state : states[bit + 1];
            }
        }
    }
    return list;
}
