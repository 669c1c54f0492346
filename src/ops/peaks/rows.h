/* The arithmetic of a peak's row, which is SciPy's and the same for every device. It is inline
 * because a noisy signal has a peak at every third sample. */
#ifndef SGM_PEAKS_ROWS_H
#define SGM_PEAKS_ROWS_H

#include "ops/peaks/finder.h"

/* Samples `left` to `right` have one value, and those before and after them have others. */
typedef struct sgm_plateau {
    int64_t left, right;
    double before, value, after;
} sgm_plateau;

/* Fills what a row says of a top or a bottom by itself, which in a short row is only its place. */
static inline void sgm_describe_plateau(double *row, bool is_short, int64_t channel,
                                        sgm_plateau top)
{
    const double sign = copysign(1, top.value - top.before);
    const int64_t middle = (top.left + top.right) >> 1;
    row[SGM_PEAK_CHANNEL] = (double)channel;
    row[SGM_PEAK_SAMPLE] = (double)middle;
    /* The samples of a plateau of zeros may differ in their signs. */
    row[SGM_PEAK_AMPLITUDE] = top.value + 0.0;
    row[SGM_PEAK_SIGN] = sign;
    if (is_short)
        return;
    row[SGM_PEAK_PLATEAU_SIZE] = (double)(top.right - top.left + 1);
    row[SGM_PEAK_LEFT_EDGE] = (double)top.left;
    row[SGM_PEAK_RIGHT_EDGE] = (double)top.right;
    const double to_left[] = {top.before, top.value};
    const double to_right[] = {top.after, top.value};
    row[SGM_PEAK_LEFT_THRESHOLD] = sign * top.value - sign * to_left[middle > top.left];
    row[SGM_PEAK_RIGHT_THRESHOLD] = sign * top.value - sign * to_right[middle < top.right];
}

static inline bool sgm_plateau_passes(const sgm_peak_options *options, const double *row)
{
    const int passed = sgm_is_within(options->plateau_size, row[SGM_PEAK_PLATEAU_SIZE]) +
                       sgm_is_within(options->threshold, row[SGM_PEAK_LEFT_THRESHOLD]) +
                       sgm_is_within(options->threshold, row[SGM_PEAK_RIGHT_THRESHOLD]);
    return passed == 3;
}

/* Takes a channel's next mark, which may open a plateau, end one, or be a peak by itself. Returns
 * whether `row` now has a peak that passes. Whole-number samples make all three likely, so nothing
 * here branches on them. */
static inline bool sgm_follow_mark(const sgm_peak_options *options, sgm_opening *open, double *row,
                                   bool is_short, int64_t channel, sgm_plateau mark)
{
    const int ends = mark.before == mark.value;
    const int opens = !ends & (mark.after == mark.value);
    const int is_whole = !ends | open->is_open;
    const double befores[] = {mark.before, open->before};
    mark.left += ends * (open->first - mark.left);
    mark.before = befores[ends];
    *open = (sgm_opening){opens, mark.left, mark.before};
    const int turns = ((mark.before < mark.value) & (mark.after < mark.value)) |
                      ((mark.before > mark.value) & (mark.after > mark.value));
    sgm_describe_plateau(row, is_short, channel, mark);
    return is_whole & turns & (is_short || sgm_plateau_passes(options, row));
}

static inline double sgm_peak_height(const double *peak)
{
    return peak[SGM_PEAK_SIGN] * peak[SGM_PEAK_AMPLITUDE];
}

/* How far from a peak its bases are sought. */
static inline int64_t sgm_base_reach(const sgm_search *search)
{
    return search->options.wlen > 0 ? search->options.wlen / 2 : SGM_MAX_POSITION;
}

/* Such a peak is its own base. */
static inline bool sgm_is_flat_within(const double *peak, int64_t reach)
{
    return peak[SGM_PEAK_SAMPLE] - peak[SGM_PEAK_LEFT_EDGE] >= (double)reach;
}

/* Where a walk away from a peak ended. Its place counts as the table's samples do. */
typedef struct sgm_foot {
    int64_t place;
    double height;
    double previous; /* the height one step before, for a width */
} sgm_foot;

static inline void sgm_set_prominence(double *peak, sgm_foot left, sgm_foot right)
{
    const double height = sgm_peak_height(peak);
    peak[SGM_PEAK_PROMINENCE] = height - (left.height > right.height ? left.height : right.height);
    peak[SGM_PEAK_LEFT_BASE] = (double)left.place;
    peak[SGM_PEAK_RIGHT_BASE] = (double)right.place;
}

/* The height at which the width is measured. */
static inline double sgm_width_level(const sgm_search *search, const double *peak)
{
    /* A fused multiply-add would move the level, and with it whole samples of the width. */
    const volatile double depth = peak[SGM_PEAK_PROMINENCE] * search->options.rel_height;
    return sgm_peak_height(peak) - depth;
}

static inline double sgm_crossing_of(sgm_foot foot, int step, double level)
{
    if (!(foot.height < level))
        return (double)foot.place;
    return (double)foot.place - step * ((level - foot.height) / (foot.previous - foot.height));
}

static inline void sgm_set_width(double *peak, double level, sgm_foot left, sgm_foot right)
{
    peak[SGM_PEAK_WIDTH_HEIGHT] = peak[SGM_PEAK_SIGN] * level;
    peak[SGM_PEAK_LEFT_IP] = sgm_crossing_of(left, -1, level);
    peak[SGM_PEAK_RIGHT_IP] = sgm_crossing_of(right, 1, level);
    peak[SGM_PEAK_WIDTH] = peak[SGM_PEAK_RIGHT_IP] - peak[SGM_PEAK_LEFT_IP];
}

#endif
